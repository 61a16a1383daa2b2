#include "daemon/report/demand_reasons.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/operator_request.h"
#include "model/queued.h"
#include "model/resource_kinds.h"
#include "reconciler/reconciler.h"

namespace autoscaler::daemon {
namespace {

using status::DemandReason;
using status::DemandStatus;
using status::Progress;

enum class Room : uint8_t { kRunning, kBooting, kNew };

// The part of one demand that the plan puts on nodes of one type.
struct PlannedShare {
  int64_t count = 0;
  int64_t nodes = 0;
  std::string first_node;
};

using PlannedShares = std::map<std::pair<Room, std::string>, PlannedShare>;

status::EntryKind EntryKindOf(DemandKind kind) {
  using enum status::EntryKind;
  return kind == DemandKind::kRequest ? kRequest : kind == DemandKind::kGroup ? kGroup : kFloor;
}

std::map<DemandRef, PlannedShares> SharesOf(const Plan& plan) {
  std::map<DemandRef, PlannedShares> shares;
  for (const Placement& placement : plan.placements) {
    const Room room = placement.new_nodes > 0 ? Room::kNew
                      : placement.booting     ? Room::kBooting
                                              : Room::kRunning;
    const int64_t nodes = placement.new_nodes + std::ssize(placement.instance_ids);
    std::optional<DemandRef> previous;
    for (const Holding& holding : placement.holds) {
      PlannedShare& share = shares[holding.demand][{room, placement.node_type}];
      share.count += holding.count * nodes;
      if (std::exchange(previous, holding.demand) != holding.demand) share.nodes += nodes;
      if (share.first_node.empty() && room != Room::kNew)
        share.first_node = placement.instance_ids[0];
    }
  }
  return shares;
}

DemandReason OnNewNodes(const reconciler::State& state, const std::string& hold,
                        const std::string& type, const PlannedShare& share) {
  const std::string nodes = absl::StrCat(share.nodes, " more ", type);
  if (!hold.empty())
    return {share.count, Progress::kHeld, absl::StrCat("needs ", nodes, ", but ", hold)};
  const auto held = state.held_launches.find(type);
  if (held == state.held_launches.end())
    return {share.count, Progress::kLaunching, "launching " + nodes};
  return {share.count, held->second.is_paced ? Progress::kPaced : Progress::kHeld,
          absl::StrCat("needs ", nodes, ", but ", held->second.reason)};
}

std::string NameNodes(const std::string& type, const PlannedShare& share) {
  return absl::StrCat(share.first_node, " (", type, ")",
                      share.nodes > 1 ? absl::StrCat(" and ", share.nodes - 1, " more") : "");
}

DemandReason OnBootingNodes(const reconciler::State& state, const std::string& type,
                            const PlannedShare& share) {
  // A replica that is only requested has no id of its own yet.
  std::string text =
      state.nodes.contains(share.first_node)
          ? absl::StrCat("waiting for ", NameNodes(type, share), " to start")
          : absl::StrCat("waiting for the provider to launch ", share.nodes, " ", type);
  if (const auto node = state.nodes.find(share.first_node);
      node != state.nodes.end() && node->second.instance.queued) {
    absl::StrAppend(&text, ": ",
                    DescribeWait(*node->second.instance.queued, state.wall_clock_offset));
  }
  for (const auto& [id, launch] : state.launches) {
    if (launch.record.node_type != type || launch.last_error.ok()) continue;
    absl::StrAppend(&text,
                    "; the last call to launch one ended with: ", launch.last_error.message());
    break;
  }
  return {share.count, Progress::kBooting, std::move(text)};
}

DemandReason OnRunningNodes(const reconciler::State& state, DemandRef demand,
                            const std::string& type, const PlannedShare& share) {
  const std::string nodes = NameNodes(type, share);
  const auto fits = [&](std::string text) {
    return DemandReason{share.count, Progress::kFits, std::move(text)};
  };
  if (demand.kind == DemandKind::kFloor) return fits("met by " + nodes);
  if (reconciler::IsDisplaced(demand))
    return fits(absl::StrCat("there is room on ", nodes, " for when its node has gone"));
  if (state.counted_empty.contains(share.first_node))
    return fits(nodes + " just joined, and may have taken it already");
  return fits(absl::StrCat("there is room on ", nodes, "; Ray has yet to schedule it"));
}

DemandStatus RequestEntry(const Request& request, std::optional<status::Source> source = {}) {
  return {.resources = request.shape.resources,
          .shape = request.shape.ToString(),
          .count = request.count,
          .source = source};
}

DemandStatus ConstraintEntry(const Request& request) {
  DemandStatus entry = RequestEntry(
      request, IsOperators(request) ? status::Source::kOperator : status::Source::kProgram);
  entry.kind = status::EntryKind::kFloor;
  return entry;
}

DemandStatus GroupEntry(const Group& group) {
  DemandStatus entry{.kind = status::EntryKind::kGroup, .id = group.id, .count = 1};
  for (const Request& bundle : group.alternatives.front()) {
    entry.bundles.push_back({bundle.shape.resources, bundle.count});
    absl::StrAppend(&entry.shape, entry.shape.empty() ? "" : " + ", bundle.count, " x ",
                    bundle.shape.ToString());
  }
  return entry;
}

// Whether the shape only repeats a placement group: it is to run inside one that is still pending,
// or asks for nothing but a place in one, as the task behind `PlacementGroup.ready()` does.
bool RepeatsGroup(const Shape& shape, const absl::flat_hash_set<absl::string_view>& pending) {
  return !shape.resources.empty() && std::ranges::all_of(shape.resources, [&](const auto& entry) {
    const absl::string_view name = entry.first.text();
    return IsGroupResource(name) && (absl::StartsWith(name, "bundle_group_") ||
                                     pending.contains(name.substr(name.rfind('_') + 1)));
  });
}

}  // namespace

void AddDemand(const reconciler::State& state, const std::vector<Request>& covered,
               status::Status& status) {
  const std::string hold =
      state.settings.observe_only ? "this daemon only watches" : status.launch_hold;
  std::map<DemandRef, std::vector<DemandReason>> reasons;
  for (const auto& [demand, shares] : SharesOf(state.plan)) {
    for (const auto& [where, share] : shares) {
      const auto& [room, type] = where;
      reasons[demand].push_back(room == Room::kNew ? OnNewNodes(state, hold, type, share)
                                : room == Room::kBooting
                                    ? OnBootingNodes(state, type, share)
                                    : OnRunningNodes(state, demand, type, share));
    }
  }
  absl::flat_hash_set<absl::string_view> pending_groups;
  for (const Group& group : state.snapshot.demand.groups) pending_groups.insert(group.id);
  for (const Unplaced& unplaced : state.plan.unplaced) {
    if (RepeatsGroup(unplaced.shape, pending_groups)) continue;
    reasons[unplaced.demand].push_back({unplaced.count, unplaced.cause, unplaced.reason,
                                        unplaced.node_type, unplaced.lacks_price});
    status.unplaced.push_back({EntryKindOf(unplaced.demand.kind), unplaced.shape.resources,
                               unplaced.shape.ToString(), unplaced.count, unplaced.cause,
                               unplaced.reason});
  }

  const auto add = [&](DemandStatus entry, DemandRef demand) {
    entry.why = std::move(reasons[demand]);
    if (entry.why.empty()) {
      const bool is_met = demand.kind == DemandKind::kFloor && hold.empty();
      entry.why.push_back({entry.count, is_met ? Progress::kFits : Progress::kHeld,
                           is_met ? "the cluster is large enough" : hold});
    }
    status.demand.push_back(std::move(entry));
  };
  const Demand& demand = state.snapshot.demand;
  for (const Request& request : demand.requests) {
    if (RepeatsGroup(request.shape, pending_groups)) continue;
    add(RequestEntry(request), {DemandKind::kRequest, request.index});
  }
  for (const auto& [raylet, work] : state.displaced) {
    add(RequestEntry(work.request, status::Source::kPreemption),
        {DemandKind::kRequest, work.request.index});
  }
  for (const Group& group : demand.groups) {
    if (!group.alternatives.empty()) add(GroupEntry(group), {DemandKind::kGroup, group.index});
  }
  for (const Request& request : demand.floor)
    add(ConstraintEntry(request), {DemandKind::kFloor, request.index});
  for (const Request& request : covered) {
    const char* other = IsOperators(request) ? "request_resources" : "`autoscaler request`";
    status.demand.emplace_back(ConstraintEntry(request))
        .why.push_back(
            {request.count, Progress::kFits, absl::StrCat(other, " asks for this room already")});
  }
}

}  // namespace autoscaler::daemon
