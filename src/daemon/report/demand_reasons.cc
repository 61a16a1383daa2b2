#include "daemon/report/demand_reasons.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/report/reason.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/operator_request.h"
#include "reconciler/reconciler.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

enum class Room : uint8_t { kRunning, kBooting, kNew };

// The part of one demand that the plan puts on nodes of one type.
struct PlannedShare {
  int64_t count = 0;
  int64_t nodes = 0;
  std::string first_node;
};

using PlannedShares = std::map<std::pair<Room, std::string>, PlannedShare>;

absl::string_view KindName(DemandKind kind) {
  return kind == DemandKind::kRequest ? "request" : kind == DemandKind::kGroup ? "group" : "floor";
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

Reason OnNewNodes(const reconciler::State& state, const std::string& hold, const std::string& type,
                  const PlannedShare& share) {
  const std::string nodes = absl::StrCat(share.nodes, " more ", type);
  if (!hold.empty()) return {"held", absl::StrCat("needs ", nodes, ", but ", hold)};
  const auto held = state.held_launches.find(type);
  if (held == state.held_launches.end()) return {"launching", "launching " + nodes};
  return {held->second.is_paced ? "paced" : "held",
          absl::StrCat("needs ", nodes, ", but ", held->second.reason)};
}

std::string NameNodes(const std::string& type, const PlannedShare& share) {
  return absl::StrCat(share.first_node, " (", type, ")",
                      share.nodes > 1 ? absl::StrCat(" and ", share.nodes - 1, " more") : "");
}

Reason OnBootingNodes(const reconciler::State& state, const std::string& type,
                      const PlannedShare& share) {
  // A replica that is only requested has no id of its own yet.
  std::string text =
      state.machines.contains(share.first_node)
          ? absl::StrCat("waiting for ", NameNodes(type, share), " to start")
          : absl::StrCat("waiting for the provider to launch ", share.nodes, " ", type);
  for (const auto& [id, launch] : state.launches) {
    if (launch.record.node_type != type || launch.last_error.ok()) continue;
    absl::StrAppend(&text,
                    "; the last call to launch one ended with: ", launch.last_error.message());
    break;
  }
  return {"booting", std::move(text)};
}

Reason OnRunningNodes(const reconciler::State& state, DemandKind kind, const std::string& type,
                      const PlannedShare& share) {
  const std::string nodes = NameNodes(type, share);
  if (kind == DemandKind::kFloor) return {"fits", "met by " + nodes};
  if (state.counted_empty.contains(share.first_node)) {
    return {"fits", absl::StrCat(nodes, " just joined, and may have taken it already")};
  }
  return {"fits", absl::StrCat("there is room on ", nodes, "; Ray has yet to schedule it")};
}

Reason OfUnplaced(const reconciler::State& state, const Unplaced& unplaced, absl::Time now) {
  Reason reason{Name(unplaced.cause), unplaced.reason};
  const auto back_off = state.back_offs.find(unplaced.node_type);
  if (unplaced.cause == UnplacedCause::kBackOff && back_off != state.back_offs.end()) {
    const absl::Time until = back_off->second.until;
    // The reason may go on to name other types.
    const std::string& failure = back_off->second.reason;
    const size_t named = reason.text.find(failure);
    reason.text.insert(
        named == std::string::npos ? reason.text.size() : named + failure.size(),
        absl::StrCat("; the next try is in ", BriefDuration(until - now),
                     absl::FormatTime(", at %H:%M:%S UTC", until, absl::UTCTimeZone())));
  }
  return reason;
}

Value ReasonEntry(Reason reason, int64_t count) {
  return Value::Map{{"count", count}, {"cause", reason.cause}, {"reason", std::move(reason.text)}};
}

Value DemandEntry(DemandKind kind, const Shape& shape, int64_t count) {
  return Value::Map{{"kind", KindName(kind)},
                    {"resources", ToValue(shape.resources)},
                    {"shape", shape.ToString()},
                    {"count", count}};
}

Value FloorEntry(const Request& request) {
  Value entry = DemandEntry(DemandKind::kFloor, request.shape, request.count);
  entry.Set("source", IsOperators(request) ? "operator" : "program");
  return entry;
}

Value GroupEntry(const Group& group) {
  Value::List bundles;
  std::vector<std::string> phrases;
  for (const Request& bundle : group.alternatives.front()) {
    bundles.emplace_back(
        Value::Map{{"resources", ToValue(bundle.shape.resources)}, {"count", bundle.count}});
    phrases.push_back(absl::StrCat(bundle.count, " x ", bundle.shape.ToString()));
  }
  return Value::Map{{"kind", KindName(DemandKind::kGroup)},
                    {"id", group.id},
                    {"bundles", std::move(bundles)},
                    {"shape", absl::StrJoin(phrases, " + ")},
                    {"count", 1}};
}

}  // namespace

Value DemandStatus(const reconciler::State& state, const std::vector<Request>& covered,
                   absl::Time now) {
  const std::string hold =
      state.settings.observe_only ? "this daemon only watches" : LaunchHold(state, now);
  std::map<DemandRef, Value::List> reasons;
  for (const auto& [demand, shares] : SharesOf(state.plan)) {
    for (const auto& [where, share] : shares) {
      const auto& [room, type] = where;
      Reason reason = room == Room::kNew       ? OnNewNodes(state, hold, type, share)
                      : room == Room::kBooting ? OnBootingNodes(state, type, share)
                                               : OnRunningNodes(state, demand.kind, type, share);
      reasons[demand].push_back(ReasonEntry(std::move(reason), share.count));
    }
  }
  for (const Unplaced& unplaced : state.plan.unplaced) {
    Value entry = ReasonEntry(OfUnplaced(state, unplaced, now), unplaced.count);
    if (!unplaced.node_type.empty()) entry.Set("node_type", unplaced.node_type);
    reasons[unplaced.demand].push_back(std::move(entry));
  }
  Value::List entries;
  const auto add = [&](Value entry, DemandRef demand) {
    Value::List& why = reasons[demand];
    if (why.empty()) {
      const bool is_met = demand.kind == DemandKind::kFloor && hold.empty();
      why.push_back(
          ReasonEntry(is_met ? Reason{"fits", "the cluster is large enough"} : Reason{"held", hold},
                      entry["count"].AsInt()));
    }
    entry.Set("why", std::move(why));
    entries.push_back(std::move(entry));
  };
  const Demand& demand = state.snapshot.demand;
  for (const Request& request : demand.requests) {
    add(DemandEntry(DemandKind::kRequest, request.shape, request.count),
        {DemandKind::kRequest, request.index});
  }
  for (const auto& [raylet, work] : state.displaced) {
    Value entry = DemandEntry(DemandKind::kRequest, work.request.shape, work.request.count);
    entry.Set("source", "preemption");
    add(std::move(entry), {DemandKind::kRequest, work.request.index});
  }
  for (const Group& group : demand.groups) {
    if (!group.alternatives.empty()) add(GroupEntry(group), {DemandKind::kGroup, group.index});
  }
  for (const Request& request : demand.floor) {
    add(FloorEntry(request), {DemandKind::kFloor, request.index});
  }
  for (const Request& request : covered) {
    Value& entry = entries.emplace_back(FloorEntry(request));
    const char* other = IsOperators(request) ? "request_resources" : "`autoscaler request`";
    entry.Edit("why").Append(
        ReasonEntry({"fits", absl::StrCat(other, " asks for this room already")}, request.count));
  }
  return entries;
}

Value UnplacedStatus(const reconciler::State& state, absl::Time now) {
  Value::List entries;
  for (const Unplaced& unplaced : state.plan.unplaced) {
    Value entry = DemandEntry(unplaced.demand.kind, unplaced.shape, unplaced.count);
    Reason reason = OfUnplaced(state, unplaced, now);
    entry.Set("cause", reason.cause);
    entry.Set("reason", std::move(reason.text));
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace autoscaler::daemon
