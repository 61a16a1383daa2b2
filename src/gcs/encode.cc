#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "gcs/codec.h"
#include "gcs/wire_names.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

void EncodeAmounts(const Resources& resources, WireAmounts& amounts) {
  for (const auto& [name, amount] : resources) amounts[name.text()] = amount.ToDouble();
}

void EncodeNode(const RayNode& node, wire::NodeState& message) {
  // In the order of NodeStatus.
  constexpr std::array kStatuses = {wire::RUNNING, wire::IDLE, wire::DRAINING, wire::DEAD};
  message.set_node_id(node.node_id);
  message.set_instance_id(node.instance_id);
  message.set_ray_node_type_name(node.node_type);
  message.set_node_ip_address(node.ip);
  message.set_status(kStatuses[static_cast<size_t>(node.status)]);
  if (!node.IsAlive()) return;
  message.set_idle_duration_ms(absl::ToInt64Milliseconds(node.idle_for));
  EncodeAmounts(node.total, *message.mutable_total_resources());
  EncodeAmounts(node.available, *message.mutable_available_resources());
  message.mutable_labels()->insert(node.labels.begin(), node.labels.end());
  for (const std::string& id : node.group_ids) {
    (*message.mutable_dynamic_labels())[absl::StrCat(kGroupLabelPrefix, id)] = "";
  }
  for (const std::string& activity : node.activity) message.add_node_activity(activity);
}

wire::ResourceRequest EncodeShape(const Shape& shape) {
  wire::ResourceRequest message;
  EncodeAmounts(shape.resources, *message.mutable_resources_bundle());
  for (const LabelSelector& selector : shape.selectors) {
    wire::LabelSelector& encoded = *message.add_label_selectors();
    for (const LabelConstraint& constraint : selector) {
      wire::LabelSelectorConstraint& part = *encoded.add_label_constraints();
      part.set_label_key(constraint.key);
      part.set_operator_(constraint.negated ? wire::LABEL_OPERATOR_NOT_IN
                                            : wire::LABEL_OPERATOR_IN);
      for (const std::string& value : constraint.values) part.add_label_values(value);
    }
  }
  return message;
}

void EncodeRequest(const Request& request, wire::ResourceRequestByCount& message) {
  *message.mutable_request() = EncodeShape(request.shape);
  message.set_count(request.count);
}

void EncodeLocality(const Group& group, wire::LocalityRequirement& message) {
  message.mutable_locality_constraint()->set_label_name(group.domain_label);
  message.mutable_locality_constraint()->set_placement_strategy(wire::STRICT_PACK);
  if (group.domains.empty()) return;
  const Shape pinned{.selectors = {{{group.domain_label, false, group.domains}}}};
  *message.mutable_label_selector() = EncodeShape(pinned).label_selectors(0);
}

wire::GangResourceRequest EncodeGroup(const Group& group) {
  wire::GangResourceRequest gang;
  gang.set_details(
      absl::StrCat(group.id, ":", kStrategyNames[static_cast<size_t>(group.strategy)], "|PENDING"));
  const std::string label = absl::StrCat(kGroupLabelPrefix, group.id);
  for (const std::vector<Request>& alternative : group.alternatives) {
    wire::BundleSelector& selector = *gang.add_bundle_selectors();
    if (!group.domain_label.empty())
      EncodeLocality(group, *selector.mutable_locality_requirement());
    for (const Request& entry : alternative) {
      wire::ResourceRequest bundle = EncodeShape(entry.shape);
      if (group.strategy == Strategy::kStrictSpread) {
        bundle.add_placement_constraints()->mutable_anti_affinity()->set_label_name(label);
      } else if (group.strategy == Strategy::kStrictPack) {
        bundle.add_placement_constraints()->mutable_affinity()->set_label_name(label);
      }
      for (int64_t i = 0; i < entry.count; ++i) *selector.add_resource_requests() = bundle;
    }
  }
  if (!group.alternatives.empty()) {
    *gang.mutable_requests() = gang.bundle_selectors(0).resource_requests();
  }
  return gang;
}

}  // namespace

wire::ClusterResourceConstraint EncodeResourceConstraint(const std::vector<Request>& floor) {
  wire::ClusterResourceConstraint constraint;
  for (const Request& request : floor) EncodeRequest(request, *constraint.add_resource_requests());
  return constraint;
}

wire::ClusterResourceState EncodeSnapshot(const Snapshot& snapshot) {
  wire::ClusterResourceState state;
  state.set_cluster_session_name(snapshot.session_name);
  for (const RayNode& node : snapshot.nodes) EncodeNode(node, *state.add_node_states());
  for (const Request& request : snapshot.demand.requests) {
    wire::ResourceRequestByCount& message = *state.add_pending_resource_requests();
    EncodeRequest(request, message);
    // Ray sends a plain task with one empty selector.
    if (request.shape.selectors.empty()) message.mutable_request()->add_label_selectors();
  }
  for (const Group& group : snapshot.demand.groups) {
    *state.add_pending_gang_resource_requests() = EncodeGroup(group);
  }
  if (!snapshot.demand.floor.empty()) {
    *state.add_cluster_resource_constraints() = EncodeResourceConstraint(snapshot.demand.floor);
  }
  return state;
}

wire::AutoscalingState EncodeReport(const Report& report) {
  wire::AutoscalingState state;
  for (const Report::Requested& requested : report.requested) {
    wire::PendingInstanceRequest& entry = *state.add_pending_instance_requests();
    entry.set_ray_node_type_name(requested.node_type);
    entry.set_count(static_cast<int32_t>(requested.count));
    entry.set_request_ts(absl::ToUnixSeconds(ToWall(requested.at)));
  }
  for (const Report::Booting& booting : report.booting) {
    wire::PendingInstance& entry = *state.add_pending_instances();
    entry.set_ray_node_type_name(booting.node_type);
    entry.set_instance_id(booting.instance_id);
    entry.set_ip_address(booting.ip);
    entry.set_details(booting.details);
  }
  for (const Report::Failed& failed : report.failed) {
    wire::FailedInstanceRequest& entry = *state.add_failed_instance_requests();
    entry.set_ray_node_type_name(failed.node_type);
    entry.set_count(static_cast<int32_t>(failed.count));
    // A command's output may hold bytes that are not UTF-8, for which the GCS refuses the report.
    entry.set_reason(absl::Utf8SafeCEscape(failed.reason));
    entry.set_start_ts(absl::ToUnixSeconds(ToWall(failed.at)));
    entry.set_failed_ts(absl::ToUnixSeconds(ToWall(failed.at)));
  }
  for (const Request& request : report.infeasible.requests) {
    *state.add_infeasible_resource_requests() = EncodeShape(request.shape);
  }
  for (const Group& group : report.infeasible.groups) {
    *state.add_infeasible_gang_resource_requests() = EncodeGroup(group);
  }
  for (const Request& request : report.infeasible.floor) {
    *state.add_infeasible_cluster_resource_constraints() = EncodeResourceConstraint({request});
  }
  return state;
}

wire::ClusterConfig EncodeClusterConfig(const NodeGroups& config) {
  wire::ClusterConfig message;
  message.mutable_min_resources()->insert(config.least.begin(), config.least.end());
  message.mutable_max_resources()->insert(config.most.begin(), config.most.end());
  const auto narrow = [](int64_t count) {
    return static_cast<int32_t>(std::min<int64_t>(count, std::numeric_limits<int32_t>::max()));
  };
  for (const NodeGroups::NodeGroup& group : config.groups) {
    wire::NodeGroupConfig& entry = *message.add_node_group_configs();
    entry.set_name(group.name);
    entry.mutable_resources()->insert(group.resources.begin(), group.resources.end());
    entry.set_min_count(narrow(group.min_count));
    entry.set_max_count(narrow(group.max_count));
  }
  return message;
}

}  // namespace autoscaler::gcs
