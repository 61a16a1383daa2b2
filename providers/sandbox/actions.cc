#include "providers/sandbox/actions.h"

#include <map>

#include "model/resource_kinds.h"
#include "model/status_macros.h"
#include "providers/sandbox/inspect.h"
#include "simulator/world/fields.h"
#include "support/json.h"

namespace autoscaler::sandbox {
namespace {

absl::StatusOr<const world::Vm*> NamedMachine(const World& world, const Value& arguments) {
  const std::string id = arguments["instance_id"].AsString();
  if (const world::Vm* machine = world.cloud.Find(id)) return machine;
  return absl::NotFoundError(absl::StrCat("the sandbox has no machine '", id, "'"));
}

absl::StatusOr<size_t> NamedJob(const World& world, const Value& arguments) {
  const int64_t job = arguments["job"].AsInt();
  if (job >= 1 && job <= std::ssize(world.ray.scheduler().jobs())) {
    return static_cast<size_t>(job - 1);
  }
  return absl::NotFoundError(absl::StrCat("the sandbox has no job ", job));
}

absl::StatusOr<Value> Terminate(World& world, const Value& arguments) {
  for (const std::string& id : arguments["instance_ids"].AsStrings()) {
    const world::Vm* machine = world.cloud.Find(id);
    if (machine == nullptr) continue;
    world.head_lost = world.head_lost || machine->instance.IsHead();
    world.cloud.Terminate(id);
    world.closed = world.cloud.machines().empty();
  }
  return Value::Map{{"closed", world.closed}};
}

absl::StatusOr<Value> SetTags(World& world, const Value& arguments) {
  RETURN_IF_ERROR(
      world.cloud.SetTags(arguments["instance_id"].AsString(), LabelsFromValue(arguments["tags"])));
  return Value();
}

absl::StatusOr<Value> StopRay(World& world, const Value& arguments) {
  ASSIGN_OR_RETURN(const world::Vm* machine, NamedMachine(world, arguments));
  world.cloud.StopRay(machine->instance.id);
  return Value();
}

absl::StatusOr<Value> Preempt(World& world, const Value& arguments) {
  ASSIGN_OR_RETURN(const world::Vm* machine, NamedMachine(world, arguments));
  ASSIGN_OR_RETURN(const auto notice, world::ReadSeconds(arguments, "notice"));
  if (machine->instance.IsHead()) return absl::InvalidArgumentError("that is the head");
  world.cloud.Preempt(machine->instance.id, notice.value_or(absl::ZeroDuration()));
  return Value();
}

absl::StatusOr<Value> SetMarket(World& world, const Value& arguments) {
  world::Market market{.never_joins = arguments["never_joins"].AsBool()};
  ASSIGN_OR_RETURN(market.capacity, world::ReadCount(arguments, "capacity", world::kMostMachines));
  const std::string type = arguments["node_type"].AsString();
  const std::string pattern = arguments["offering"].AsString();
  if (pattern.empty()) world.cloud.ResetMarkets(type);
  world.cloud.market(type, pattern) = market;
  return Value();
}

absl::StatusOr<Value> Submit(World& world, const Value& arguments) {
  ASSIGN_OR_RETURN(world::Work work, world::ReadWork(arguments));
  return Value::Map{{"job", world.ray.scheduler().Submit(std::move(work)) + 1}};
}

absl::StatusOr<Value> Cancel(World& world, const Value& arguments) {
  world::Scheduler& scheduler = world.ray.scheduler();
  if (arguments.Has("job")) {
    ASSIGN_OR_RETURN(const size_t job, NamedJob(world, arguments));
    scheduler.Cancel(job);
  } else {
    for (size_t job = 0; job < scheduler.jobs().size(); ++job) scheduler.Cancel(job);
  }
  return Value();
}

absl::StatusOr<Value> JobProgress(World& world, const Value& arguments) {
  ASSIGN_OR_RETURN(const size_t job, NamedJob(world, arguments));
  return world::ToValue(world.ray.scheduler().jobs()[job].progress);
}

// A raylet whose machine belongs to some other provider.
absl::StatusOr<Value> AddNode(World& world, const Value& arguments) {
  RayNode node{.instance_id = arguments["instance_id"].AsString(),
               .node_type = arguments["node_type"].AsString(),
               .ip = arguments["ip"].AsString(),
               .labels = LabelsFromValue(arguments["labels"])};
  ASSIGN_OR_RETURN(node.total, world::ReadResources(arguments["resources"]));
  if (arguments["head"].AsBool()) node.total.Set(kHeadResource, Amount::Units(1));
  world.ray.StartNode(std::move(node));
  return Value();
}

absl::StatusOr<Value> RemoveNode(World& world, const Value& arguments) {
  const std::string instance_id = arguments["instance_id"].AsString();
  std::vector<std::string> node_ids;
  for (const auto& [id, raylet] : world.ray.raylets()) {
    if (raylet.node().instance_id == instance_id) node_ids.push_back(id);
  }
  for (const std::string& id : node_ids) world.ray.StopNode(id);
  return Value();
}

absl::StatusOr<Value> Inspect(World& world, const Value& arguments) {
  return arguments["brief"].AsBool() ? Summarize(world) : DescribeWorld(world);
}

}  // namespace

absl::StatusOr<Value> Act(World& world, absl::string_view name, const Value& arguments) {
  const std::map<absl::string_view, absl::StatusOr<Value> (*)(World&, const Value&)> actions = {
      {"add-node", AddNode},       {"cancel", Cancel},       {"inspect", Inspect},
      {"market", SetMarket},       {"preempt", Preempt},     {"progress", JobProgress},
      {"remove-node", RemoveNode}, {"set-tags", SetTags},    {"stop-ray", StopRay},
      {"submit", Submit},          {"terminate", Terminate},
  };
  const auto action = actions.find(name);
  if (action == actions.end()) {
    return absl::UnimplementedError(absl::StrCat("the running sandbox has no action ", name));
  }
  return action->second(world, arguments);
}

}  // namespace autoscaler::sandbox
