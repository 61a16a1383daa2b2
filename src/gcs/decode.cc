#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gcs/codec.h"
#include "gcs/wire_names.h"
#include "model/labels.h"
#include "model/status_macros.h"

namespace autoscaler::gcs {
namespace {

absl::StatusOr<LabelSelector> DecodeSelector(const wire::LabelSelector& message) {
  LabelSelector selector;
  for (const auto& constraint : message.label_constraints()) {
    const bool negated = constraint.operator_() == wire::LABEL_OPERATOR_NOT_IN;
    if (!negated && constraint.operator_() != wire::LABEL_OPERATOR_IN) {
      return absl::InvalidArgumentError(
          absl::StrCat("the operator for label ", constraint.label_key(),
                       " is neither LABEL_OPERATOR_IN nor LABEL_OPERATOR_NOT_IN"));
    }
    std::vector<std::string> values(constraint.label_values().begin(),
                                    constraint.label_values().end());
    std::ranges::sort(values);
    selector.push_back({constraint.label_key(), negated, std::move(values)});
  }
  std::ranges::sort(selector);
  return selector;
}

NodeStatus DecodeNodeStatus(wire::NodeStatus status) {
  switch (status) {
    case wire::IDLE:
      return NodeStatus::kIdle;
    case wire::DRAINING:
      return NodeStatus::kDraining;
    case wire::DEAD:
      return NodeStatus::kDead;
    default:
      return NodeStatus::kBusy;
  }
}

// Reads a placement group's id and strategy from `details`. Placement constraints on the bundles
// override both, since those are what Ray obeys.
void DecodeGroupIdentity(const wire::GangResourceRequest& gang, const WireBundles& bundles,
                         Group& group) {
  const std::pair<absl::string_view, absl::string_view> details =
      absl::StrSplit(gang.details(), absl::ByAnyChar(":|"));
  group.id = std::string(details.first);
  const auto* const named = std::ranges::find(kStrategyNames, details.second);
  if (named != kStrategyNames.end()) {
    group.strategy = static_cast<Strategy>(named - kStrategyNames.begin());
  }
  if (bundles.empty()) return;
  for (const auto& constraint : bundles[0].placement_constraints()) {
    const bool apart = constraint.has_anti_affinity();
    if (!apart && !constraint.has_affinity()) continue;
    group.strategy = apart ? Strategy::kStrictSpread : Strategy::kStrictPack;
    group.id = std::string(absl::StripPrefix(
        apart ? constraint.anti_affinity().label_name() : constraint.affinity().label_name(),
        kGroupLabelPrefix));
  }
}

// Applies to the group's last alternative. Only STRICT_PACK binds Ray to a domain.
absl::Status DecodeLocality(const wire::LocalityRequirement& locality, Group& group) {
  if (locality.locality_constraint().placement_strategy() == wire::STRICT_PACK) {
    group.domain_label = locality.locality_constraint().label_name();
  }
  ASSIGN_OR_RETURN(const LabelSelector pool, DecodeSelector(locality.label_selector()));
  for (const LabelConstraint& constraint : pool) {
    if (constraint.key == group.domain_label && !constraint.negated) {
      group.domains = constraint.values;
      continue;
    }
    for (Request& bundle : group.alternatives.back()) Restrict(bundle.shape, constraint);
  }
  return absl::OkStatus();
}

class SnapshotDecoder {
 public:
  Snapshot Decode(const wire::ClusterResourceState& state) && {
    snapshot_.session_name = state.cluster_session_name();
    snapshot_.nodes.reserve(state.node_states_size());
    for (const auto& node : state.node_states()) snapshot_.nodes.push_back(DecodeNode(node));
    int index = 0;
    for (const auto& request : state.pending_resource_requests()) {
      Keep(DecodeRequest(request, index), "pending_resource_requests", index,
           snapshot_.demand.requests);
      ++index;
    }
    index = 0;
    for (const auto& gang : state.pending_gang_resource_requests()) {
      Keep(DecodeGroup(gang, index), "pending_gang_resource_requests", index,
           snapshot_.demand.groups);
      ++index;
    }
    index = 0;
    for (const auto& constraint : state.cluster_resource_constraints()) {
      for (const auto& request : constraint.resource_requests()) {
        Keep(DecodeRequest(request, index), "cluster_resource_constraints.resource_requests", index,
             snapshot_.demand.floor);
        ++index;
      }
    }
    const auto is_empty = [](const Request& request) { return request.count == 0; };
    std::erase_if(snapshot_.demand.requests, is_empty);
    std::erase_if(snapshot_.demand.floor, is_empty);
    return std::move(snapshot_);
  }

 private:
  template <typename T>
  void Keep(absl::StatusOr<T> entry, absl::string_view field, int index, std::vector<T>& list) {
    if (entry.ok()) {
      list.push_back(*std::move(entry));
    } else {
      snapshot_.problems.push_back(
          absl::StrCat(field, "[", index, "]: ", entry.status().message()));
    }
  }

  // Caches resource names, so that each node does not take the lock of the process-wide name table.
  const ResourceName& Intern(const std::string& text) {
    return names_.try_emplace(text, text).first->second;
  }

  // A malformed amount becomes zero. Returns the error of the first such resource by name.
  absl::Status DecodeAmounts(const WireAmounts& amounts, bool keep_zeros, Resources& resources) {
    sorted_.clear();
    for (const auto& [name, units] : amounts) sorted_.emplace_back(&name, units);
    std::ranges::sort(sorted_, [](const auto& a, const auto& b) { return *a.first < *b.first; });
    absl::Status status;
    for (const auto& [name, units] : sorted_) {
      const absl::StatusOr<Amount> amount = Amount::FromDouble(units);
      if (!amount.ok()) status.Update(WithContext(amount.status(), *name));
      const Amount value = amount.value_or(Amount());
      if (keep_zeros || !value.IsZero()) resources.Set(Intern(*name), value);
    }
    return status;
  }

  RayNode DecodeNode(const wire::NodeState& message) {
    RayNode node{
        .node_id = message.node_id(),
        .instance_id = message.instance_id(),
        .node_type = message.ray_node_type_name(),
        .ip = message.node_ip_address(),
        .status = DecodeNodeStatus(message.status()),
        .idle_for = absl::Milliseconds(std::max<int64_t>(message.idle_duration_ms(), 0)),
        .activity = {message.node_activity().begin(), message.node_activity().end()},
    };
    absl::Status status =
        WithContext(DecodeAmounts(message.total_resources(), true, node.total), "total_resources");
    status.Update(WithContext(DecodeAmounts(message.available_resources(), true, node.available),
                              "available_resources"));
    if (!status.ok()) {
      snapshot_.problems.push_back(
          absl::StrCat("node_states[", snapshot_.nodes.size(), "].", status.message()));
      if (node.status == NodeStatus::kIdle) node.status = NodeStatus::kBusy;
      node.idle_for = absl::ZeroDuration();
    }
    for (const auto& [key, value] : message.labels()) node.labels.emplace(key, value);
    for (const auto& label : message.dynamic_labels()) {
      absl::string_view id = label.first;
      if (absl::ConsumePrefix(&id, kGroupLabelPrefix)) node.group_ids.emplace_back(id);
    }
    std::ranges::sort(node.group_ids);
    return node;
  }

  absl::StatusOr<Shape> DecodeShape(const wire::ResourceRequest& message) {
    Shape shape;
    RETURN_IF_ERROR(DecodeAmounts(message.resources_bundle(), false, shape.resources));
    for (const auto& selector : message.label_selectors()) {
      ASSIGN_OR_RETURN(shape.selectors.emplace_back(), DecodeSelector(selector));
    }
    if (!shape.selectors.empty() && shape.selectors.front().empty()) shape.selectors.clear();
    return shape;
  }

  absl::StatusOr<Request> DecodeRequest(const wire::ResourceRequestByCount& message, int index) {
    if (message.count() < 0 || message.count() > kMaxRequestCount) {
      return absl::InvalidArgumentError(
          absl::StrCat("count: ", message.count(), " is not between 0 and ", kMaxRequestCount));
    }
    ASSIGN_OR_RETURN(Shape shape, DecodeShape(message.request()));
    return Request{std::move(shape), message.count(), index};
  }

  // Equal bundles become one entry, with the index of the first.
  absl::Status AddAlternative(const WireBundles& bundles, Group& group) {
    if (bundles.empty()) return absl::OkStatus();
    std::vector<Request>& entries = group.alternatives.emplace_back();
    std::map<Shape, size_t> entry_of;
    for (int index = 0; index < bundles.size(); ++index) {
      absl::StatusOr<Shape> shape = DecodeShape(bundles[index]);
      if (!shape.ok()) return WithContext(shape.status(), absl::StrCat("bundle ", index));
      const auto [entry, added] = entry_of.try_emplace(*shape, entries.size());
      if (added) entries.push_back({*std::move(shape), 0, index});
      ++entries[entry->second].count;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Group> DecodeGroup(const wire::GangResourceRequest& gang, int index) {
    Group group{.index = index};
    for (const auto& selector : gang.bundle_selectors()) {
      if (selector.resource_requests().empty()) continue;
      RETURN_IF_ERROR(AddAlternative(selector.resource_requests(), group));
      RETURN_IF_ERROR(DecodeLocality(selector.locality_requirement(), group));
    }
    const bool has_selectors = !group.alternatives.empty();
    if (!has_selectors) RETURN_IF_ERROR(AddAlternative(gang.requests(), group));
    DecodeGroupIdentity(
        gang, has_selectors ? gang.bundle_selectors(0).resource_requests() : gang.requests(),
        group);
    return group;
  }

  Snapshot snapshot_;
  // The keys point into the message.
  absl::flat_hash_map<absl::string_view, ResourceName> names_;
  std::vector<std::pair<const std::string*, double>> sorted_;
};

}  // namespace

Snapshot DecodeSnapshot(const wire::ClusterResourceState& state) {
  return SnapshotDecoder().Decode(state);
}

}  // namespace autoscaler::gcs
