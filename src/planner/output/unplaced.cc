#include "planner/output/unplaced.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "planner/input/items.h"
#include "planner/output/explain.h"

namespace autoscaler::planner {
namespace {

void AppendUnplacedGroups(const ClusterState& cluster, const Workload& workload,
                          const Admission& admission, const PendingCounts& planned, size_t first,
                          LiveNodes& nodes, std::vector<Unplaced>& unplaced) {
  const int64_t left_out = GroupsLeftOut(workload, admission.groups, first);
  if (left_out == 0) return;
  // A group is infeasible only if every alternative is.
  std::optional<Unplaced> entry;
  for (size_t group_set = first;; ++group_set) {
    const Refusal& refusal = admission.refusals[group_set];
    if (!refusal.counts.empty() && (!entry || entry->cause == UnplacedCause::kInfeasible)) {
      Unplaced other = ExplainUnplaced(cluster, workload, nodes, workload.items[refusal.item],
                                       refusal.counts, planned);
      if (!entry || other.cause != UnplacedCause::kInfeasible) entry = std::move(other);
    }
    if (!workload.group_sets[group_set].has_fallback) break;
  }
  if (!entry) return;
  const std::vector<GroupSetMember>& members = workload.group_sets[first].members;
  entry->shape = {SumOf(members.front().bundles)};
  entry->count = 1;
  for (auto member = members.end() - left_out; member != members.end(); ++member) {
    entry->demand = {DemandKind::kGroup, member->group->index};
    unplaced.push_back(*entry);
  }
}

}  // namespace

void AppendUnplaced(const ClusterState& cluster, const Workload& workload,
                    const Admission& admission, const PendingCounts& planned, DemandKind kind,
                    std::vector<Unplaced>& unplaced) {
  LiveNodes nodes(cluster.snapshot, workload);
  for (size_t group_set = 0; group_set < workload.group_sets.size(); ++group_set) {
    if (workload.group_sets[group_set].alternative > 0) continue;
    AppendUnplacedGroups(cluster, workload, admission, planned, group_set, nodes, unplaced);
  }
  const auto append = [&](Unplaced entry, const Request& request, int64_t count) {
    entry.demand = {kind, request.index};
    entry.shape = request.shape;
    entry.count = count;
    unplaced.push_back(std::move(entry));
  };
  for (size_t index = 0; index < workload.items.size(); ++index) {
    const Item& item = workload.items[index];
    int64_t left = admission.packing.left[index];
    if (left == 0) continue;
    const Unplaced entry =
        ExplainUnplaced(cluster, workload, nodes, item, admission.packing.counts, planned);
    // Placements go to the first requests of a shape, so the last ones are left.
    for (auto request = item.requests.rbegin(); left > 0; ++request) {
      const int64_t count = std::min(left, (*request)->count);
      append(entry, **request, count);
      left -= count;
    }
  }
  for (const Request* request : workload.inside_groups) {
    append({.cause = UnplacedCause::kWaiting, .reason = "it waits for room in its placement group"},
           *request, request->count);
  }
}

}  // namespace autoscaler::planner
