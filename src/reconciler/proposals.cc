// Which nodes to replace, and with what.

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/brief_duration.h"
#include "model/dollars.h"
#include "model/family.h"
#include "model/resource_kinds.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"
#include "reconciler/stand_ins.h"
#include "reconciler/time_limits.h"
#include "reconciler/usage.h"

namespace autoscaler::reconciler {
namespace {

using consolidation::Piece;
using consolidation::Worker;

// An idle node that nothing needs is worth replacing only if it would have stayed longer than this.
constexpr absl::Duration kStandbyTimeout = absl::Minutes(10);
// An edit must stand for its type's Patience, or at most this long, before it is rolled out.
constexpr absl::Duration kLongestWaitAfterEdit = absl::Seconds(30);
// Until a boot has been seen, it is taken to last an idle timeout, and at most this long.
constexpr absl::Duration kAssumedBootTime = absl::Minutes(2);
// Moved work may move again once an actor has started this many idle timeouts after it.
constexpr int kSettledFor = 24;

// What the search is told, and the replacements that need no search.
struct Findings {
  std::vector<Worker> workers;
  // Those that can take work, by their place in `workers`.
  std::vector<std::pair<size_t, const Node*>> staying;
  consolidation::SearchLimits limits;
  std::map<std::string, const Placement*> for_floor;
  std::map<std::string, Due> due;
  std::vector<Replacement> of_idle_nodes;
};

// Unset if some of the node's work must stay.
std::optional<std::vector<Piece>> MovableWork(const Round& round, const Node& node,
                                              absl::Duration& age) {
  const State& state = round.state;
  const Occupancy& occupancy = node.occupancy;
  const Consolidation level = ConsolidationOf(state, node);
  const std::optional<Resources> stream = TaskStreamOf(state, node, round.now);
  if (level == Consolidation::kNone) return std::nullopt;
  if (!stream && (level != Consolidation::kMove || !occupancy.IsKnown() ||
                  occupancy.occupants.empty() || occupancy.Has(OccupantKind::kTask))) {
    return std::nullopt;
  }
  if (!ObstacleToMove(state, node).empty() || !ObstacleInServe(state, node).empty()) {
    return std::nullopt;
  }
  std::vector<Piece> work;
  age = absl::InfiniteDuration();
  for (const Occupant& one : occupancy.occupants) {
    if (one.kind != OccupantKind::kActor) continue;
    work.push_back({one.id, one.shape});
    age = std::min(age, round.now - one.started_at);
  }
  if (stream) {
    // Ray does not say which labels tasks select.
    Shape shape{*stream, PreferredLabels(state, node, *stream)};
    if (!shape.selectors.empty()) shape.selectors.resize(1);
    work.push_back({"", std::move(shape)});
    age = std::min(age, round.now - occupancy.stream.since);
  }
  return work;
}

// Work that was moved stays until some of it ends, or until other actors have started long after.
bool HasSettled(const State& state, const Node& node, const std::vector<Piece>& work) {
  if (node.record.settled_with.empty()) return false;
  const absl::Time since = std::max(node.occupancy.settled_at, state.first_surveyed_at);
  const NodeType& type = *state.policy.FindType(node.record.node_type);
  if (state.actors_changed_at - since > type.idle_timeout * kSettledFor) return false;
  Resources wanted;
  for (const Piece& piece : work) AddTo(wanted, piece.shape.resources);
  return Covers(wanted, node.record.settled_with);
}

void CountMinimums(const Round& round, Findings& findings) {
  const State& state = round.state;
  consolidation::SearchLimits& limits = findings.limits;
  limits.above_cluster_minimum = -state.policy.min_workers;
  for (const NodeType& type : state.policy.node_types) {
    limits.above_minimum[type.name] = -type.min_workers;
  }
  limits.nodes = DisruptionBudget(state);
  for (const Replacement& replacement : state.replacements) {
    limits.nodes -= std::ssize(replacement.nodes);
  }
  for (const auto& [id, node] : state.nodes) {
    if (node.is_head || node.record.phase != Phase::kRunning || node.IsLeaving()) continue;
    if (FindReplacement(state.replacements, node) != nullptr || IsNewNode(state, node)) continue;
    ++limits.above_minimum[node.record.node_type];
    ++limits.above_cluster_minimum;
  }
  for (auto& [type, count] : limits.above_minimum) count = std::max<int64_t>(count, 0);
  limits.above_cluster_minimum = std::max<int64_t>(limits.above_cluster_minimum, 0);
  findings.for_floor = NodesForFloor(state);
}

// Whether a node that is due may be replaced now. Until a node of the type as it is now has joined,
// only one is.
bool MayRollOut(const Round& round, const Node& node, const Findings& findings) {
  const State& state = round.state;
  const NodeType& type = *state.policy.FindType(node.record.node_type);
  const auto edit = state.edited_at.find(type.name);
  const absl::Duration wait = std::min(Patience(type), kLongestWaitAfterEdit);
  if (edit != state.edited_at.end() && round.now - edit->second < wait) return false;
  if (round.now - node.joined_at < wait ||
      !RollOutHold(state, node.record.Key(), round.now).empty()) {
    return false;
  }
  bool is_proven = false;
  bool is_tried = state.plan.launch.contains(type.name);
  for (const auto& [id, launch] : state.launches) is_tried |= launch.record.node_type == type.name;
  for (const auto& [id, other] : state.nodes) {
    if (other.is_head || other.record.node_type != type.name) continue;
    const bool is_steady = other.record.phase == Phase::kRunning && !other.IsLeaving() &&
                           round.now - other.joined_at >= wait;
    is_proven |= is_steady && !IsOutdated(state, other);
    is_tried |=
        findings.due.contains(id) || FindReplacement(state.replacements, other) != nullptr ||
        (!is_steady && !(other.record.phase == Phase::kDraining && other.occupancy.usage != 0));
  }
  return !is_tried || (is_proven && IsOutdated(state, node) && !IsAtLimit(state, node));
}

// An idle node is replaced like for like or by its `stand_in`, or just removed if it would soon
// have gone anyway. At a limit it goes first, and the plan launches what is missing then.
void ProposeForIdleNode(const Round& round, const Node& node, const Due& due, bool is_needed,
                        const std::optional<OfferingRef>& stand_in, Findings& findings) {
  const State& state = round.state;
  Replacement replacement{{.nodes = {node.record.id}}, due.cause, due.reason};
  const NodeType& type = *state.policy.FindType(node.record.node_type);
  const bool is_standby = due.cause != RemovalCause::kTooOld && type.idle_timeout > kStandbyTimeout;
  if ((is_needed || is_standby) && !IsAtLimit(state, node)) {
    replacement.purchases = {(stand_in ? stand_in : LikeForLike(state, node))->key()};
  } else if (is_needed) {
    replacement.reason += "; it goes first, as the limits leave no room for one more";
  } else {
    --findings.limits.above_minimum[type.name];
    --findings.limits.above_cluster_minimum;
  }
  if (node.occupancy.surveyed_at == absl::InfinitePast()) {
    replacement.obstacle = "it must first be seen to have no driver";
  }
  --findings.limits.nodes;
  findings.of_idle_nodes.push_back(std::move(replacement));
}

bool WorkAwaitsNodes(const Plan& plan) {
  return std::ranges::any_of(plan.placements, [](const Placement& placement) {
    return placement.holds.front().demand.kind != DemandKind::kFloor;
  });
}

// Whether the node would have been removed as idle by now, and may be consolidated.
bool IsKeptIdle(const State& state, const Node& node) {
  const RayNode* raylet = state.OnlyRaylet(node);
  return raylet != nullptr && ConsolidationOf(state, node) != Consolidation::kNone &&
         raylet->idle_for >= state.policy.FindType(node.record.node_type)->idle_timeout &&
         state.plan.launch.empty() && !WorkAwaitsNodes(state.plan);
}

void Examine(const Round& round, const Node& node, Findings& findings) {
  const State& state = round.state;
  const InstanceRecord& record = node.record;
  if (record.phase != Phase::kRunning || node.IsLeaving() || IsNewNode(state, node) ||
      FindReplacement(state.replacements, node) != nullptr || IsExpiring(node, round.now)) {
    return;
  }
  const NodeType* type = state.policy.FindType(record.node_type);
  if (type == nullptr) return;
  const bool is_idle = state.IsIdle(node) && node.occupancy.error.ok() && state.survey_error.ok() &&
                       !node.occupancy.Has(OccupantKind::kDriver);
  const bool is_for_floor = findings.for_floor.contains(record.id);
  const bool is_needed = is_for_floor || findings.limits.above_minimum[type->name] <= 0 ||
                         findings.limits.above_cluster_minimum <= 0;
  const std::optional<Due> due = DueOf(state, node, round.now);
  Worker worker{.instance_id = record.id, .offering = record.Key(), .priority = type->priority};
  const bool may_go = !node.is_head && round.now >= node.left_alone_until &&
                      findings.limits.nodes > 0 && FindOfferingOrType(state.policy, record.Key());
  if (may_go && state.OnlyRaylet(node) != nullptr) {
    worker.work = MovableWork(round, node, worker.age);
  }
  std::optional<OfferingRef> stand_in;
  if (may_go && is_idle && is_needed && !worker.work && (due || IsKeptIdle(state, node))) {
    stand_in =
        CheaperStandIn(state, node, is_for_floor ? findings.for_floor.at(record.id) : nullptr);
  }
  if (stand_in && !due) {
    const Due idle{RemovalCause::kConsolidated,
                   absl::StrCat("it is idle, and a cheaper machine meets ",
                                is_for_floor ? "the resource request" : "min_workers")};
    return ProposeForIdleNode(round, node, idle, is_needed, stand_in, findings);
  }
  if (due) {
    if (!may_go || (!is_idle && !worker.work) || !MayRollOut(round, node, findings)) return;
    findings.due[record.id] = *due;
    if (is_idle && !worker.work) {
      return ProposeForIdleNode(round, node, *due, is_needed || type->spare_workers > 0, stand_in,
                                findings);
    }
    worker.is_due = true;
    worker.is_needed = is_needed;
  } else if (state.OnlyRaylet(node) == nullptr) {
    return;
  } else if (worker.work && (is_for_floor || !CostsMoney(state, node))) {
    worker.work.reset();
  }
  if (worker.work) worker.is_settled = HasSettled(state, node, *worker.work);
  // An idle node, or one with tasks alone, may soon go.
  const bool stays = node.is_head || is_needed ||
                     (!is_idle && (node.occupancy.Has(OccupantKind::kActor) ||
                                   node.occupancy.Has(OccupantKind::kGroup)));
  if (worker.work || (stays && !due)) findings.workers.push_back(std::move(worker));
  if (stays && !due) findings.staying.emplace_back(findings.workers.size() - 1, &node);
}

// Makes each spot pool count as dearer by its share of its family's spot nodes, so that
// replacements are spread as launches are.
void AddCrowding(const State& state, Fleet& terms) {
  constexpr double kSteps = 4;
  std::map<OfferingKey, double> in_pool;
  std::map<std::string, double> in_type;
  for (const auto& [id, node] : state.nodes) {
    const std::optional<Offering> pool = ParseFamilyOfferingId(node.record.launched_as.offering);
    if (!pool || !pool->spot) continue;
    ++in_pool[node.record.Key()];
    ++in_type[node.record.node_type];
  }
  for (const auto& [pool, nodes] : in_pool) {
    const double share = std::floor(kSteps * nodes / (in_type[pool.node_type] + 1)) / kSteps;
    if (share > 0) terms.surcharges[pool] += share;
  }
}

// What the search may buy, and at what surcharge.
Fleet TermsOfPurchase(const Round& round) {
  const State& state = round.state;
  const Usage usage = UsageOf(state);
  Fleet terms{.surcharges = SurchargesAt(state, round.now)};
  AddCrowding(state, terms);
  for (const auto* held : {&state.backoffs, &state.avoided}) {
    for (const auto& [scope, backoff] : *held) {
      if (round.now < backoff.until) terms.unavailable_offerings[scope];
    }
  }
  for (const OfferingRef& offering : OfferingsOf(state.policy)) {
    if (offering.type().hosts_per_replica > 1 || RoomFor(state.policy, offering, usage) == 0) {
      terms.unavailable_offerings[offering.key()];
    }
  }
  return terms;
}

void AddSaving(const State& state, Replacement& replacement) {
  double saving = 0;
  for (const std::string& id : replacement.nodes) {
    const std::optional<double> price = state.nodes.at(id).record.launched_as.price_per_hour;
    if (!price) return;
    saving += *price;
  }
  for (const OfferingKey& key : replacement.purchases) {
    const std::optional<double> price = FindOffering(state.policy, key)->price_per_hour();
    if (!price) return;
    saving -= *price;
  }
  replacement.saving_per_hour = saving;
}

Replacement Propose(const State& state, consolidation::Option option, const Findings& findings) {
  Replacement replacement{std::move(option)};
  AddSaving(state, replacement);
  if (const auto due = findings.due.find(replacement.nodes.front()); due != findings.due.end()) {
    replacement.cause = due->second.cause;
    replacement.reason = due->second.reason;
  } else if (replacement.raises_priority) {
    replacement.cause = RemovalCause::kLowerPriority;
    replacement.reason = replacement.purchases.front().node_type + " has a higher priority";
  } else {
    replacement.reason =
        replacement.saving_per_hour
            ? absl::StrCat("the work costs ", Dollars(*replacement.saving_per_hour),
                           " an hour less elsewhere")
            : "the work costs less elsewhere, going by the sizes of the nodes";
  }
  if (replacement.pays_in > absl::ZeroDuration()) {
    replacement.obstacle = absl::StrCat("its work must run for another ",
                                        BriefDuration(replacement.pays_in), " for that to pay");
  }
  return replacement;
}

absl::Duration LongestBoot(const State& state) {
  if (!state.boot_times.empty()) return std::ranges::max(state.boot_times | std::views::values);
  absl::Duration longest;
  for (const NodeType& type : state.policy.node_types) {
    if (type.max_workers > 0) longest = std::max(longest, type.idle_timeout);
  }
  return std::min(longest, kAssumedBootTime);
}

}  // namespace

int64_t Replacement::Actors() const {
  return std::ranges::count_if(moves,
                               [](const auto& move) { return !move.piece.actor_id.empty(); });
}

std::string Replacement::Describe() const {
  std::map<std::string, int64_t> counts;
  for (const OfferingKey& offering : purchases) ++counts[offering.Name()];
  std::string text = absl::StrJoin(nodes, ", ");
  for (const char* joint = " with "; const auto& [name, count] : counts) {
    absl::StrAppend(&text, std::exchange(joint, " and "), count, " ", name);
  }
  const int64_t actors = Actors();
  if (counts.empty() && !moves.empty()) absl::StrAppend(&text, " with room on other nodes");
  if (actors > 0) {
    absl::StrAppend(&text, ", restarting ", actors, actors == 1 ? " actor" : " actors");
  }
  return text;
}

bool IsSearchDue(const Round& round) {
  const State& state = round.state;
  absl::Duration pause = kLongestWaitAfterEdit;
  for (const NodeType& type : state.policy.node_types) {
    if (type.max_workers > 0) pause = std::min(pause, Patience(type));
  }
  pause = std::max({pause, absl::Seconds(1), absl::Milliseconds(1) * state.nodes.size()});
  // Where nothing changes, only the work's age can make a saving pay.
  const absl::Duration quiet = state.searched_at - state.work_changed_at;
  const bool is_quiet = quiet > absl::ZeroDuration() && state.proposals.empty();
  return round.now - state.searched_at >=
         (is_quiet ? std::clamp(quiet / 4, pause, 10 * pause) : pause);
}

void ProposeReplacements(const Round& round, Consolidating& consolidating) {
  const State& state = round.state;
  consolidating.searched_at = round.now;
  Findings findings;
  CountMinimums(round, findings);
  for (const auto& [id, node] : state.nodes) Examine(round, node, findings);
  consolidating.proposals = std::move(findings.of_idle_nodes);
  for (Replacement& replacement : consolidating.proposals) AddSaving(state, replacement);

  // Work that waits may take the room that a saving counts on.
  const bool is_unsteady = WorkAwaitsNodes(state.plan);
  for (Worker& worker : findings.workers) {
    if (is_unsteady && !worker.is_due) worker.work.reset();
  }
  if (std::ranges::none_of(findings.workers, [](const Worker& w) { return w.work.has_value(); })) {
    return;
  }
  for (const auto& [index, node] : findings.staying) {
    findings.workers[index].room = UnpromisedRoom(state, *node, nullptr);
  }
  findings.limits.boot_time = LongestBoot(state);
  findings.limits.excess_moves = state.excess_moves;
  for (const Replacement& replacement : state.replacements) {
    findings.limits.excess_moves += static_cast<double>(replacement.Actors());
  }
  consolidating.market.Open(state.policy, TermsOfPurchase(round));
  for (consolidation::Option& option :
       FindOptions(std::move(findings.workers), findings.limits, consolidating.market)) {
    Replacement proposal = Propose(state, std::move(option), findings);
    // The search takes spot pools of one size to cost the same.
    if (proposal.cause == RemovalCause::kConsolidated && proposal.saving_per_hour.value_or(0) < 0) {
      continue;
    }
    consolidating.proposals.push_back(std::move(proposal));
  }
}

}  // namespace autoscaler::reconciler
