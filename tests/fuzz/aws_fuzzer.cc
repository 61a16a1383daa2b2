#include <cmath>

#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/prices.h"
#include "providers/aws/client/credential_sources.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/client/profile.h"
#include "providers/aws/client/wire.h"
#include "providers/aws/ec2_instances.h"
#include "providers/aws/notices.h"
#include "support/clock.h"
#include "tests/fuzz/fuzzing.h"

// The HTTP client is replaced, so nothing is sent. It gives `reply_body` a few times, since a page
// may name a next one.
namespace autoscaler::http {
namespace {

absl::string_view reply_body;
int replies_left = 0;

void ReplyWith(absl::string_view body) {
  reply_body = body;
  replies_left = 2;
}

}  // namespace

class Client::Pool {};
Client::Client(ClientOptions /*options*/) {}
Client::~Client() = default;
std::string Response::Header(absl::string_view /*name*/) const { return ""; }
std::string Escape(absl::string_view text) { return std::string(text); }

absl::StatusOr<Response> Client::Send(const Request& /*request*/, absl::Time /*deadline*/) const {
  if (replies_left-- <= 0) return ProviderError(ErrorKind::kDenied, "no more replies");
  return Response{.status = 200, .body = std::string(reply_body)};
}

}  // namespace autoscaler::http

namespace autoscaler::aws {
namespace {

void UseProfileFile(const std::string& path) {
  for (const char* variable : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}) {
    setenv(variable, path.c_str(), /*replace=*/1);
  }
}

void ReadPricesAndNotices(absl::string_view text) {
  const Value keys = Value::Map{{"aws_access_key_id", "a"},
                                {"aws_secret_access_key", "b"},
                                {"endpoint_url", "http://127.0.0.1:1"}};
  const Value provider = Value::Map{{"region", "us-east-1"}, {"aws_credentials", keys}};
  const ProviderContext context{.config = Value::Map{{"provider", provider}},
                                .log = [](absl::string_view) {}};
  Api api(provider, Profile());
  LookupCache nowhere("/dev/null/cache");
  const Cluster cluster{context, api, nowhere, nowhere};
  for (const bool spot : {false, true}) {
    http::ReplyWith(text);
    for (const auto& [key, price] : AllPrices(cluster, spot, SteadyNow()).by_key) {
      Require(std::isfinite(price) && price > 0, "a price is a positive number");
    }
  }
  std::vector<Ec2Instance> machines = {
      {.instance = {.id = "i-1", .tags = {{tag::kNodeKind, tag::kWorker}}}, .is_spot = true}};
  http::ReplyWith(text);
  Notices().AddTo(cluster, machines, SteadyNow());
}

// As a container's credentials, which have the form of an instance role's, and as STS's.
void ReadCredentials(absl::string_view text) {
  UseProfileFile("/dev/null");
  for (const char* token_file : {"", "/dev/null"}) {
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token_file, /*replace=*/1);
    http::ReplyWith(text);
    const absl::StatusOr<Credentials> found = FindCredentials({}, http::Client(), SteadyNow());
    Require(!found.ok() || !found->secret_access_key.empty(), "credentials have a key");
  }
}

}  // namespace
}  // namespace autoscaler::aws

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  for (const char* variable : {"AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_DEFAULT_PROFILE",
                               "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"}) {
    unsetenv(variable);
  }
  for (const char* variable : {"AWS_ENDPOINT_URL", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}) {
    setenv(variable, "http://127.0.0.1:1", /*replace=*/1);
  }
  return setenv("AWS_ROLE_ARN", "role", /*replace=*/1);
}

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
  aws::ReadPricesAndNotices(text);
  aws::ReadCredentials(text);
  aws::UseProfileFile(AsFile(text));
  aws::LoadProfile().IgnoreError();
}
