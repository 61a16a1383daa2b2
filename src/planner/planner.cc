// A plan is made in three phases, a folder each:
//
//   input/    Numbers the offerings, of a family only a shortlist. Classifies the replicas
//             (cluster_state), and merges equal work and equal nodes (workload). From here on, time
//             depends on kinds and not on counts. Groups that need one rack get it first (domains).
//   sizing/   Decides the pending counts: the replicas to have besides the running ones. Each layer
//             calls the next, perhaps many times:
//               giving_way plans again without idle nodes that hold places which work needs
//               sizing     plans again with its own launches booting, until the counts are stable
//               limits     narrows the choice of offerings (roomiest, squatters) if Ray's own
//                          placement could use up a limit and leave work waiting (worst_case)
//               cheapest   meets minimums, `request_resources` and pending work together
//               admission  turns placement groups away until the rest come out whole
//               packing    tries selectors, offerings without accelerators and priorities in order
//               packer     fills running nodes, and buys for the rest from cutting_stock/
//             Last, `probes` adds a node of an unseen offering that might hold unplaced work,
//             and `spare_workers` adds idle nodes to the finished plan.
//   output/   Builds the Plan: launches, removals, placements, and why any work is left out.
//
// cutting_stock/ finds the cheapest replicas for some work, and knows nothing of Ray. Its entry
// point is purchase.h.

#include "autoscaler/planner.h"

#include <algorithm>

#include "planner/input/domains.h"
#include "planner/output/launches.h"
#include "planner/output/placements.h"
#include "planner/output/prices.h"
#include "planner/output/removals.h"
#include "planner/output/unplaced.h"
#include "planner/sizing/giving_way.h"
#include "planner/sizing/probes.h"
#include "planner/sizing/sizing.h"
#include "planner/sizing/spare_workers.h"

namespace autoscaler {

namespace {

Plan PlanForFleet(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet) {
  const planner::ClusterState cluster(policy, snapshot, fleet);
  const planner::Workload pending = PendingWorkload(cluster);
  const planner::Workload floor = ConstraintWorkload(cluster);
  planner::Sizing sizing = SizeCluster(cluster, pending, floor);
  AddProbes(cluster, pending, floor, sizing);

  Plan plan{.limit_may_bind = sizing.limit_may_bind};
  const planner::PoolLaunches launches = SpreadLaunches(cluster, sizing.counts);
  DecideLaunches(cluster, pending, sizing, launches, plan);
  DecideRemovals(cluster, pending, floor, sizing, plan);
  PricePlan(cluster, sizing.counts, launches, plan);
  AppendPlacements(cluster, pending, sizing.pending, DemandKind::kRequest, launches,
                   plan.placements);
  AppendPlacements(cluster, floor, sizing.floor, DemandKind::kFloor, launches, plan.placements);
  AppendUnplaced(cluster, pending, sizing.pending, sizing.counts, DemandKind::kRequest,
                 plan.unplaced);
  AppendUnplaced(cluster, floor, sizing.floor, sizing.counts, DemandKind::kFloor, plan.unplaced);
  std::ranges::sort(plan.unplaced, {}, &Unplaced::demand);
  return plan;
}

}  // namespace

Plan MakePlan(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet) {
  const std::optional<Snapshot> confined = planner::WithDomainsChosen(policy, snapshot, fleet);
  const Snapshot& planned = confined ? *confined : snapshot;
  Plan plan = planner::PlanGivingWay(policy, planned, fleet, [&](const Fleet& supposed) {
    return PlanForFleet(policy, planned, supposed);
  });
  const auto plan_at_rest = [](const Policy& minimums, const Fleet& busy) {
    return PlanForFleet(minimums, Snapshot(), busy);
  };
  planner::AddSpareWorkers(policy, fleet, plan_at_rest, plan);
  return plan;
}

}  // namespace autoscaler
