#include "config/yaml.h"
#include "simulator/harness/workload.h"
#include "tests/fuzz/fuzzing.h"

void autoscaler::Fuzz(absl::string_view text) {
  const absl::StatusOr<Value> file = config::ParseYaml(text);
  if (!file.ok()) return;
  const auto workload = harness::ReadWorkload(*file, {Policy{.node_types = {{.name = "cpu"}}}});
  if (!workload.ok()) return;
  for (const harness::Arrival& arrival : workload->arrivals) {
    Require(arrival.Last() <= harness::kLongestSimulation, "work arrives within the limit");
  }
}
