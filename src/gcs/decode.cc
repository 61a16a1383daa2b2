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
#include "support/wire_fields.h"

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

NodeStatus DecodeNodeStatus(uint64_t status) {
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
  absl::StatusOr<Snapshot> Decode(absl::string_view state) && {
    using Message = wire::ClusterResourceState;
    size_t nodes = 0;
    Read(state, [&](const WireField& field) {
      nodes += field.tag == BytesTag(Message::kNodeStatesFieldNumber) ? 1 : 0;
    });
    snapshot_.nodes.reserve(nodes);
    int requests = 0;
    int groups = 0;
    int bundles = 0;
    Read(state, [&](const WireField& field) {
      switch (field.tag) {
        case BytesTag(Message::kClusterSessionNameFieldNumber):
          snapshot_.session_name = std::string(field.bytes);
          break;
        case BytesTag(Message::kNodeStatesFieldNumber):
          snapshot_.nodes.push_back(DecodeNode(field.bytes));
          break;
        case BytesTag(Message::kPendingResourceRequestsFieldNumber):
          Keep(DecodeRequest(Parse<wire::ResourceRequestByCount>(field.bytes), requests),
               "pending_resource_requests", requests, snapshot_.demand.requests);
          ++requests;
          break;
        case BytesTag(Message::kPendingGangResourceRequestsFieldNumber):
          Keep(DecodeGroup(Parse<wire::GangResourceRequest>(field.bytes), groups),
               "pending_gang_resource_requests", groups, snapshot_.demand.groups);
          ++groups;
          break;
        case BytesTag(Message::kClusterResourceConstraintsFieldNumber): {
          const auto constraint = Parse<wire::ClusterResourceConstraint>(field.bytes);
          for (const auto& request : constraint.resource_requests()) {
            Keep(DecodeRequest(request, bundles), "cluster_resource_constraints.resource_requests",
                 bundles, snapshot_.demand.floor);
            ++bundles;
          }
          break;
        }
        default:
          break;
      }
    });
    if (is_malformed_) return absl::DataLossError("the state of the cluster is malformed");
    const auto is_empty = [](const Request& request) { return request.count == 0; };
    std::erase_if(snapshot_.demand.requests, is_empty);
    std::erase_if(snapshot_.demand.floor, is_empty);
    return std::move(snapshot_);
  }

 private:
  template <typename Visit>
  void Read(absl::string_view message, const Visit& visit) {
    if (!ForEachField(message, visit)) is_malformed_ = true;
  }

  WireMapEntry EntryOf(const WireField& field) {
    WireMapEntry entry;
    if (!entry.Read(field.bytes)) is_malformed_ = true;
    return entry;
  }

  template <typename Message>
  Message Parse(absl::string_view bytes) {
    Message message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) is_malformed_ = true;
    return message;
  }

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
  const ResourceName& Intern(absl::string_view text) {
    if (const auto known = names_.find(text); known != names_.end()) return known->second;
    const ResourceName name(text);
    return names_.emplace(name.text(), name).first->second;
  }

  // A malformed amount becomes zero. Returns the error of the first such resource by name.
  absl::Status DecodeAmounts(std::vector<WireMapEntry>& amounts, bool keep_zeros,
                             Resources& resources) {
    std::ranges::sort(amounts, {}, &WireMapEntry::key);
    absl::Status status;
    for (const WireMapEntry& entry : amounts) {
      const absl::StatusOr<Amount> amount = Amount::FromDouble(entry.number);
      if (!amount.ok()) status.Update(WithContext(amount.status(), entry.key));
      const Amount value = amount.value_or(Amount());
      if (keep_zeros || !value.IsZero()) resources.Set(Intern(entry.key), value);
    }
    amounts.clear();
    return status;
  }

  void DecodeNodeField(const WireField& field, RayNode& node) {
    using Message = wire::NodeState;
    switch (field.tag) {
      case BytesTag(Message::kNodeIdFieldNumber):
        node.node_id = std::string(field.bytes);
        break;
      case BytesTag(Message::kInstanceIdFieldNumber):
        node.instance_id = std::string(field.bytes);
        break;
      case BytesTag(Message::kRayNodeTypeNameFieldNumber):
        node.node_type = std::string(field.bytes);
        break;
      case BytesTag(Message::kNodeIpAddressFieldNumber):
        node.ip = std::string(field.bytes);
        break;
      case VarintTag(Message::kStatusFieldNumber):
        node.status = DecodeNodeStatus(field.varint);
        break;
      case VarintTag(Message::kIdleDurationMsFieldNumber):
        node.idle_for =
            absl::Milliseconds(std::max<int64_t>(static_cast<int64_t>(field.varint), 0));
        break;
      case BytesTag(Message::kNodeActivityFieldNumber):
        node.activity.emplace_back(field.bytes);
        break;
      case BytesTag(Message::kTotalResourcesFieldNumber):
        amounts_.push_back(EntryOf(field));
        break;
      case BytesTag(Message::kAvailableResourcesFieldNumber):
        available_.push_back(EntryOf(field));
        break;
      case BytesTag(Message::kLabelsFieldNumber): {
        const WireMapEntry label = EntryOf(field);
        node.labels.emplace(label.key, label.text);
        break;
      }
      case BytesTag(Message::kDynamicLabelsFieldNumber):
        if (absl::string_view id = EntryOf(field).key;
            absl::ConsumePrefix(&id, kGroupLabelPrefix)) {
          node.group_ids.emplace_back(id);
        }
        break;
      default:
        break;
    }
  }

  RayNode DecodeNode(absl::string_view message) {
    RayNode node;
    Read(message, [&](const WireField& field) { DecodeNodeField(field, node); });
    absl::Status status = WithContext(DecodeAmounts(amounts_, true, node.total), "total_resources");
    status.Update(
        WithContext(DecodeAmounts(available_, true, node.available), "available_resources"));
    if (!status.ok()) {
      snapshot_.problems.push_back(
          absl::StrCat("node_states[", snapshot_.nodes.size(), "].", status.message()));
      if (node.status == NodeStatus::kIdle) node.status = NodeStatus::kBusy;
      node.idle_for = absl::ZeroDuration();
    }
    std::ranges::sort(node.group_ids);
    return node;
  }

  absl::StatusOr<Shape> DecodeShape(const wire::ResourceRequest& message) {
    Shape shape;
    for (const auto& [name, units] : message.resources_bundle()) {
      amounts_.push_back({.key = name, .number = units});
    }
    RETURN_IF_ERROR(DecodeAmounts(amounts_, false, shape.resources));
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
  bool is_malformed_ = false;
  // The keys point into the names.
  absl::flat_hash_map<absl::string_view, ResourceName> names_;
  // Empty between entries, and kept for their room.
  std::vector<WireMapEntry> amounts_;
  std::vector<WireMapEntry> available_;
};

}  // namespace

absl::StatusOr<Snapshot> DecodeSnapshot(absl::string_view state) {
  return SnapshotDecoder().Decode(state);
}

Snapshot DecodeSnapshot(const wire::ClusterResourceState& state) {
  absl::StatusOr<Snapshot> snapshot = DecodeSnapshot(state.SerializeAsString());
  if (snapshot.ok()) return *std::move(snapshot);
  return {.problems = {std::string(snapshot.status().message())}};
}

}  // namespace autoscaler::gcs
