// Prints the history that a daemon would record of a simulated workload.

#include <iostream>

#include "catalog/policy_in_force.h"
#include "config/cluster_config.h"
#include "config/yaml.h"
#include "history/recorder.h"
#include "model/status_macros.h"
#include "providers/registry/registry.h"
#include "simulator/harness/simulate.h"

namespace autoscaler {
namespace {

absl::Status PrintHistory(const char* config_path, const char* workload_path) {
  ASSIGN_OR_RETURN(const config::ClusterConfig config, config::LoadConfig(config_path));
  const std::vector<Policy> policies = {catalog::PolicyInForce(config.policy, {})};
  ASSIGN_OR_RETURN(const Value file, config::ReadYamlFile(workload_path, size_t{16} << 20));
  ASSIGN_OR_RETURN(const harness::Workload workload, harness::ReadWorkload(file, policies));
  history::Recorder recorder;
  const auto record = [&](const reconciler::State& state, absl::Time now) {
    std::cout << recorder.Observe(state, now);
  };
  RETURN_IF_ERROR(harness::Simulate(policies, workload, record).status());
  std::cout << recorder.Finish();
  return absl::OkStatus();
}

}  // namespace
}  // namespace autoscaler

int main(int argc, char** argv) {
  autoscaler::registry::RegisterAll();
  const absl::Status outcome =
      argc == 3 ? autoscaler::PrintHistory(argv[1], argv[2])
                : absl::InvalidArgumentError("usage: record_simulation CONFIG WORKLOAD");
  if (!outcome.ok()) std::cerr << outcome.message() << "\n";
  return outcome.ok() ? 0 : 1;
}
