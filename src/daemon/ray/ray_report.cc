#include "daemon/ray/ray_report.h"

#include <set>

#include "daemon/report/node_reasons.h"
#include "model/operator_request.h"

namespace autoscaler::daemon {
namespace {

Demand InfeasibleDemand(const reconciler::State& state) {
  std::set<DemandRef> infeasible;
  for (const Unplaced& unplaced : state.plan.unplaced) {
    if (unplaced.cause == UnplacedCause::kInfeasible) infeasible.insert(unplaced.demand);
  }
  const auto select = [&]<typename T>(const std::vector<T>& entries, DemandKind kind) {
    std::vector<T> selected;
    for (const T& entry : entries) {
      if (infeasible.contains({kind, entry.index})) selected.push_back(entry);
    }
    return selected;
  };
  const Demand& all = state.snapshot.demand;
  // The GCS knows nothing of the operator's request.
  std::vector<Request> constraints = select(all.floor, DemandKind::kFloor);
  std::erase_if(constraints, IsOperators);
  return {.requests = select(all.requests, DemandKind::kRequest),
          .groups = select(all.groups, DemandKind::kGroup),
          .floor = std::move(constraints)};
}

}  // namespace

gcs::Report MakeRayReport(const reconciler::State& state, absl::Time now) {
  gcs::Report report;
  if (MayReportInfeasible(state, now)) report.infeasible = InfeasibleDemand(state);
  for (const auto& [id, launch] : state.launches) {
    report.requested.push_back(
        {launch.record.node_type, launch.Outstanding(), launch.record.requested_at});
  }
  for (const auto& [id, node] : state.nodes) {
    if (node.record.phase != Phase::kBooting || node.is_head) continue;
    report.booting.push_back({node.record.node_type, id, std::string(node.instance.InternalIp()),
                              BootStage(state, node)});
  }
  for (const Event& failure : state.failures) {
    if (now - failure.at > kFailureIsRecentFor) continue;
    // Ray would show it as a node that failed to start.
    if (failure.kind == EventKind::kUpdateFailed) continue;
    report.failed.push_back({failure.node_type, failure.count, failure.message, failure.at});
  }
  return report;
}

}  // namespace autoscaler::daemon
