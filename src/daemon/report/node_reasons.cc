#include "daemon/report/node_reasons.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/report/status_report.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/family.h"
#include "model/operator_request.h"
#include "model/queued.h"
#include "model/resource_kinds.h"
#include "reconciler/eligibility.h"
#include "reconciler/reconciler.h"
#include "support/millionths.h"

namespace autoscaler::daemon {
namespace {

using reconciler::Node;
using reconciler::State;
using status::NodeCause;

struct Reason {
  NodeCause cause;
  std::string text;
};

absl::Duration IdleTime(const State& state, const Node& node) {
  absl::Duration shortest = absl::InfiniteDuration();
  for (const size_t raylet : node.live) {
    shortest = std::min(shortest, state.snapshot.nodes[raylet].idle_for);
  }
  return shortest;
}

absl::string_view NameRequesters(const State& state) {
  const std::vector<Request>& floor = state.snapshot.demand.floor;
  if (std::ranges::none_of(floor, IsOperators)) return "request_resources";
  return std::ranges::all_of(floor, IsOperators) ? "`autoscaler request`"
                                                 : "`autoscaler request` or request_resources";
}

// "busy, using {CPU: 4}"
std::string DescribeWork(const State& state, const Node& node) {
  Resources used;
  std::set<std::string> notes;
  for (const size_t index : node.live) {
    const RayNode& raylet = state.snapshot.nodes[index];
    for (const auto& [name, total] : raylet.total) {
      const Amount taken = total - raylet.available.Get(name);
      if (taken > Amount() && !IsGroupResource(name.text())) used.Set(name, used.Get(name) + taken);
    }
    for (const std::string& id : raylet.group_ids) {
      notes.insert("placement group " + id.substr(0, 8));
    }
    for (const std::string& activity : raylet.activity) {
      // Ray's activity notes add nothing once the resources in use are shown.
      if (used.empty()) notes.insert(activity);
    }
  }
  std::string text = used.empty() ? "busy, though it holds no resources"
                                  : absl::StrCat("busy, using ", used.ToString());
  if (!notes.empty()) absl::StrAppend(&text, " (", absl::StrJoin(notes, "; "), ")");
  return text;
}

Reason OfKept(const State& state, const Node& node, KeepCause cause) {
  const auto idle = [&] { return "idle for " + BriefDuration(IdleTime(state, node)); };
  switch (cause) {
    case KeepCause::kHead:
      return {NodeCause::kHead, "it is the head"};
    case KeepCause::kBusy:
      return {NodeCause::kBusy, DescribeWork(state, node)};
    case KeepCause::kNotIdleLongEnough: {
      const NodeType* type = state.policy.FindType(node.record.node_type);
      return {NodeCause::kNotIdleLongEnough,
              idle() + (type ? " of " + BriefDuration(type->idle_timeout) : "")};
    }
    case KeepCause::kMinimum:
      return {NodeCause::kMinimum, idle() + ", but min_workers keeps it"};
    case KeepCause::kSpare:
      return {NodeCause::kSpare, idle() + ", but spare_workers keeps it"};
    case KeepCause::kFloor:
      return {NodeCause::kFloor,
              absl::StrCat(idle(), ", but ", NameRequesters(state), " keeps it")};
    case KeepCause::kDemand:
      break;
  }
  return {NodeCause::kDemand, idle() + ", but pending demand counts on it"};
}

Reason OfRunning(const State& state, const Node& node, std::optional<KeepCause> kept,
                 const status::Status& status) {
  if (node.unhealthy_since) {
    return {NodeCause::kUnhealthy,
            absl::StrCat(
                "without a raylet for ", BriefDuration(status.updated_at - *node.unhealthy_since),
                node.record.held_by_breaker ? "; kept because many nodes lost Ray at once" : "")};
  }
  // A read-only provider launches and removes nothing, so the plan's reasons do not apply.
  if (state.settings.provider.read_only && !node.live.empty()) {
    if (!state.IsIdle(node)) return OfKept(state, node, KeepCause::kBusy);
    return {NodeCause::kHeld, absl::StrCat("idle for ", BriefDuration(IdleTime(state, node)),
                                           ", but this provider removes nothing")};
  }
  const absl::Duration since_refusal = status.updated_at - node.drain_refused_at;
  if (since_refusal < absl::Minutes(1) && kept.value_or(KeepCause::kBusy) == KeepCause::kBusy) {
    return {NodeCause::kDrainRefused,
            absl::StrCat(node.drain_refusal, " (", BriefDuration(since_refusal), " ago)")};
  }
  if (IsNewNode(state, node) && state.IsIdle(node)) {
    return {NodeCause::kDemand, "idle, but it is to take over from another node"};
  }
  if (kept) return OfKept(state, node, *kept);
  if (!node.passed_over && !state.replacements.empty() && state.IsIdle(node) &&
      status.removal_hold.empty()) {
    return {NodeCause::kHeld, "idle, but it stays until a replacement is through"};
  }
  // No plan is made while the views are stale, so a current hold overrides the recorded obstacle.
  const std::string& hold = status.removal_hold;
  if (!node.passed_over && !hold.empty()) return {NodeCause::kHeld, hold};
  if (!node.passed_over) {
    return {NodeCause::kHeld,
            state.plans_in_background ? "it awaits the next plan" : "it has just joined"};
  }
  return {NodeCause::kHeld, absl::StrCat("due to go: ", node.passed_over->reason, "; ",
                                         hold.empty() ? node.passed_over->obstacle : hold)};
}

constexpr char kUntilResumed[] = "; it stays until the pause ends";

bool IsPaused(const State& state, const Node& node) {
  return state.pause && node.record.cause && !RulesOf(*node.record.cause).ignores_pause;
}

std::string DrainProgress(const State& state, const Node& node, absl::Time now) {
  if (IsPaused(state, node)) return kUntilResumed;
  if (const std::optional<absl::Time> deadline = node.record.drain_deadline) {
    return "; its work has another " + BriefDuration(*deadline - now);
  }
  if (!LetsWorkFinish(node)) return "";
  return node.occupancy.Has(OccupantKind::kDriver)
             ? "; it goes once the job of its driver has ended"
             : "; it goes once its work has ended";
}

Reason ReasonOf(const State& state, const Node& node, std::optional<KeepCause> kept,
                const status::Status& status) {
  const InstanceRecord& record = node.record;
  const absl::Time now = status.updated_at;
  if (node.is_head) return OfKept(state, node, KeepCause::kHead);
  switch (record.phase) {
    case Phase::kBooting:
      return {NodeCause::kBooting,
              absl::StrCat(BootStage(state, node), ", ", BriefDuration(now - record.phase_since),
                           " so far")};
    case Phase::kRunning:
      return OfRunning(state, node, kept, status);
    case Phase::kDraining:
      return {NodeCause::kDraining,
              absl::StrCat("draining: ", record.reason, DrainProgress(state, node, now))};
    case Phase::kTerminating:
      break;
  }
  return {
      NodeCause::kTerminating,
      absl::StrCat(node.termination.failures > 0 ? "the provider has failed to terminate it: "
                                                 : "terminating: ",
                   record.reason, !node.released && IsPaused(state, node) ? kUntilResumed : "")};
}

// The kinds are declared in the order in which they outlast each other.
std::optional<OccupantKind> LongestLastingKind(const State& state, const Node& node) {
  const std::vector<Occupant>& occupants = node.occupancy.occupants;
  if (!occupants.empty()) return std::ranges::min_element(occupants, {}, &Occupant::kind)->kind;
  const bool has_only_objects = std::ranges::all_of(node.live, [&](size_t index) {
    const RayNode& raylet = state.snapshot.nodes[index];
    return HeldByWork(raylet).empty() && LoadOf(raylet) > 0;
  });
  return has_only_objects ? std::optional(OccupantKind::kObjects) : std::nullopt;
}

void AddOtherNames(const State& state, const Node& node, status::NodeStatus& listed) {
  for (const Host& host : node.instance.hosts) {
    for (const std::string& ip : {host.internal_ip, host.external_ip}) {
      if (!ip.empty() && ip != listed.ip) listed.other_ips.push_back(ip);
    }
  }
  for (const size_t raylet : node.live) {
    listed.ray_node_ids.push_back(absl::BytesToHexString(state.snapshot.nodes[raylet].node_id));
  }
}

std::optional<status::WorkStatus> WorkOf(const State& state, const Node& node,
                                         const Reason& reason) {
  if (state.IsIdle(node)) return std::nullopt;
  double load = 0;
  for (const size_t raylet : node.live) load += LoadOf(state.snapshot.nodes[raylet]);
  return status::WorkStatus{
      .load = ToMillionths(load / static_cast<double>(node.live.size())),
      .description = reason.cause == NodeCause::kBusy ? reason.text : DescribeWork(state, node),
      .kept_by_kind = LongestLastingKind(state, node)};
}

// The node types that a minimum allows to lose no running worker.
std::set<std::string> TypesAtMinimum(const State& state) {
  int64_t running = 0;
  std::map<std::string, int64_t> running_by_type;
  for (const auto& [id, node] : state.nodes) {
    if (node.is_head || node.record.phase != Phase::kRunning) continue;
    ++running;
    ++running_by_type[node.record.node_type];
  }
  std::set<std::string> types;
  for (const NodeType& type : state.policy.node_types) {
    if (running <= state.policy.min_workers || running_by_type[type.name] <= type.min_workers) {
      types.insert(type.name);
    }
  }
  return types;
}

}  // namespace

std::string BootStage(const State& state, const Node& node) {
  if (node.instance.queued) return DescribeWait(*node.instance.queued, state.wall_clock_offset);
  if (!node.instance.running) return "starting the machine";
  if (node.awaits_setup_slot) return "waiting for a setup slot on the head";
  return node.IsSettingUp() ? "setting up" : "waiting for Ray to join";
}

void AddNodes(const State& state, status::Status& status) {
  absl::flat_hash_map<absl::string_view, std::optional<KeepCause>> kept;
  for (const Kept& entry : state.plan.kept) {
    kept[state.fleet.replicas[entry.replica].instance_id] = entry.cause;
  }
  const std::set<std::string> at_minimum = TypesAtMinimum(state);
  status.nodes.reserve(state.nodes.size());
  for (const auto& [id, node] : state.nodes) {
    const InstanceRecord& record = node.record;
    Reason reason = ReasonOf(state, node, kept[id], status);
    if (reason.cause == NodeCause::kNotIdleLongEnough && at_minimum.contains(record.node_type)) {
      reason.text += ", and after that min_workers keeps it";
    }
    const std::optional<status::WorkStatus> work = WorkOf(state, node, reason);
    std::optional<RemovalCause> removal =
        node.passed_over && !record.cause ? node.passed_over->cause : record.cause;
    if (const auto due = removal ? std::nullopt : DueOf(state, node, status.updated_at)) {
      removal = due->cause;
      absl::StrAppend(&reason.text, "; due to be replaced: ", due->reason);
    } else if (removal == RemovalCause::kOperator && !record.cause &&
               reason.cause != NodeCause::kHeld) {
      absl::StrAppend(&reason.text, "; to be drained, but ", node.passed_over->obstacle);
    }
    if (node.instance.ends_at && !removal) {
      reason.text +=
          absl::FormatTime("; its time limit ends at %H:%M UTC on %b %d",
                           *node.instance.ends_at + state.wall_clock_offset, absl::UTCTimeZone());
    }
    const bool is_outdated = record.phase != Phase::kTerminating && IsOutdated(state, node);
    const RayNode* raylet = state.OnlyRaylet(node);
    const std::optional<Offering> machine = ParseFamilyOfferingId(record.launched_as.offering);
    status.nodes.push_back(
        {.instance_id = id,
         .node_type = ShownType(state.policy, record.Key()),
         .offering = record.launched_as.offering,
         .instance_type = machine ? machine->instance_type : "",
         .zone = machine ? machine->zone : "",
         .market = std::string(machine ? MarketName(machine->spot) : ""),
         .kind = node.is_head ? status::NodeKind::kHead : status::NodeKind::kWorker,
         .state = record.phase,
         .since = record.phase_since,
         .ip = std::string(node.instance.InternalIp()),
         .price_per_hour = record.launched_as.price_per_hour,
         .work = work,
         .cause = reason.cause,
         .reason = reason.text,
         .removal = removal,
         .drain_deadline = record.drain_deadline,
         .cordoned = raylet != nullptr && raylet->is_cordoned,
         .outdated = is_outdated,
         .spec = is_outdated ? record.launched_as.spec_hash : "",
         .image = is_outdated ? record.launched_as.image_hash : ""});
    AddOtherNames(state, node, status.nodes.back());
  }
}

}  // namespace autoscaler::daemon
