#include "absl/strings/match.h"
#include "config/reading.h"
#include "config/shareable.h"
#include "config/summary.h"
#include "config/yaml.h"
#include "model/schedule.h"
#include "providers/registry/registry.h"
#include "support/json.h"
#include "tests/fuzz/fuzzing.h"

namespace autoscaler::config {
namespace {

void CheckProperties(absl::string_view text) {
  if (const absl::StatusOr<Value> tree = ParseYaml(text); tree.ok()) {
    const std::string written = ToYaml(*tree);
    const absl::StatusOr<Value> again = ParseYaml(written, 64 * kMaxYamlBytes);
    // A documented limit: yaml-cpp writes each Unicode noncharacter as U+FFFD.
    const bool may_differ = absl::StrContains(written, "\uFFFD");
    Require(again.ok() && (may_differ || ToJson(*again) == ToJson(*tree)),
            "written YAML reads back the same");
    Require(Shareable(*tree).AsMap().size() >= tree->AsMap().size(), "masking keeps the keys");
  }
  const Reading reading = ReadClusterText(text, "fuzz.yaml");
  Require(reading.config.has_value() == reading.problems.errors().empty(),
          "a refusal has a reason");
  if (!reading.config) return;
  Require(!Summarize(*reading.config, {}).empty(), "a valid file has a summary");
  for (const Schedule& schedule : reading.config->policy.schedules) {
    const absl::Time now = absl::FromUnixSeconds(1'774'700'000);  // The eve of a change of clocks.
    const std::optional<absl::Time> change = NextChange(schedule, now);
    Require(!change || IsOpen(schedule, *change) != IsOpen(schedule, now),
            "a schedule opens or closes when it says");
  }
  for (const Value* tree : {&reading.config->resolved, &reading.modern}) {
    const absl::StatusOr<ClusterConfig> again = ResolveConfig(*tree);
    Require(again.ok() && ToJson(again->resolved) == ToJson(reading.config->resolved),
            "the resolved and the migrated file resolve as the original does");
  }
}

}  // namespace
}  // namespace autoscaler::config

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  autoscaler::registry::RegisterAll();
  return 0;
}

void autoscaler::Fuzz(absl::string_view text) { config::CheckProperties(text); }
