#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "http/client.h"
#include "providers/aws/client/credentials.h"
#include "providers/aws/client/endpoints.h"
#include "providers/aws/client/profile.h"

namespace autoscaler::aws {

// Signed calls to AWS in one region, from any thread.
class Api {
 public:
  // `provider` is that section of the cluster file.
  Api(Value provider, Profile profile);

  // Returns the contents of the reply. Retries throttled and unsent calls, with jitter. A call
  // whose outcome is unknown is retried only if it creates nothing; otherwise the caller decides.
  absl::StatusOr<Value> Call(Service service, absl::string_view action, const Value& parameters,
                             absl::Time deadline);

  // An EC2 call about a resource so new that parts of AWS may not know it yet. Retries for up to
  // `patience` while `is_too_early` accepts the error.
  absl::StatusOr<Value> CallUntilVisible(
      absl::string_view action, const Value& parameters,
      const std::function<bool(const absl::Status&)>& is_too_early, absl::Duration patience,
      absl::Time deadline);

  // The items of the list named `set` on every page of an EC2 call, or an error.
  absl::StatusOr<Value::List> Collect(absl::string_view action, Value parameters,
                                      absl::string_view set, absl::Time deadline);

  std::string region() const { return provider_["region"].AsString(); }

 private:
  absl::StatusOr<Value> Attempt(Service service, absl::string_view action, Value parameters,
                                const Credentials& credentials, absl::Time deadline) const;

  const Value provider_;
  const Profile profile_;
  const http::Client client_;
  CredentialCache credentials_;
};

// One entry of an EC2 call's "Filters". Values may hold the wildcards * and ?.
Value Filter(absl::string_view name, const std::vector<std::string>& values);

Value StringList(const std::vector<std::string>& strings);

// Sleeps and returns true, unless that would leave no time before the deadline.
bool PauseBefore(absl::Time deadline, absl::Duration pause);

}  // namespace autoscaler::aws
