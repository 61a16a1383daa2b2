#include "providers/sandbox/inspect.h"

#include <google/protobuf/util/json_util.h>

#include <array>

#include "support/json.h"

namespace autoscaler::sandbox {
namespace {

Value DescribeMachine(const world::Vm& machine) {
  const Instance& instance = machine.instance;
  return Value::Map{{"id", instance.id},           {"node_type", instance.NodeTypeName()},
                    {"head", instance.IsHead()},   {"running", instance.running},
                    {"ip", instance.InternalIp()}, {"tags", ToValue(instance.tags)}};
}

Value DescribeNode(const RayNode& node) {
  constexpr std::array kStatusNames = {"RUNNING", "IDLE", "DRAINING", "DEAD"};
  return Value::Map{{"instance_id", node.instance_id},
                    {"node_type", node.node_type},
                    {"status", kStatusNames[static_cast<size_t>(node.status)]},
                    {"total", ToValue(node.total)},
                    {"available", ToValue(node.available)},
                    {"labels", ToValue(node.labels)}};
}

Value DescribeReport(const ::ray::rpc::autoscaler::AutoscalingState& report) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(report, &json, options).ok()) return {};
  return ParseJson(json).value_or(Value());
}

}  // namespace

Value Summarize(const World& world) {
  std::map<absl::string_view, int64_t> by_type;
  int64_t workers = 0;
  for (const auto& [id, machine] : world.cloud.machines()) {
    if (machine.instance.IsHead()) continue;
    ++workers;
    ++by_type[machine.instance.NodeTypeName()];
  }
  return Value::Map{{"address", world.Address()},
                    {"workers", workers},
                    {"workers_by_type", Value::Map(by_type.begin(), by_type.end())},
                    {"machines_launched", world.cloud.machines_created()},
                    {"live_nodes", world.ray.raylets().size()},
                    {"work", world::ToValue(world.ray.scheduler().progress())}};
}

Value DescribeWorld(const World& world) {
  Value::List machines;
  for (const auto& [id, machine] : world.cloud.machines()) {
    machines.push_back(DescribeMachine(machine));
  }
  Value::List nodes;
  for (const RayNode& node : world.ray.Observe().nodes) nodes.push_back(DescribeNode(node));
  Value::List jobs;
  for (const world::Job& job : world.ray.scheduler().jobs()) {
    jobs.push_back(world::ToValue(job.progress));
    jobs.back().Set("job", jobs.size());
  }
  Value description = Summarize(world);
  description.Set("machines", std::move(machines));
  description.Set("nodes", std::move(nodes));
  description.Set("jobs", std::move(jobs));
  description.Set("report", DescribeReport(world.gcs.report));
  return description;
}

}  // namespace autoscaler::sandbox
