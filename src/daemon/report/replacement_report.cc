#include "daemon/report/replacement_report.h"

#include <algorithm>

#include "support/millionths.h"

namespace autoscaler::daemon {

std::vector<status::ReplacementStatus> ReplacementsOf(const reconciler::State& state) {
  std::vector<status::ReplacementStatus> all;
  for (const auto* replacements : {&state.replacements, &state.proposals}) {
    for (const reconciler::Replacement& replacement : *replacements) {
      status::ReplacementStatus& shown = all.emplace_back(
          status::ReplacementStatus{.cause = replacement.cause,
                                    .nodes = replacement.nodes,
                                    .actors = replacement.Actors(),
                                    .has_begun = replacements == &state.replacements,
                                    .description = replacement.Describe(),
                                    .reason = replacement.reason,
                                    .obstacle = replacement.obstacle});
      for (const OfferingKey& offering : replacement.purchases) ++shown.launch[offering.node_type];
      if (replacement.saving_per_hour) {
        shown.saving_per_hour = ToMillionths(*replacement.saving_per_hour);
      }
    }
  }
  return all;
}

std::vector<std::string> CordonedNodes(const reconciler::State& state) {
  std::vector<std::string> ids;
  for (const auto& [id, node] : state.nodes) {
    const auto is_cordoned = [&](size_t raylet) {
      return state.cordons.contains(state.snapshot.nodes[raylet].node_id);
    };
    if (std::ranges::any_of(node.live, is_cordoned)) ids.push_back(id);
  }
  return ids;
}

}  // namespace autoscaler::daemon
