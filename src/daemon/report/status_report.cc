#include "daemon/report/status_report.h"

#include <unistd.h>

#include <map>

#include "daemon/report/demand_reasons.h"
#include "daemon/report/node_reasons.h"
#include "model/known_price.h"
#include "model/resource_kinds.h"
#include "reconciler/reconciler.h"
#include "store/request_file.h"
#include "support/json.h"
#include "support/millionths.h"

namespace autoscaler::daemon {
namespace {

using reconciler::Machine;
using reconciler::State;

constexpr int kStatusVersion = 1;

Value UnixSeconds(absl::Time time) { return static_cast<double>(absl::ToUnixMillis(time)) / 1000; }

Value TextOrNull(absl::string_view text) { return text.empty() ? Value() : Value(text); }

// Null unless it is busy.
Value WorkOf(const State& state, const Machine& machine) {
  if (state.IsIdle(machine)) return {};
  double load = 0;
  for (const size_t node : machine.live) load += LoadOf(state.snapshot.nodes[node]);
  return Value::Map{{"load", ToMillionths(load / static_cast<double>(machine.live.size()))},
                    {"description", DescribeWork(state, machine)}};
}

Value HeldEditStatus(const State& state, absl::Time now) {
  const std::optional<reconciler::HeldEdit> held = FindHeldEdit(state, now);
  if (!held) return {};
  Value::List busy;
  for (const Removal* removal : held->busy) busy.emplace_back(removal->instance_id);
  return Value::Map{{"until", UnixSeconds(held->until)},
                    {"reason", held->busy.front()->reason},
                    {"busy_nodes", std::move(busy)}};
}

Value NodeStatusOf(const State& state, const Machine& machine, Reason reason) {
  const InstanceRecord& record = machine.record;
  return Value::Map{{"instance_id", record.id},
                    {"node_type", record.node_type},
                    {"kind", machine.is_head ? tag::kHead : tag::kWorker},
                    {"state", Name(record.phase)},
                    {"since", UnixSeconds(record.phase_since)},
                    {"ip", TextOrNull(machine.instance.InternalIp())},
                    {"price_per_hour", record.launched_as.price_per_hour},
                    {"work", WorkOf(state, machine)},
                    {"cause", reason.cause},
                    {"reason", std::move(reason.text)}};
}

Value NodeTypeStatuses(const State& state, absl::Time now) {
  std::map<std::string, std::map<absl::string_view, int64_t>> counts;
  for (const auto& [id, launch] : state.launches) {
    counts[launch.record.node_type]["requested"] += launch.Outstanding();
  }
  for (const auto& [id, machine] : state.machines) {
    ++counts[machine.record.node_type][Name(machine.record.phase)];
    if (machine.record.phase == Phase::kRunning && !machine.live.empty() && state.IsIdle(machine)) {
      ++counts[machine.record.node_type]["idle"];
    }
  }
  Value::List types;
  // A machine's type may have left the config, or, under `readonly`, never have been in it.
  std::vector<NodeType> shown = state.policy.node_types;
  for (const auto& [name, phases] : counts) {
    if (state.policy.FindType(name) == nullptr) shown.push_back({.name = name});
  }
  for (const NodeType& type : shown) {
    Value entry = Value::Map{
        {"name", type.name},
        {"min_workers", type.min_workers},
        {"max_workers", type.max_workers},
        {"hosts_per_replica", type.hosts_per_replica},
        {"resources", ToValue(type.HostResources())},
        {"learned_resources", ToValue(type.learned_resources)},
        {"labels", ToValue(type.labels)},
        {"price_per_hour", type.price_per_hour},
        {"spec",
         TextOrNull(state.specs.contains(type.name) ? state.specs.at(type.name).spec_hash : "")},
        {"back_off", Value()}};
    for (const char* phase :
         {"requested", "booting", "running", "idle", "draining", "terminating"}) {
      entry.Set(phase, counts[type.name][phase]);
    }
    const auto back_off = state.back_offs.find(type.name);
    if (back_off != state.back_offs.end() && now < back_off->second.until) {
      entry.Set("back_off", Value::Map{{"until", UnixSeconds(back_off->second.until)},
                                       {"reason", back_off->second.reason}});
    }
    types.push_back(std::move(entry));
  }
  return types;
}

Value UsageStatus(const Snapshot& snapshot) {
  std::map<ResourceName, std::pair<double, double>> used_and_total;
  for (const RayNode& node : snapshot.nodes) {
    if (!node.IsAlive()) continue;
    for (const auto& [name, total] : node.total) {
      if (!IsTypeResource(name.text())) continue;
      auto& sums = used_and_total[name];
      sums.first += (total - node.available.Get(name)).ToDouble();
      sums.second += total.ToDouble();
    }
  }
  Value::Map usage;
  for (const auto& [name, sums] : used_and_total) {
    usage.emplace_back(name.text(), Value::Map{{"used", sums.first}, {"total", sums.second}});
  }
  return usage;
}

Value FailureStatuses(const State& state) {
  Value::List failures;
  for (const reconciler::Notice& failure : state.failures) failures.push_back(EventOf(failure));
  return failures;
}

}  // namespace

Value EventOf(const reconciler::Notice& notice) {
  return Value::Map{{"at", UnixSeconds(notice.at)},
                    {"event", Name(notice.kind)},
                    {"severity", IsTrouble(notice.kind) ? "warning" : "info"},
                    {"node_type", TextOrNull(notice.node_type)},
                    {"instance_id", TextOrNull(notice.instance_id)},
                    {"count", notice.count},
                    {"message", notice.message}};
}

Value MakeStatus(const State& state, const LoopFacts& facts, absl::Time now) {
  const int64_t unpriced = state.UnpricedMachines();
  Value status = Value::Map{
      {"version", kStatusVersion},
      {"cluster_name", state.settings.cluster_name},
      {"provider", state.settings.provider.name},
      {"updated_at", UnixSeconds(now)},
      {"daemon", Value::Map{{"running", true},
                            {"pid", getpid()},
                            {"started_at", UnixSeconds(facts.started_at)},
                            {"round_ms", absl::ToDoubleMilliseconds(facts.round_time)},
                            {"poll_interval_ms", absl::ToDoubleMilliseconds(facts.poll_interval)}}},
      {"gcs",
       Value::Map{{"address", TextOrNull(facts.gcs_address)},
                  {"session_name", TextOrNull(state.ray_session)},
                  {"connected", state.snapshot_view.asked_at && state.snapshot_view.error.ok()}}},
      {"config_error", TextOrNull(facts.config_error)},
      {"held_edit", HeldEditStatus(state, now)},
      {"launch_hold", TextOrNull(LaunchHold(state, now))},
      {"removal_hold", TextOrNull(RemovalHold(state, now))},
      {"price_per_hour", KnownPrice(ToMillionths(state.PricePerHour()), unpriced)},
      {"unpriced_nodes", unpriced},
      {"max_price_per_hour", state.policy.max_price_per_hour},
      {"spend", KnownPrice(ToMillionths(state.spend), unpriced)}};
  status.Set("node_types", NodeTypeStatuses(state, now));
  status.Set("usage", UsageStatus(state.snapshot));
  const OperatorRequest& request = facts.standing_request.request();
  status.Set("request", request.IsInForce(now) ? store::RequestToValue(request) : Value());
  status.Set("demand", DemandStatus(state, facts.standing_request.covered(), now));
  status.Set("unplaced", UnplacedStatus(state, now));
  status.Set("failures", FailureStatuses(state));
  Value::List nodes;
  const NodeReasons reasons(state, now);
  for (const auto& [id, machine] : state.machines) {
    nodes.push_back(NodeStatusOf(state, machine, reasons.Of(machine)));
  }
  status.Set("nodes", std::move(nodes));
  return status;
}

}  // namespace autoscaler::daemon
