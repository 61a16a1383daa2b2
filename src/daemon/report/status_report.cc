#include "daemon/report/status_report.h"

#include "absl/strings/str_cat.h"
#include "catalog/family_offerings.h"
#include "daemon/report/demand_reasons.h"
#include "daemon/report/node_reasons.h"
#include "daemon/report/replacement_report.h"
#include "model/brief_duration.h"
#include "model/known_price.h"
#include "model/resource_kinds.h"
#include "model/schedule.h"
#include "reconciler/eligibility.h"
#include "support/millionths.h"

namespace autoscaler::daemon {

namespace {

using reconciler::State;
using status::TypeStatus;

bool ShowsHostsAsTypes(const Policy& policy) {
  if (policy.node_types.size() != 1) return false;
  return std::ranges::all_of(policy.node_types.front().offerings,
                             [](const Offering& offering) { return offering.limit == 1; });
}

std::optional<status::HeldEditStatus> HeldEditOf(const State& state, absl::Time now) {
  const std::optional<reconciler::HeldEdit> held = FindHeldEdit(state, now);
  if (!held) return std::nullopt;
  status::HeldEditStatus edit{held->until, held->busy.front()->reason};
  for (const Removal* removal : held->busy) edit.busy_nodes.push_back(removal->instance_id);
  return edit;
}

std::vector<status::ScheduleStatus> SchedulesOf(const State& state, absl::Time now) {
  std::vector<status::ScheduleStatus> schedules;
  const absl::Time wall_now = now + state.wall_clock_offset;
  for (const Schedule& schedule : state.policy.schedules) {
    if (schedule.name.empty()) continue;
    std::optional<absl::Time> change = NextChange(schedule, wall_now);
    if (change) *change -= state.wall_clock_offset;
    schedules.push_back(
        {schedule.name, IsOpen(schedule, wall_now), change, DescribeSchedule(schedule)});
  }
  return schedules;
}

void DescribeFamily(const State& state, const NodeType& type, TypeStatus& status) {
  status.launch_hold = catalog::WhyFamilyIsEmpty(type);
  status.offerings = std::ssize(type.offerings);
  for (const Offering& offering : type.offerings) {
    std::optional<double>& lowest = status.lowest_price_per_hour;
    if (offering.price_per_hour && (!lowest || offering.price_per_hour < lowest))
      lowest = offering.price_per_hour;
  }
  for (const Replica& replica : state.fleet.replicas) {
    if (replica.state != ReplicaState::kBooting || replica.node_type != type.name) continue;
    if (const Offering* offering = FindOffering(type, replica.offering)) {
      AddTo(status.pending_resources, offering->resources, type.hosts_per_replica);
    }
  }
}

std::map<std::string, status::BackoffStatus> QuotaBackoffsOf(const State& state, absl::Time now) {
  std::map<std::string, status::BackoffStatus> by_quota;
  for (const auto& [scope, backoff] : state.backoffs) {
    if (!scope.node_type.empty()) break;
    if (now < backoff.until) by_quota[scope.id] = {backoff.until, backoff.reason};
  }
  return by_quota;
}

std::vector<TypeStatus> TypesOf(const State& state, absl::Time now) {
  std::map<std::string, TypeStatus> types;
  const bool shows_hosts = ShowsHostsAsTypes(state.policy);
  for (const NodeType& type : state.policy.node_types) {
    types[type.name] = {.min_workers = type.min_workers,
                        .max_workers = type.max_workers,
                        .spare_workers = type.spare_workers,
                        .hosts_per_replica = type.hosts_per_replica,
                        .resources = type.HostResources(),
                        .learned_resources = type.learned_resources,
                        .labels = type.labels,
                        .price_per_hour = type.price_per_hour,
                        .spec = type.spec_hash};
    if (type.family) DescribeFamily(state, type, types[type.name]);
    for (size_t index = 0; shows_hosts && index < type.offerings.size(); ++index) {
      const OfferingRef host(type, &type.offerings[index]);
      types[type.name].resources = type.resources;
      types[host.id()] = {.max_workers = 1,
                          .resources = host.IsSeen() ? host.HostResources() : host.resources(),
                          .learned_resources = type.offerings[index].learned_resources,
                          .labels = host.labels(),
                          .price_per_hour = host.price_per_hour()};
    }
  }
  // These loops may add types: a node's type may have left the config, or never have been in it.
  for (const auto& [id, launch] : state.launches) {
    types[ShownType(state.policy, launch.record.Key())].requested += launch.Outstanding();
  }
  for (const auto& [id, node] : state.nodes) {
    TypeStatus& type = types[ShownType(state.policy, node.record.Key())];
    const Phase phase = node.record.phase;
    ++(phase == Phase::kBooting    ? type.booting
       : phase == Phase::kRunning  ? type.running
       : phase == Phase::kDraining ? type.draining
                                   : type.terminating);
    if (phase == Phase::kRunning && !node.live.empty() && state.IsIdle(node)) ++type.idle;
    if (phase == Phase::kTerminating || !IsOutdated(state, node)) continue;
    ++type.outdated;
    type.roll_out_hold = RollOutHold(state, node.record.Key(), now);
  }
  const auto show = [&](const OfferingKey& offering, status::BackoffStatus backoff) {
    if (now >= backoff.until || offering.node_type.empty()) return;
    TypeStatus& type = types[ShownType(state.policy, offering)];
    (shows_hosts || offering.id.empty() ? type.backoff.emplace()
                                        : type.offering_backoffs[offering.id]) = std::move(backoff);
  };
  for (const auto& [offering, avoided] : state.avoided) {
    show(offering, {avoided.until, avoided.reason + ", so it is only a last resort"});
  }
  for (const auto& [quota, backoff] : QuotaBackoffsOf(state, now)) {
    for (const NodeType& type : state.policy.node_types) {
      if (type.quota == quota && type.max_workers > 0) show({type.name}, backoff);
    }
  }
  for (const auto& [offering, backoff] : state.backoffs) {
    show(offering, {backoff.until, backoff.reason});
  }
  for (const auto& [name, target] : state.plan.launch) {
    const auto held = state.held_launches.find(name);
    if (held == state.held_launches.end() || !held->second.awaits_release) continue;
    if (target.unpaced > 0) types[name].launch_hold = held->second.reason;
  }
  std::vector<TypeStatus> in_order;
  for (auto& [name, type] : types) {
    type.name = name;
    if (const auto current = state.specs.find(name); current != state.specs.end()) {
      type.spec = current->second.spec_hash;
      type.image = current->second.image_hash;
    }
    in_order.push_back(std::move(type));
  }
  return in_order;
}

std::map<std::string, status::ResourceUsage> UsageOf(const Snapshot& snapshot) {
  std::map<std::string, status::ResourceUsage> usage;
  for (const RayNode& raylet : snapshot.nodes) {
    if (!raylet.IsAlive()) continue;
    for (const auto& [name, total] : raylet.total) {
      if (!IsTypeResource(name.text())) continue;
      status::ResourceUsage& sums = usage[name.text()];
      sums.used += (total - raylet.available.Get(name)).ToDouble();
      sums.total += total.ToDouble();
    }
  }
  return usage;
}

std::string DescribeSlowPlan(const State& state, absl::Time now) {
  const absl::Duration age = now - state.planning_since.value_or(now);
  if (age < absl::Seconds(2) || state.plan_is_overtaken) return "";
  return absl::StrCat("A plan for ", state.kinds_being_planned,
                      " kinds of pending work has been under way for ", BriefDuration(age),
                      ". New launches wait for it, and the demand shown is that of the last plan.");
}

std::vector<std::string> ConsolidationLimits(const State& state, const loop::LoopFacts& facts) {
  std::vector<std::string> limits;
  if (!state.survey_error.ok()) {
    limits.push_back(absl::StrCat("No work is named or moved: ", state.survey_error.message()));
  }
  if (!facts.cordon_error.empty() && !state.cordons.empty()) {
    limits.push_back("New work cannot be kept off nodes: " + facts.cordon_error);
  }
  const auto moves = [](const NodeType& type) {
    return type.consolidation == Consolidation::kMove;
  };
  if (state.charges_restarts && std::ranges::any_of(state.policy.node_types, moves)) {
    limits.emplace_back(
        "This Ray lacks free restarts on a draining node, which 2.54 has. Each move uses up one of "
        "the actor's max_restarts, so an actor with fewer than two left is not moved.");
  }
  return limits;
}

}  // namespace

const std::string& ShownType(const Policy& policy, const OfferingKey& offering) {
  return !offering.id.empty() && ShowsHostsAsTypes(policy) ? offering.id : offering.node_type;
}

status::Status MakeStatus(const State& state, const loop::LoopFacts& facts, absl::Time now) {
  const int64_t unpriced = state.UnpricedNodes();
  status::Status status{
      .cluster_name = state.settings.cluster_name,
      .provider = state.settings.provider.name,
      .read_only = state.settings.provider.read_only,
      .updated_at = now,
      .daemon = {.running = true,
                 .started_at = facts.started_at,
                 .round_ms = absl::ToDoubleMilliseconds(facts.round_time),
                 .poll_interval_ms = absl::ToDoubleMilliseconds(facts.poll_interval)},
      .gcs = {.session_name = state.ray_session,
              .connected = state.snapshot_view.asked_at && state.snapshot_view.error.ok()},
      .config_error = facts.config_error,
      .held_edit = HeldEditOf(state, now),
      .pause = state.pause,
      .schedules = SchedulesOf(state, now),
      .launch_hold = LaunchHold(state, now),
      .removal_hold = RemovalHold(state, now),
      .slow_plan = DescribeSlowPlan(state, now),
      .price_per_hour = KnownPrice(ToMillionths(state.PricePerHour()), unpriced),
      .unpriced_nodes = unpriced,
      .max_price_per_hour = state.policy.max_price_per_hour,
      .node_types = TypesOf(state, now),
      .quota_backoffs = QuotaBackoffsOf(state, now),
      .usage = UsageOf(state.snapshot),
      .failures = {state.failures.begin(), state.failures.end()},
      .replacements = ReplacementsOf(state),
      .consolidation_limits = ConsolidationLimits(state, facts)};
  for (Event& failure : status.failures) {
    failure.node_type = ShownType(state.policy, {failure.node_type, failure.offering});
  }
  if (const OperatorRequest& request = facts.standing_request.request(); request.IsInForce(now)) {
    status.request = {.expires_at = request.expires_at};
    for (const Request& entry : request.bundles) {
      status.request->bundles.push_back({entry.shape.resources, entry.count});
    }
  }
  AddDemand(state, facts.standing_request.covered(), status);
  AddNodes(state, status);
  return status;
}

}  // namespace autoscaler::daemon
