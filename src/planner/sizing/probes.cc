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
  for (size_t index = 0; index < workload.gangs.size(); ++index) {
    const Gang& gang = workload.gangs[index];
    const Refusal& refusal = admission.refusals[index];
    if (refusal.pool.empty() || !workload.items[refusal.item].is_in_doubt ||
        GroupsLeftOut(workload, admission.groups, index - gang.alternative) == 0) {
      continue;
    }
    for (int item = gang.first_item; item < gang.end_item; ++item) {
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

// The first probe may be all that is needed. Where types declare nothing, each that turned out not
// to hold the work allows one more at a time.
int64_t ProbesAtOnce(const Census& census, const Workload& workload, const Item& item) {
  int64_t probes = 1;
  for (int type = 0; type < std::ssize(census.catalog); ++type) {
    const NodeType& config = *census.catalog[type].config;
    const bool was_probed = config.max_workers > 0 && config.resources.empty() && !IsUnseen(config);
    probes += was_probed && !workload.TypeHolds(type, item) ? 1 : 0;
  }
  return probes;
}

// Whether a booting replica that the pool has no use for may stay. It is launched already, so the
// budget is in the way only if the pool spends its share on other launches.
bool MayKeepBooting(const Census& census, const Pool& pool, int type) {
  if (census.types[type].booting.empty() || OverallHeadroom(census, pool) == 0) return false;
  bool launches = false;
  for (size_t other = 0; other < pool.size(); ++other) {
    launches |= pool[other] > std::ssize(census.types[other].booting);
  }
  return !launches || Affordable(BudgetHeadroom(census, pool), census.catalog[type].price) > 0;
}

void ProbeFor(const Census& census, const Workload& workload, const Item& item, bool launch,
              Sizing& sizing) {
  std::vector<Candidate> candidates = CandidatesFor(census, workload, item);
  std::erase_if(candidates, [](const auto& one) { return !one.is_in_doubt || !one.may_launch; });
  int64_t wanted = ProbesAtOnce(census, workload, item);
  for (const Candidate& candidate : candidates) wanted -= sizing.pool[candidate.type] > 0 ? 1 : 0;
  for (const Candidate& candidate : candidates) {
    const int type = candidate.type;
    if (sizing.pool[type] > 0) continue;
    const bool adds = launch ? wanted > 0 && Launchable(census, sizing.pool, type) > 0
                             : MayKeepBooting(census, sizing.pool, type);
    if (!adds) continue;
    sizing.pool[type] = 1;
    sizing.probes.push_back(type);
    --wanted;
  }
}

}  // namespace

void AddProbes(const Census& census, const Workload& pending, const Workload& floor,
               Sizing& sizing) {
  const std::vector<const Item*> of_floor = ItemsInDoubt(floor, sizing.floor);
  const std::vector<const Item*> of_pending = ItemsInDoubt(pending, sizing.pending);
  // Booting probes come first, so that a launch for other work does not take their places.
  for (const bool launch : {false, true}) {
    for (const Item* item : of_floor) ProbeFor(census, floor, *item, launch, sizing);
    for (const Item* item : of_pending) ProbeFor(census, pending, *item, launch, sizing);
  }
}

}  // namespace autoscaler::planner
