#include "reconciler/eligibility.h"

#include <fnmatch.h>

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/family.h"
#include "model/resource_kinds.h"
#include "planner/input/offerings.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

constexpr int64_t kNodesPerDisruption = 10;
// A roll-out stops after this many failures in a row, and is tried once more after a pause.
constexpr int kFailuresThatStop = 3;
constexpr absl::Duration kStoppedFor = absl::Hours(1);

bool MatchesAny(const std::vector<std::string>& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

bool IsProtected(const ProtectedActors& rules, const Occupant& actor, const Labels& node_labels) {
  const std::string deployment = actor.deployment.substr(actor.deployment.find('#') + 1);
  return MatchesAny(rules.names, actor.name) || MatchesAny(rules.names, actor.class_name) ||
         MatchesAny(rules.names, deployment) || MatchesAny(rules.namespaces, actor.ray_namespace) ||
         std::ranges::any_of(rules.labels, [&](const auto& label) {
           const auto found = node_labels.find(label.first);
           return found != node_labels.end() && MatchesAny({label.second}, found->second);
         });
}

absl::string_view WhyPinned(const Occupant& actor) {
  switch (actor.pin) {
    case Pin::kNoRestarts:
      return "has max_restarts 0";
    case Pin::kLastRestart:
      return "has too few restarts left, and this Ray counts a move as one";
    case Pin::kOwner:
      return "owns objects, actors or groups that would be lost";
    case Pin::kStarting:
      return "is still starting";
    case Pin::kNone:
      break;
  }
  return actor.is_in_call ? "has not been seen between calls" : "";
}

std::string HoldOfBackoff(const Backoff& backoff, absl::Time now) {
  if (backoff.failures >= kFailuresThatStop && now < backoff.since + kStoppedFor) {
    return absl::StrCat("the roll-out has stopped for ",
                        BriefDuration(backoff.since + kStoppedFor - now), " after ",
                        backoff.failures, " failures: ", backoff.reason);
  }
  return now < backoff.until ? "its replacement has failed: " + backoff.reason : "";
}

// The type's offerings that the limits have room for, or just the first of them.
std::vector<OfferingRef> OfferingsWithRoom(const State& state, const Node& node, bool only_first) {
  const NodeType* type = state.policy.FindType(node.record.node_type);
  if (type == nullptr || (type->family && type->offerings.empty())) return {};
  const Usage usage = UsageOf(state);
  std::vector<OfferingRef> offerings;
  for (const OfferingRef& offering : OfferingsOf(*type)) {
    if (RoomFor(state.policy, offering, usage) > 0) offerings.push_back(offering);
    if (only_first && !offerings.empty()) break;
  }
  return offerings;
}

}  // namespace

Consolidation ConsolidationOf(const State& state, const Node& node) {
  const NodeType* type = state.policy.FindType(node.record.node_type);
  return type == nullptr || state.settings.provider.read_only ? Consolidation::kNone
                                                              : type->consolidation;
}

bool CostsMoney(const State& state, const Node& node) {
  if (node.is_head || node.record.launched_as.price_per_hour == 0.0) return false;
  const auto offering = FindOfferingOrType(state.policy, node.record.Key());
  return offering && offering->own_limit() != 1;
}

bool IsOutdated(const State& state, const Node& node) {
  const auto current = state.specs.find(node.record.node_type);
  if (node.is_head || state.policy.keeps_edited_workers || current == state.specs.end())
    return false;
  const LaunchedAs& launched_as = node.record.launched_as;
  if (IsOutdated(launched_as, current->second)) return true;
  const NodeType* type =
      launched_as.offering.empty() ? nullptr : state.policy.FindType(node.record.node_type);
  return type != nullptr && LeavesOut(*type, launched_as.offering);
}

std::optional<Due> DueOf(const State& state, const Node& node, absl::Time now) {
  const NodeType* type = state.policy.FindType(node.record.node_type);
  if (type == nullptr || node.is_head || state.settings.provider.read_only) return std::nullopt;
  if (const std::optional<Interruption>& notice = node.instance.interruption) {
    return Due{RemovalCause::kScheduledEvent,
               absl::StrCat(notice->reason, absl::FormatTime(" on %Y-%m-%d at %H:%M UTC",
                                                             notice->at + state.wall_clock_offset,
                                                             absl::UTCTimeZone()))};
  }
  if (IsOutdated(state, node)) {
    return Due{RemovalCause::kOutdated, type->name + " has been edited since the launch"};
  }
  if (now - node.record.created_at < type->max_age) return std::nullopt;
  return Due{RemovalCause::kTooOld,
             "older than the max_node_age_minutes of " + BriefDuration(type->max_age)};
}

std::string RollOutHold(const State& state, const OfferingKey& offering, absl::Time now) {
  const std::optional<OfferingRef> own = FindOfferingOrType(state.policy, offering);
  if (!own) return "";
  const NodeType& type = own->type();
  if (type.family && type.offerings.empty()) return "it has no offerings";
  if (state.backoffs.empty()) return "";
  // A family goes on while any of its offerings may be tried.
  std::string hold;
  for (const OfferingRef& candidate : type.family ? OfferingsOf(type) : std::vector{*own}) {
    hold.clear();
    for (const OfferingKey& scope : candidate.Scopes()) {
      const auto found = state.backoffs.find(scope);
      if (found != state.backoffs.end() && hold.empty()) hold = HoldOfBackoff(found->second, now);
      if (!hold.empty() && scope == OfferingKey{type.name}) return hold;
    }
    if (hold.empty()) break;
  }
  return hold;
}

std::string ObstacleToMove(const State& state, const Node& node) {
  const Occupancy& occupancy = node.occupancy;
  if (!occupancy.error.ok()) return std::string(occupancy.error.message());
  if (!state.survey_error.ok()) return std::string(state.survey_error.message());
  if (node.live.size() != 1) return "a slice's work is never moved";
  const RayNode& raylet = state.snapshot.nodes[node.live.front()];
  for (const Occupant& one : occupancy.occupants) {
    if (one.kind == OccupantKind::kTask) continue;
    if (one.kind != OccupantKind::kActor) return one.ToString() + " cannot be moved";
    if (const absl::string_view why = WhyPinned(one); !why.empty()) {
      return absl::StrCat(one.ToString(), " ", why);
    }
    if (IsProtected(state.policy.protected_actors, one, raylet.labels)) {
      return one.ToString() + " is among the protected_actors";
    }
  }
  // The snapshot may be newer than the survey.
  if (!raylet.group_ids.empty()) return "a placement group cannot be moved";
  if (raylet.available.Get("object_store_memory") < raylet.total.Get("object_store_memory")) {
    return "objects cannot be moved";
  }
  const Consolidation level = ConsolidationOf(state, node);
  if (level == Consolidation::kMove || !occupancy.Has(OccupantKind::kActor)) return "";
  return absl::StrCat("consolidation is ", Name(level),
                      "; `move` would restart its actors elsewhere");
}

std::string ObstacleInServe(const State& state, const Node& node) {
  for (const Occupant& one : node.occupancy.occupants) {
    const auto replicas = state.deployments.find(one.deployment);
    if (replicas != state.deployments.end() && replicas->second.starting > 0 &&
        !state.evacuation.serve_moves.contains(one.deployment)) {
      return absl::StrCat("another replica of ", one.deployment, " is starting");
    }
  }
  return "";
}

const Replacement* FindReplacement(const std::vector<Replacement>& replacements, const Node& node) {
  const auto found = std::ranges::find_if(replacements, [&](const Replacement& replacement) {
    return std::ranges::count(replacement.nodes, node.record.id) > 0;
  });
  return found == replacements.end() ? nullptr : &*found;
}

bool IsNewNode(const State& state, const Node& node) {
  return std::ranges::any_of(state.replacements, [&](const Replacement& replacement) {
    return replacement.request_ids.contains(node.record.request_id) ||
           std::ranges::count(replacement.new_nodes, node.record.id) > 0;
  });
}

consolidation::FreeRoom UnpromisedRoom(const State& state, const Node& node,
                                       const Replacement* except) {
  consolidation::FreeRoom room(*state.OnlyRaylet(node), node.occupancy.occupants);
  for (const Replacement& replacement : state.replacements) {
    if (&replacement == except) continue;
    for (const consolidation::Move& move : replacement.moves) {
      if (move.to == node.record.id && room.Fits(move.piece.shape)) room.Take(move.piece.shape);
    }
  }
  return room;
}

std::map<std::string, const Placement*> NodesForFloor(const State& state) {
  std::map<std::string, const Placement*> ids;
  for (const Placement& placement : state.plan.placements) {
    if (placement.holds.front().demand.kind != DemandKind::kFloor) continue;
    for (const std::string& id : placement.instance_ids) ids[id] = &placement;
  }
  return ids;
}

std::optional<OfferingRef> LikeForLike(const State& state, const Node& node) {
  const std::vector<OfferingRef> offerings = OfferingsWithRoom(state, node, /*only_first=*/false);
  if (offerings.empty()) return std::nullopt;
  Resources size;
  for (const char* name : {"CPU", "GPU", "memory"}) {
    if (!node.live.empty()) size.Set(name, state.snapshot.nodes[node.live[0]].total.Get(name));
  }
  return *std::ranges::min_element(offerings, {}, [&](const OfferingRef& offering) {
    const bool is_other = offering.id() != node.record.launched_as.offering;
    if (!offering.family_offering()) return std::tuple(false, is_other, false, 0.0);
    const double* surcharge = FindInScopes(state.fleet.surcharges, offering);
    return std::tuple(FindInScopes(state.fleet.unavailable_offerings, offering) != nullptr,
                      is_other || surcharge != nullptr, !Covers(offering.resources(), size),
                      offering.price_per_hour().value_or(planner::WeightOf(offering)) *
                          (1 + (surcharge ? *surcharge : 0)));
  });
}

bool IsAtLimit(const State& state, const Node& node) {
  return OfferingsWithRoom(state, node, /*only_first=*/true).empty();
}

bool LetsWorkFinish(const Node& node) {
  return node.record.cause && RulesOf(*node.record.cause).lets_work_finish;
}

bool AwaitsDrain(const State& state, const Node& node) {
  return node.record.phase == Phase::kDraining && node.drains.empty() &&
         !state.HasDrainingRaylet(node);
}

int64_t DisruptionBudget(const State& state) {
  return std::max<int64_t>(1, std::ssize(state.nodes) / kNodesPerDisruption);
}

}  // namespace autoscaler::reconciler
