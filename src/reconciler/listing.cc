#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

bool IsOurs(const State& state, const Instance& instance) {
  return !instance.id.empty() && instance.Tag(tag::kClusterName) == state.settings.cluster_name &&
         (instance.IsHead() || instance.IsWorker());
}

// Whether a listing may be too early to know of the machine.
bool PredatesLaunch(const State& state, const Machine& machine, absl::Time asked_at) {
  return asked_at <= machine.record.created_at + state.settings.provider.listing_lag;
}

// Raylets of an earlier life can only be told apart once the ids of the hosts are known.
bool NamesNewHosts(const Machine& machine, const Instance& listed) {
  return machine.record.phase == Phase::kBooting &&
         listed.hosts.size() > machine.instance.hosts.size() && !listed.hosts.back().id.empty();
}

// By request id, the placeholders of launches that a listing no longer has.
using FilledOrders = std::multimap<std::string, const Machine*>;

FilledOrders FindFilledOrders(const State& state, const absl::flat_hash_set<std::string>& listed) {
  FilledOrders orders;
  for (const auto& [id, machine] : state.machines) {
    if (machine.instance.placeholder && machine.launched &&
        machine.record.phase == Phase::kBooting && !listed.contains(id)) {
      orders.emplace(machine.record.request_id, &machine);
    }
  }
  return orders;
}

// An instance that takes a placeholder's place goes on with that launch.
bool FillOrder(Machine& machine, FilledOrders& orders) {
  const auto order = orders.find(machine.record.request_id);
  if (order == orders.end()) return false;
  machine.record = order->second->record;
  machine.record.id = machine.instance.id;
  machine.launched = true;
  orders.erase(order);
  return true;
}

void NoticeListed(Round& round, Instance instance, absl::Time asked_at, FilledOrders& orders) {
  State& state = round.state;
  const auto launch = state.launches.find(std::string(instance.Tag(tag::kLaunchRequest)));
  const bool is_awaited = launch != state.launches.end();
  if (is_awaited) launch->second.seen.insert(instance.id);

  if (const auto known = state.machines.find(instance.id); known != state.machines.end()) {
    Machine& machine = known->second;
    // Stopped instances and fixed hosts come back under the same id, but with a new request.
    if (instance.Tag(tag::kLaunchRequest) == machine.record.request_id) {
      if (NamesNewHosts(machine, instance)) machine.former_raylets.reset();
      machine.SetInstance(std::move(instance));
      return;
    }
    if (!is_awaited && PredatesLaunch(state, machine, asked_at)) return;
    // A fixed host that an edit has taken from its type, though no limit need have changed.
    if (!machine.live.empty() && state.policy.FindType(instance.NodeTypeName()) == nullptr) {
      state.limits.tightened_at = round.now;
    }
  }
  Machine& machine =
      Track(round, std::move(instance), is_awaited ? &launch->second.record : nullptr);
  if (!is_awaited && !machine.is_head && !machine.instance.placeholder &&
      !FillOrder(machine, orders)) {
    round.Tell(
        NoticeKind::kAdopted, machine, "Adopted",
        state.settings.provider.read_only ? "it is only watched" : "it has this cluster's tag");
  }
}

void NoticeGone(Round& round, const Machine& machine) {
  const InstanceRecord& record = machine.record;
  round.state.unsaved_changes = true;
  if (record.phase == Phase::kTerminating || machine.instance.placeholder) return;
  if (record.phase == Phase::kDraining) {
    round.Tell(NoticeKind::kTerminate, machine, "Removed", record.reason);
  } else if (record.phase == Phase::kBooting && machine.launched) {
    constexpr char kReason[] = "it disappeared before Ray joined";
    round.Tell(NoticeKind::kBootFailed, machine, "Lost", kReason);
    BackOffType(round, record.node_type, absl::UnknownError(absl::StrCat(record.id, ": ", kReason)),
                record.created_at);
  } else {
    round.Tell(NoticeKind::kVanished, machine, "Lost", "the provider no longer lists it");
  }
}

}  // namespace

Machine& Track(Round& round, Instance instance, const LaunchRecord* launch) {
  State& state = round.state;
  InstanceRecord record{
      .id = instance.id,
      .node_type = launch ? launch->node_type : std::string(instance.NodeTypeName()),
      .request_id = std::string(instance.Tag(tag::kLaunchRequest)),
      .created_at = round.now,
      .phase_since = round.now,
      .launched_as = launch ? launch->launched_as : LaunchedAsInTags(instance)};
  state.unsaved_changes = true;
  Machine& machine = state.machines[instance.id];
  machine = {.record = std::move(record), .launched = launch != nullptr};
  machine.SetInstance(std::move(instance));
  MatchToType(state, machine);
  return machine;
}

void Apply(Round& round, ListingTaken event) {
  State& state = round.state;
  if (!UpdateView(round, state.listing_view, event.asked_at, event.instances.status(),
                  "the provider")) {
    return;
  }
  absl::flat_hash_set<std::string> listed;
  listed.reserve(event.instances->size());
  std::erase_if(*event.instances, [&](const Instance& each) { return !IsOurs(state, each); });
  for (const Instance& instance : *event.instances) listed.insert(instance.id);
  FilledOrders orders = FindFilledOrders(state, listed);
  for (Instance& instance : *event.instances) {
    NoticeListed(round, std::move(instance), event.asked_at, orders);
  }
  std::erase_if(state.machines, [&](const auto& entry) {
    const auto& [id, machine] = entry;
    if (listed.contains(id) || PredatesLaunch(state, machine, event.asked_at)) return false;
    NoticeGone(round, machine);
    return true;
  });
}

}  // namespace autoscaler::reconciler
