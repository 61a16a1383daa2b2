// planner_benchmark CONFIG STATE RUNS: times what `autoscaler plan` reports as plan_ms.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "autoscaler/planner.h"
#include "config/cluster_config.h"
#include "gcs/snapshot_file.h"
#include "model/status_macros.h"
#include "providers/registry/registry.h"
#include "support/json.h"

namespace autoscaler {
namespace {

// getrusage would report the parent's peak, which outlives exec.
double PeakMegabytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024 / 1e6;
}

absl::StatusOr<Value> Measure(std::span<char*> arguments) {
  size_t runs = 0;
  if (arguments.size() != 4 || !absl::SimpleAtoi(arguments[3], &runs) || runs == 0) {
    return absl::InvalidArgumentError("usage: planner_benchmark CONFIG STATE RUNS");
  }
  ASSIGN_OR_RETURN(const config::ClusterConfig config, config::LoadConfig(arguments[1]));
  ASSIGN_OR_RETURN(const Snapshot snapshot, gcs::ReadSnapshotFile(arguments[2]));
  std::vector<double> times;
  Plan plan;
  while (times.size() < runs) {
    Policy policy = config.policy;
    plan = {};
    const absl::Time start = absl::Now();
    const Learned learned = catalog::LearnedFromSnapshot(policy, snapshot);
    policy = catalog::PolicyInForce(std::move(policy), {}, learned);
    plan = MakePlan(policy, snapshot, FleetFromSnapshot(policy, snapshot));
    times.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  const double first = times.front();
  std::ranges::sort(times);
  int64_t launches = 0;
  for (const auto& [type, target] : plan.launch) launches += target.count;
  return Value(Value::Map{{"first_ms", first},
                          {"ms", times[runs / 2]},
                          {"price", plan.launch_price_per_hour},
                          {"launches", launches},
                          {"unplaced", plan.unplaced.size()},
                          {"peak_mb", PeakMegabytes()}});
}

}  // namespace
}  // namespace autoscaler

int main(int argc, char** argv) {
  autoscaler::registry::RegisterAll();
  const auto result = autoscaler::Measure({argv, static_cast<size_t>(argc)});
  if (!result.ok()) {
    std::cerr << result.status().message() << '\n';
    return 2;
  }
  std::cout << autoscaler::ToJson(*result) << '\n';
}
