#include "daemon/ray/v1_protocol.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

// The first key of our status, to tell it from one that Ray wrote.
constexpr char kV1WriterKey[] = "written_by";

Value V1Load(const status::Status& status) {
  Value load = Value::Map{{"usage", Value::Map()},
                          {"resource_demand", Value::List()},
                          {"pg_demand", Value::List()},
                          {"request_demand", Value::List()},
                          {"node_types", Value::List()}};
  for (const auto& [name, usage] : status.usage)
    load.Edit("usage").Set(name, Value::List{usage.used, usage.total});
  for (const status::DemandStatus& entry : status.demand) {
    if (!entry.resources) continue;
    load.Edit(entry.kind == status::EntryKind::kFloor ? "request_demand" : "resource_demand")
        .Append(Value::List{ToValue(*entry.resources), entry.count});
  }
  return load;
}

Value V1Nodes(const status::Status& status) {
  Value nodes =
      Value::Map{{"active_nodes", Value::Map()},
                 {"idle_nodes", Value()},
                 {"pending_nodes", Value::List()},
                 {"pending_launches", Value::Map()},
                 {"failed_nodes", Value::List()},
                 {"node_availability_summary", Value::Map{{"node_availabilities", Value::Map()}}}};
  for (const status::TypeStatus& type : status.node_types) {
    if (type.running > 0) nodes.Edit("active_nodes").Set(type.name, type.running);
    if (type.requested > 0) nodes.Edit("pending_launches").Set(type.name, type.requested);
  }
  for (const status::NodeStatus& node : status.nodes) {
    if (node.state == Phase::kBooting) {
      nodes.Edit("pending_nodes").Append(Value::List{node.ip, node.node_type, node.reason});
    } else if (node.cause == status::NodeCause::kUnhealthy) {
      nodes.Edit("failed_nodes").Append(Value::List{node.ip, node.node_type});
    }
  }
  return nodes;
}

}  // namespace

std::string AsV1Status(const status::Status& status) {
  Value v1 =
      Value::Map{{kV1WriterKey, "autoscaler"},
                 {"time", absl::ToDoubleSeconds(ToWall(status.updated_at) - absl::UnixEpoch())}};
  v1.Set("load_metrics_report", V1Load(status));
  v1.Set("autoscaler_report", V1Nodes(status));
  return ToJson(v1);
}

bool IsOurV1Status(absl::string_view text) {
  return absl::StartsWith(text, absl::StrCat("{\"", kV1WriterKey, "\":"));
}

std::vector<Request> ParseV1Constraint(const std::string& text) {
  const Value bundles = ParseJson(text).value_or(Value());
  std::vector<Request> floor;
  for (const Value& bundle : bundles.AsList()) {
    Shape shape{ResourcesFromValue(bundle)};
    if (floor.empty() || floor.back().shape != shape) floor.push_back({.shape = std::move(shape)});
    ++floor.back().count;
  }
  return floor;
}

}  // namespace autoscaler::daemon
