#include "config/yaml.h"
#include "history/history.h"
#include "simulator/harness/replay.h"
#include "simulator/harness/workload.h"
#include "tests/fuzz/fuzzing.h"

namespace autoscaler::harness {
namespace {

void ReadAsHistory(absl::string_view text, Policy policy) {
  const absl::StatusOr<history::History> recorded = history::ReadHistory(text, kLongestSimulation);
  if (!recorded.ok()) return;
  AddSeenResources(*recorded, policy);
  const absl::StatusOr<Workload> workload = WorkloadOf(*recorded, {policy});
  if (!workload.ok()) return;
  Results results;
  AddRecorded(*recorded, *workload, results);
  Require(results.recorded.value_or(Outcome()).cost.value_or(0) >= 0, "no bill is negative");
}

void ReadAsWorkload(absl::string_view text, const Policy& policy) {
  const absl::StatusOr<Value> file = config::ParseYaml(text);
  if (!file.ok()) return;
  const absl::StatusOr<Workload> workload = ReadWorkload(*file, {policy});
  if (!workload.ok()) return;
  for (const Arrival& arrival : workload->arrivals) {
    Require(arrival.Last() <= kLongestSimulation, "work arrives within the limit");
  }
}

}  // namespace
}  // namespace autoscaler::harness

// The input as what `simulate` runs: a recorded history, or a workload file.
void autoscaler::Fuzz(absl::string_view text) {
  Policy policy{.node_types = {{.name = "cpu"}}};
  policy.head_node_type = "cpu";
  if (history::LooksLikeHistory(text)) return harness::ReadAsHistory(text, policy);
  harness::ReadAsWorkload(text, policy);
}
