#include "planner/sizing/squatters.h"

#include <algorithm>
#include <functional>

#include "planner/sizing/roomiest.h"

namespace autoscaler::planner {

bool Squatting::IsPossible() const { return std::ranges::any_of(is_squatter, std::identity()); }

Squatting FindSquatting(const Census& census, const Workload& workload, const Pool& pool) {
  const int types = static_cast<int>(pool.size());
  const auto is_plentiful = [&](int type) {
    const TypeInfo& info = census.catalog[type];
    return !info.has_accelerator && (TypeHeadroom(census, pool, type) > 0 ||
                                     info.config->max_workers >= census.policy.max_workers);
  };
  Squatting squatting{.is_scarce = std::vector<bool>(types)};
  for (const Item& item : workload.items) {
    std::vector<int> serving;
    for (int type = 0; type < types; ++type) {
      if (Serves(census, workload, type, item)) serving.push_back(type);
    }
    const bool has_choice = std::ranges::any_of(serving, is_plentiful);
    // Ray places the bundles of a group together, so they do not crowd out one another.
    squatting.is_squatter.push_back(has_choice && item.gang == kNoGang);
    if (has_choice) continue;
    for (const int type : serving) squatting.is_scarce[type] = true;
  }
  for (size_t index = 0; index < workload.items.size(); ++index) {
    bool fits = false;
    for (int type = 0; type < types && !fits; ++type) {
      fits = squatting.is_scarce[type] && workload.TypeHolds(type, workload.items[index]);
    }
    if (!fits) squatting.is_squatter[index] = false;
  }
  return squatting;
}

void BarSquatters(const Squatting& squatting, Workload& workload) {
  // Every selector gets a twin that scarce types do not meet, and so does "any node", at the end.
  const int selectors = static_cast<int>(workload.selectors.size());
  const auto add_twins = [&](Profile& profile, bool is_open) {
    for (int selector = 0; selector < selectors; ++selector) {
      profile.matches.push_back(is_open && profile.matches[selector]);
    }
    profile.matches.push_back(is_open);
  };
  for (size_t index = 0; index < workload.profiles.size(); ++index) {
    const bool is_type = index < workload.blanks.size();
    const bool is_open = !is_type || !squatting.is_scarce[index];
    add_twins(workload.profiles[index], is_open);
    if (is_type) add_twins(workload.blanks[index].at_best, is_open);
  }
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (!squatting.is_squatter[index]) continue;
    std::vector<int>& own = workload.items[index].selectors;
    if (own.empty()) own.push_back(selectors);
    for (int& selector : own) selector += selectors;
  }
}

}  // namespace autoscaler::planner
