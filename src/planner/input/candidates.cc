#include "planner/input/candidates.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "planner/input/unknowns.h"

namespace autoscaler::planner {

std::vector<Candidate> CandidatesFor(const ClusterState& cluster, const Workload& workload,
                                     const Item& item) {
  using SortKey = std::tuple<bool, bool, int, bool, int, bool, double>;
  const bool asks_for_accelerator = AsksForAccelerator(item.shape.resources);
  std::vector<std::pair<SortKey, Candidate>> found;
  for (int offering = 0; offering < std::ssize(cluster.offerings); ++offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    const NodeType& type = info.type();
    const bool is_only_head = type.name == cluster.policy.head_node_type && !type.lowered_limit;
    if (info.limit == 0 && (is_only_head || info.IsUnlisted())) continue;
    const bool holds = workload.OfferingHolds(offering, item);
    const int rank =
        holds ? MatchRank(item, workload.profiles[offering]) : workload.RankAtBest(offering, item);
    if (rank == kNoMatch) continue;
    const int64_t units = holds ? workload.templates[offering].first_host.Capacity(item.needs) : 1;
    const Candidate candidate{offering, !holds, MayLaunchFor(info, item, rank)};
    found.emplace_back(
        SortKey{!candidate.may_launch, info.limit == 0, rank,
                info.has_accelerator != asks_for_accelerator, -type.priority, !holds,
                info.cost / static_cast<double>(std::clamp<int64_t>(item.count, 1, units))},
        candidate);
  }
  std::ranges::stable_sort(found, {}, &std::pair<SortKey, Candidate>::first);
  std::vector<Candidate> candidates;
  candidates.reserve(found.size());
  for (const auto& entry : found) candidates.push_back(entry.second);
  return candidates;
}

}  // namespace autoscaler::planner
