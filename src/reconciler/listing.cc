#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

bool IsOurs(const State& state, const Instance& instance) {
  return !instance.id.empty() && instance.Tag(tag::kClusterName) == state.settings.cluster_name &&
         (instance.IsHead() || instance.IsWorker());
}

// Whether a listing may be too early to know of the machine.
bool PredatesLaunch(const State& state, const Node& node, absl::Time asked_at) {
  const absl::Time created_at = std::max(node.record.created_at, node.unlisted_at_restart);
  return asked_at <= created_at + state.settings.provider.listing_lag;
}

// Raylets of an earlier life can only be told apart once the ids of the hosts are known.
bool NamesNewHosts(const Node& node, const Instance& listed) {
  return node.record.phase == Phase::kBooting && listed.hosts.size() > node.instance.hosts.size() &&
         !listed.hosts.back().id.empty();
}

// By request id: the booting placeholder instances that are missing from the latest listing.
using VanishedPlaceholders = std::multimap<std::string, const Node*>;

VanishedPlaceholders FindVanishedPlaceholders(const State& state,
                                              const absl::flat_hash_set<std::string>& listed) {
  VanishedPlaceholders vanished;
  for (const auto& [id, node] : state.nodes) {
    if (node.instance.placeholder && node.launched && node.record.phase == Phase::kBooting &&
        !listed.contains(id)) {
      vanished.emplace(node.record.request_id, &node);
    }
  }
  return vanished;
}

// If the node replaces a placeholder of its launch, gives it that record and returns true.
bool ReplacePlaceholder(Node& node, VanishedPlaceholders& vanished) {
  const auto placeholder = vanished.find(node.record.request_id);
  if (placeholder == vanished.end()) return false;
  node.record = placeholder->second->record;
  node.record.id = node.instance.id;
  node.launched = true;
  vanished.erase(placeholder);
  return true;
}

// False if the node keeps what a later launch has said of it.
bool RecordListed(Round& round, Instance instance, absl::Time asked_at,
                  VanishedPlaceholders& vanished, Inventory& inventory) {
  const State& state = round.state;
  const auto launch = inventory.launches.find(std::string(instance.Tag(tag::kLaunchRequest)));
  const bool is_awaited = launch != inventory.launches.end();
  if (is_awaited) launch->second.seen.insert(instance.id);

  if (const auto known = inventory.nodes.find(instance.id); known != inventory.nodes.end()) {
    Node& node = known->second;
    // Stopped instances and fixed hosts come back under the same id, but with a new request.
    if (instance.Tag(tag::kLaunchRequest) == node.record.request_id) {
      if (NamesNewHosts(node, instance)) node.former_raylets.reset();
      node.SetInstance(std::move(instance));
      return true;
    }
    if (!is_awaited && PredatesLaunch(state, node, asked_at)) return false;
  }
  Node& node =
      Track(round, std::move(instance), is_awaited ? &launch->second.record : nullptr, inventory);
  if (!is_awaited && !node.is_head && !node.instance.placeholder &&
      !ReplacePlaceholder(node, vanished)) {
    round.Emit(
        EventKind::kAdopted, node, "Adopted",
        state.settings.provider.read_only ? "it is only watched" : "it has this cluster's tag");
  }
  return true;
}

void RecordGone(Round& round, const Node& node, Backoffs& backoffs) {
  const InstanceRecord& record = node.record;
  round.needs_save = true;
  if (record.phase == Phase::kTerminating || node.instance.placeholder) return;
  if (record.phase == Phase::kDraining) {
    round.Emit(EventKind::kTerminate, node, "Removed", record.reason);
  } else if (record.phase == Phase::kBooting && node.launched) {
    constexpr char kReason[] = "it disappeared before Ray joined";
    round.Emit(EventKind::kBootFailed, node, "Lost", kReason);
    StartBackoff(round, record.Key(), absl::UnknownError(absl::StrCat(record.id, ": ", kReason)),
                 record.created_at, backoffs);
  } else {
    round.Emit(EventKind::kVanished, node, "Lost", "the provider no longer lists it");
    NoteReclaim(round, node, backoffs);
  }
}

}  // namespace

Node& Track(Round& round, Instance instance, const LaunchRecord* launch, Inventory& inventory) {
  const State& state = round.state;
  InstanceRecord record{
      .id = instance.id,
      .node_type = launch ? launch->node_type : std::string(instance.NodeTypeName()),
      .request_id = std::string(instance.Tag(tag::kLaunchRequest)),
      .created_at = round.now,
      .phase_since = round.now,
      .launched_as = launch ? launch->launched_as : LaunchedAsInTags(instance)};
  round.needs_save = true;
  inventory.settled_listing = 0;
  Node& node = inventory.nodes[instance.id];
  node = {.record = std::move(record), .launched = launch != nullptr};
  node.SetInstance(std::move(instance));
  MatchToType(state, node);
  return node;
}

void Apply(Round& round, ListingTaken input, View& listing_view, Inventory& inventory,
           Backoffs& backoffs) {
  const State& state = round.state;
  // A slower call has been answered since this one was made.
  if (input.is_unchanged && input.version != state.last_listing) return;
  if (!UpdateView(round, listing_view, input.asked_at, input.instances.status(), "the provider")) {
    return;
  }
  if (input.is_unchanged) return;
  absl::flat_hash_set<std::string> listed;
  listed.reserve(input.instances->size());
  std::erase_if(*input.instances, [&](const Instance& each) { return !IsOurs(state, each); });
  for (const Instance& instance : *input.instances) listed.insert(instance.id);
  VanishedPlaceholders vanished = FindVanishedPlaceholders(state, listed);
  bool is_settled = true;
  for (Instance& instance : *input.instances) {
    is_settled &= RecordListed(round, std::move(instance), input.asked_at, vanished, inventory);
  }
  std::erase_if(inventory.nodes, [&](const auto& entry) {
    const auto& [id, node] = entry;
    if (listed.contains(id) || PredatesLaunch(state, node, input.asked_at)) return false;
    RecordGone(round, node, backoffs);
    return true;
  });
  is_settled &=
      inventory.nodes.size() == input.instances->size() && listed.size() == input.instances->size();
  inventory.last_listing = input.version;
  inventory.settled_listing = is_settled ? input.version : 0;
}

}  // namespace autoscaler::reconciler
