#include "planner/input/candidates.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "planner/input/unknowns.h"

namespace autoscaler::planner {

std::vector<Candidate> CandidatesFor(const Census& census, const Workload& workload,
                                     const Item& item) {
  using SortKey = std::tuple<bool, bool, int, bool, int, bool, double>;
  const bool asks_for_accelerator = AsksForAccelerator(item.shape.resources);
  std::vector<std::pair<SortKey, Candidate>> found;
  for (int type = 0; type < std::ssize(census.catalog); ++type) {
    const TypeInfo& info = census.catalog[type];
    const NodeType& config = *info.config;
    if (config.max_workers == 0 && config.name == census.policy.head_node_type) continue;
    const bool holds = workload.TypeHolds(type, item);
    const int rank =
        holds ? MatchRank(item, workload.profiles[type]) : workload.RankAtBest(type, item);
    if (rank == kNoMatch) continue;
    const int64_t units = holds ? workload.blanks[type].first_host.Capacity(item.needs) : 1;
    const Candidate candidate{type, !holds, MayLaunchFor(info, item, rank)};
    found.emplace_back(
        SortKey{!candidate.may_launch, config.max_workers == 0, rank,
                info.has_accelerator != asks_for_accelerator, -config.priority, !holds,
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
