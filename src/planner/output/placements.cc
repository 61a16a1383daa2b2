#include "planner/output/placements.h"

#include <algorithm>
#include <utility>

namespace autoscaler::planner {
namespace {

// Assigns the units of each item to its owners (requests or placement groups), one owner at a time.
class UnitAssigner {
 public:
  UnitAssigner(const Workload& workload, const Admission& admission, DemandKind kind)
      : workload_(workload), admission_(admission), kind_(kind), turns_(workload.items.size()) {}

  // How many consecutive hosts with these contents, at most `limit`, get the same owners.
  int64_t RunLength(const Contents& contents, int64_t limit) const {
    for (const auto& [item, count] : contents) limit = std::min(limit, LeftInTurn(item) / count);
    return std::max<int64_t>(limit, 1);
  }

  std::vector<Holding> Assign(const Contents& contents, int64_t hosts) {
    std::vector<Holding> holds;
    for (const auto& [item, count] : contents) {
      for (int64_t left = count; left > 0;) {
        const int64_t units = std::min(left, LeftInTurn(item));
        Describe(item, units, holds);
        Advance(item, units * hosts);
        left -= units;
      }
    }
    return holds;
  }

 private:
  struct Turn {
    int64_t owner = 0;
    int64_t assigned = 0;
  };

  // STRICT_SPREAD bundles go to their groups round-robin, so no host gets two of one group.
  int64_t LeftInTurn(int index) const {
    const Item& item = workload_.items[index];
    const Turn& turn = turns_[index];
    if (item.group_set == kNoGroupSet) return item.requests[turn.owner]->count - turn.assigned;
    const bool takes_turns =
        workload_.group_sets[item.group_set].strategy == Strategy::kStrictSpread &&
        admission_.groups[item.group_set] > 1;
    return (takes_turns ? 1 : item.count) - turn.assigned;
  }

  void Advance(int item, int64_t units) {
    turns_[item].assigned += units;
    if (LeftInTurn(item) == 0) turns_[item] = {turns_[item].owner + 1, 0};
  }

  void Describe(int index, int64_t units, std::vector<Holding>& holds) const {
    const Item& item = workload_.items[index];
    const int64_t owner = turns_[index].owner;
    if (item.group_set == kNoGroupSet) {
      holds.push_back({.demand = {kind_, item.requests[owner]->index}, .count = units});
      return;
    }
    const PlacementGroupSet& group_set = workload_.group_sets[item.group_set];
    // The first members of the set were placed under earlier alternatives.
    int64_t position = owner % admission_.groups[item.group_set];
    for (int back = 1; back <= group_set.alternative; ++back) {
      position += admission_.groups[item.group_set - back];
    }
    const GroupSetMember& member = group_set.members[position];
    const auto hold = [&](const Request* bundle, int64_t count) {
      const auto entry = bundle - member.group->alternatives[group_set.alternative].data();
      holds.push_back({{DemandKind::kGroup, member.group->index},
                       group_set.alternative,
                       static_cast<int>(entry),
                       count});
    };
    if (group_set.strategy == Strategy::kStrictPack) {
      for (const Request* bundle : member.bundles) hold(bundle, bundle->count);
    } else {
      hold(member.bundles[index - group_set.first_item], units);
    }
  }

  const Workload& workload_;
  const Admission& admission_;
  DemandKind kind_;
  // By item.
  std::vector<Turn> turns_;
};

// Names `count` of the hosts, from the position `first` on. They are all booting or none is.
Placement PlacementOn(const ClusterState& cluster, const Workload& workload, const Hosts& hosts,
                      int64_t first, int64_t count) {
  Placement placement;
  if (hosts.offering != kNoOffering) {
    placement.node_type = cluster.offerings[hosts.offering].type().name;
    placement.offering = cluster.offerings[hosts.offering].id();
  }
  if (hosts.is_running) {
    for (int64_t position = first; position < first + count; ++position) {
      const RayNode& node = cluster.snapshot.nodes[workload.nodes[position]];
      placement.instance_ids.push_back(node.instance_id.empty() ? node.ip : node.instance_id);
    }
    if (hosts.offering == kNoOffering) {
      placement.node_type = cluster.snapshot.nodes[workload.nodes[first]].node_type;
    }
    return placement;
  }
  const std::vector<size_t>& booting = cluster.workers[hosts.offering].booting;
  placement.booting = first < std::ssize(booting);
  if (!placement.booting) {
    placement.new_nodes = count;
    return placement;
  }
  for (int64_t position = first; position < first + count; ++position) {
    placement.instance_ids.push_back(cluster.fleet.replicas[booting[position]].instance_id);
  }
  return placement;
}

// The launch that has the new replica at this position, and the position after its last replica.
std::pair<const PoolLaunch*, int64_t> LaunchAt(const std::vector<PoolLaunch>& launches,
                                               int64_t position) {
  int64_t end = 0;
  for (const PoolLaunch& launch : launches) {
    end += launch.count;
    if (position < end) return {&launch, end};
  }
  return {nullptr, kUnbounded};
}

}  // namespace

void AppendPlacements(const ClusterState& cluster, const Workload& workload,
                      const Admission& admission, DemandKind kind, const PoolLaunches& launches,
                      std::vector<Placement>& placements) {
  UnitAssigner assigner(workload, admission, kind);
  for (const Hosts& hosts : admission.packing.hosts) {
    if (hosts.holds.empty()) continue;
    const int64_t end = hosts.first + hosts.count;
    const int64_t booting =
        hosts.is_running ? 0 : std::ssize(cluster.workers[hosts.offering].booting);
    for (int64_t first = hosts.first; first < end;) {
      const bool is_new = !hosts.is_running && first >= booting;
      const auto [launch, launch_end] = is_new ? LaunchAt(launches[hosts.offering], first - booting)
                                               : std::pair<const PoolLaunch*, int64_t>();
      const int64_t stop = hosts.is_running ? end : std::min(booting + launch_end, end);
      const int64_t count = assigner.RunLength(hosts.holds, stop - first);
      placements.push_back(PlacementOn(cluster, workload, hosts, first, count));
      if (launch != nullptr) placements.back().offering = launch->offering.id();
      placements.back().holds = assigner.Assign(hosts.holds, count);
      first += count;
    }
  }
}

}  // namespace autoscaler::planner
