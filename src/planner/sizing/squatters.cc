#include "planner/sizing/squatters.h"

#include <algorithm>
#include <functional>

#include "planner/sizing/roomiest.h"

namespace autoscaler::planner {

bool Squatting::IsPossible() const { return std::ranges::any_of(is_squatter, std::identity()); }

Squatting FindSquatting(const ClusterState& cluster, const Workload& workload,
                        const PendingCounts& counts) {
  const int offerings = static_cast<int>(counts.size());
  const auto is_plentiful = [&](int offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    const bool has_no_tighter_limit =
        std::min(info.limit, info.type().max_workers) >= cluster.policy.max_workers;
    return !info.has_accelerator &&
           (Headroom(cluster, counts, offering) > 0 || has_no_tighter_limit);
  };
  Squatting squatting{.is_scarce = std::vector<bool>(offerings)};
  for (const Item& item : workload.items) {
    std::vector<int> serving;
    for (int offering = 0; offering < offerings; ++offering) {
      if (Serves(cluster, workload, offering, item)) serving.push_back(offering);
    }
    const bool has_choice = std::ranges::any_of(serving, is_plentiful);
    // Ray places the bundles of a group together, so they do not crowd out one another.
    squatting.is_squatter.push_back(has_choice && item.group_set == kNoGroupSet);
    if (has_choice) continue;
    for (const int offering : serving) squatting.is_scarce[offering] = true;
  }
  for (size_t index = 0; index < workload.items.size(); ++index) {
    bool fits = false;
    for (int offering = 0; offering < offerings && !fits; ++offering) {
      fits =
          squatting.is_scarce[offering] && workload.OfferingHolds(offering, workload.items[index]);
    }
    if (!fits) squatting.is_squatter[index] = false;
  }
  return squatting;
}

void BarSquatters(const Squatting& squatting, Workload& workload) {
  // Appends a copy of each selector, and then one of "any node", that scarce offerings do not meet.
  // Squatters are switched to the copies.
  const int selectors = static_cast<int>(workload.selectors.size());
  const auto add_twins = [&](Profile& profile, bool is_open) {
    if (!is_open) return;
    for (const int selector : std::vector(profile.selectors)) {
      profile.selectors.push_back(selectors + selector);
    }
    profile.selectors.push_back(2 * selectors);
  };
  for (size_t index = 0; index < workload.profiles.size(); ++index) {
    const bool is_type = index < workload.templates.size();
    const bool is_open = !is_type || !squatting.is_scarce[index];
    add_twins(workload.profiles[index], is_open);
    if (is_type) add_twins(workload.templates[index].at_best, is_open);
  }
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (!squatting.is_squatter[index]) continue;
    std::vector<int>& own = workload.items[index].selectors;
    if (own.empty()) own.push_back(selectors);
    for (int& selector : own) selector += selectors;
  }
}

}  // namespace autoscaler::planner
