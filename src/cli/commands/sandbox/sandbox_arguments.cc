#include "cli/commands/sandbox/sandbox_arguments.h"

#include "cli/missing_units.h"
#include "cli/shared_arguments.h"
#include "launcher/last_good_config.h"
#include "model/status_macros.h"
#include "providers/sandbox/connection.h"
#include "providers/sandbox/sandbox_provider.h"
#include "providers/sandbox/server.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/json.h"

namespace autoscaler::cli {

std::vector<Argument> SandboxArguments::With(std::vector<Argument> own) {
  own.push_back({"--address", &address_, "HOST:PORT of the sandbox, in place of CONFIG"});
  std::vector<Argument> all = WithClusterFile(cluster_, std::move(own));
  all.front().required = false;
  return all;
}

absl::StatusOr<Value> SandboxArguments::Act(const std::string& name, const Value& arguments) {
  if (address_.empty()) {
    ASSIGN_OR_RETURN(address_, FindAddress());
  }
  return sandbox::Connection(address_).Act(name, arguments, SteadyNow() + absl::Minutes(1));
}

absl::Status SandboxArguments::CheckNodeType(const std::string& name) const {
  if (cluster_.path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const config::ClusterConfig config, launcher::LoadInForce(cluster_));
  if (config.policy.FindType(name) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(cluster_.path, " has no node type '", name, "'"));
}

absl::StatusOr<std::string> SandboxArguments::FindAddress() const {
  if (cluster_.path.empty()) {
    return absl::InvalidArgumentError(
        "CONFIG is required. Usage: autoscaler sandbox COMMAND [OPTIONS] CONFIG");
  }
  ASSIGN_OR_RETURN(const config::ClusterConfig config, launcher::LoadInForce(cluster_));
  if (config.provider_type != sandbox::Descriptor().type) {
    return absl::InvalidArgumentError(absl::StrCat("the provider of ", cluster_.path, " is '",
                                                   config.provider_type, "', not 'sandbox'"));
  }
  absl::StatusOr<std::string> address = sandbox::FindServer(config.Paths().dir());
  if (!absl::IsNotFound(address.status())) return address;
  return absl::NotFoundError(absl::StrCat("cluster '", config.cluster_name,
                                          "' is not running: start it with `autoscaler up`"));
}

absl::Status SetFromJson(Value& arguments, absl::string_view key,
                         const std::optional<std::string>& json) {
  if (!json) return absl::OkStatus();
  absl::StatusOr<Value> value = ParseJson(*json);
  if (!value.ok()) return WithContext(value.status(), key);
  WarnOfMissingUnits(key, *value);
  arguments.Set(key, *std::move(value));
  return absl::OkStatus();
}

}  // namespace autoscaler::cli
