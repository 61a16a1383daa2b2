#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/client/profile.h"
#include "providers/aws/client/wire.h"
#include "providers/aws/ec2_instances.h"
#include "tests/fuzz/fuzzing.h"

// The input as a reply, as an error's body, and as ~/.aws/config and ~/.aws/credentials.
void autoscaler::Fuzz(absl::string_view text) {
  const Value reply = aws::ParseXml(text).value_or(Value());
  for (const Value& item : reply["set"].AsList()) {
    aws::ParseMachine(item);
    aws::ArchitectureOf(item);
    aws::ResourcesOf(item, /*is_head=*/false);
  }
  const absl::Status error = aws::ErrorFromReply({.status = 400, .body = std::string(text)});
  Require(!error.ok(), "a failed call is an error, whatever its body");
  aws::ErrorCode(error);
  for (const char* variable : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}) {
    setenv(variable, AsFile(text).c_str(), /*replace=*/1);
  }
  aws::LoadProfile().IgnoreError();
}
