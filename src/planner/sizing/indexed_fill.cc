#include "planner/sizing/indexed_fill.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace autoscaler::planner {

Contents FillFromIndex(const Workload& workload, ItemIndex& index, const std::vector<Needs>& needs,
                       const std::vector<int64_t>& left, Hosts hosts) {
  Room& room = hosts.room;
  Contents taken;
  const auto is_open = [&](int item) {
    return room.Fits(needs[item]) && (taken.empty() || index.ValueOf(item) > 0) &&
           left[item] > CountOf(taken, item) &&
           MatchRank(workload.items[item], workload.profiles[hosts.profile]) != kNoMatch;
  };
  const auto by_density = [&](const Needs& of_unit, double value) {
    double share = 1e-12;
    for (const Need& need : of_unit) {
      if (need.is_quota) continue;
      const double scarcity = 1 / static_cast<double>(room.Left(need.dimension) + 1);
      share += static_cast<double>(need.ticks) * scarcity;
    }
    return value / share;
  };
  const auto by_value = [](const Needs& /*of_unit*/, double value) { return value; };
  const auto all_alike = [](const Needs& /*of_unit*/, double /*value*/) { return 0.0; };

  Contents best;
  double best_value = std::numeric_limits<double>::lowest();
  double value = 0;
  while (const std::optional<int> densest = index.Best(hosts, by_density, is_open)) {
    const int item = *densest;
    const bool is_alone =
        !index.Best(hosts, all_alike, [&](int other) { return other != item && is_open(other); });
    const int64_t capacity = room.Capacity(needs[item]);
    const int64_t step = is_alone ? capacity : std::max<int64_t>(capacity / 2, 1);
    const int64_t count =
        index.ValueOf(item) > 0 ? std::min(step, left[item] - CountOf(taken, item)) : 1;
    room.Take(needs[item], count);
    AddPortion(taken, item, count);
    value += index.ValueOf(item) * static_cast<double>(count);

    const std::optional<int> dearest = index.Best(hosts, by_value, is_open);
    const double with_dearest = value + (dearest ? index.ValueOf(*dearest) : 0);
    if (with_dearest < best_value) continue;
    best_value = with_dearest;
    best = taken;
    if (dearest) AddPortion(best, *dearest, 1);
  }
  return best;
}

}  // namespace autoscaler::planner
