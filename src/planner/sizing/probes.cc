#include "planner/sizing/probes.h"

#include <algorithm>
#include <vector>

#include "planner/cutting_stock/market.h"
#include "planner/input/candidates.h"
#include "planner/input/unknowns.h"

namespace autoscaler::planner {
namespace {

// The work that is left over, less the groups that no probe could help.
std::vector<const Item*> ItemsInDoubt(const Workload& workload, const Admission& admission) {
  std::vector<const Item*> items;
  for (size_t index = 0; index < workload.group_sets.size(); ++index) {
    const PlacementGroupSet& group_set = workload.group_sets[index];
    const Refusal& refusal = admission.refusals[index];
    if (refusal.counts.empty() || !workload.items[refusal.item].is_in_doubt ||
        GroupsLeftOut(workload, admission.groups, index - group_set.alternative) == 0) {
      continue;
    }
    for (int item = group_set.first_item; item < group_set.end_item; ++item) {
      const Item& bundle = workload.items[item];
      if (item == refusal.item || !bundle.is_placeable) items.push_back(&bundle);
    }
  }
  for (size_t index = 0; index < workload.items.size(); ++index) {
    const Item& item = workload.items[index];
    if (item.is_in_doubt && admission.packing.left[index] > 0) items.push_back(&item);
  }
  return items;
}

// Starts at one, since the first probe may be enough. Each offering that declares no resources, and
// whose node turned out not to hold the item, allows one more probe at a time.
int64_t ProbesAtOnce(const ClusterState& cluster, const Workload& workload, const Item& item) {
  int64_t probes = 1;
  for (int offering = 0; offering < std::ssize(cluster.offerings); ++offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    const bool was_probed = info.limit > 0 && info.resources().empty() && info.IsSeen();
    probes += was_probed && !workload.OfferingHolds(offering, item) ? 1 : 0;
  }
  return probes;
}

// Whether a booting replica that `counts` does not need may stay as a probe. It is already
// launched, so the budget rules it out only if `counts` spends that money on other launches.
bool MayKeepBooting(const ClusterState& cluster, const PendingCounts& counts, int offering) {
  if (cluster.workers[offering].booting.empty() || OverallHeadroom(cluster, counts) == 0 ||
      TypeHeadroom(cluster, counts, cluster.offerings[offering].type_index) == 0) {
    return false;
  }
  bool launches = false;
  for (size_t other = 0; other < counts.size(); ++other) {
    launches |= counts[other] > std::ssize(cluster.workers[other].booting);
  }
  return !launches ||
         Affordable(BudgetHeadroom(cluster, counts), cluster.offerings[offering].price) > 0;
}

void ProbeFor(const ClusterState& cluster, const Workload& workload, const Item& item, bool launch,
              Sizing& sizing) {
  std::vector<Candidate> candidates = CandidatesFor(cluster, workload, item);
  std::erase_if(candidates, [](const auto& one) { return !one.is_in_doubt || !one.may_launch; });
  int64_t wanted = ProbesAtOnce(cluster, workload, item);
  for (const Candidate& candidate : candidates)
    wanted -= sizing.counts[candidate.offering] > 0 ? 1 : 0;
  for (const Candidate& candidate : candidates) {
    const int offering = candidate.offering;
    if (sizing.counts[offering] > 0) continue;
    const bool adds = launch ? wanted > 0 && Launchable(cluster, sizing.counts, offering) > 0
                             : MayKeepBooting(cluster, sizing.counts, offering);
    if (!adds) continue;
    sizing.counts[offering] = 1;
    sizing.probes.push_back(offering);
    --wanted;
  }
}

}  // namespace

void AddProbes(const ClusterState& cluster, const Workload& pending, const Workload& floor,
               Sizing& sizing) {
  const std::vector<const Item*> of_constraint = ItemsInDoubt(floor, sizing.floor);
  const std::vector<const Item*> of_pending = ItemsInDoubt(pending, sizing.pending);
  // Booting probes come first, so that a launch for other work does not take their places.
  for (const bool launch : {false, true}) {
    for (const Item* item : of_constraint) ProbeFor(cluster, floor, *item, launch, sizing);
    for (const Item* item : of_pending) ProbeFor(cluster, pending, *item, launch, sizing);
  }
}

}  // namespace autoscaler::planner
