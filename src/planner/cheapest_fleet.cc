#include "planner/cheapest_fleet.h"

#include <algorithm>

#include "planner/output/placements.h"
#include "planner/output/prices.h"
#include "planner/sizing/admission.h"

namespace autoscaler::planner {

namespace {

bool HoldsAllGroups(const Workload& work, const Admission& admission) {
  for (size_t set = 0; set < work.group_sets.size(); ++set) {
    if (work.group_sets[set].alternative == 0 && GroupsLeftOut(work, admission.groups, set) > 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

CheapestFleet FindCheapestFleet(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet,
                                bool spreads_spot) {
  constexpr int64_t kSteps = 10'000'000;
  const ClusterState cluster(policy, snapshot, fleet);
  const Workload work = PendingWorkload(cluster);
  Effort effort(kSteps);
  const Admission admission = Admit(cluster, work, PendingCounts(cluster.offerings.size()), effort);
  Plan plan;
  const PoolLaunches launches =
      (spreads_spot ? SpreadLaunches : CheapestLaunches)(cluster, admission.packing.used);
  PricePlan(cluster, admission.packing.used, launches, plan);
  CheapestFleet cheapest{
      .holds_all = work.inside_groups.empty() &&
                   std::ranges::all_of(admission.packing.left, [](int64_t n) { return n == 0; }) &&
                   HoldsAllGroups(work, admission),
      .price_per_hour = plan.launch_price_per_hour,
      .unpriced = plan.unpriced_launches};
  AppendPlacements(cluster, work, admission, DemandKind::kRequest, launches, cheapest.placements);
  return cheapest;
}

}  // namespace autoscaler::planner
