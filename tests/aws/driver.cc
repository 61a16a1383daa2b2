// Makes single calls to the AWS provider, which no command does. It reads
// {"config": CLUSTER FILE, "calls": [{"method": ...}]}, makes all the calls at once and prints a
// list of their results.

#include <future>
#include <iostream>
#include <iterator>

#include "absl/time/clock.h"
#include "config/cluster_config.h"
#include "model/status_macros.h"
#include "providers/aws/aws_provider.h"
#include "providers/registry/registry.h"
#include "support/cluster_paths.h"
#include "support/json.h"
#include "support/launch_hash.h"

namespace autoscaler {
namespace {

Value StringsToValue(const std::vector<std::string>& strings) {
  return Value::List(strings.begin(), strings.end());
}

Value InstancesToValue(const std::vector<Instance>& instances) {
  Value::List list;
  list.reserve(instances.size());
  for (const Instance& instance : instances) {
    const std::optional<Interruption>& notice = instance.interruption;
    list.emplace_back(Value::Map{
        {"id", instance.id},
        {"interruption",
         notice ? Value(absl::FormatTime(notice->at, absl::UTCTimeZone()) + " " + notice->reason)
                : Value()},
        {"running", instance.running},
        {"ip", instance.InternalIp()},
        {"tags", ToValue(instance.tags)}});
  }
  return list;
}

Value ErrorToValue(const absl::Status& error) {
  if (error.ok()) return {};
  return Value::Map{{"kind", Name(KindOf(error))}, {"message", error.message()}};
}

absl::StatusOr<Value> CallLaunch(Provider& provider, const config::ClusterConfig& config,
                                 const Value& call, absl::Time deadline) {
  const NodeType& type = *config.policy.FindType(call["type"].AsString());
  const std::string id = call["request_id"].AsString();
  Tags tags = LaunchTags(config.cluster_name, call["kind"].AsString(), type.name, id);
  ASSIGN_OR_RETURN(tags[tag::kLaunchConfig], LaunchHash(type.node_config, config.resolved["auth"]));
  ASSIGN_OR_RETURN(const LaunchResult result,
                   provider.Launch({id, type, call["count"].AsInt(), tags}, deadline));
  return Value::Map{{"instances", InstancesToValue(result.instances)},
                    {"shortfall", ErrorToValue(result.shortfall)}};
}

absl::StatusOr<Value> CallProvider(Provider& provider, const config::ClusterConfig& config,
                                   const Value& call) {
  const absl::Time deadline = absl::Now() + absl::Seconds(call["timeout"].AsDouble(300));
  const std::string method = call["method"].AsString();
  if (method == "launch") return CallLaunch(provider, config, call, deadline);
  if (method == "list") {
    ASSIGN_OR_RETURN(const auto instances, provider.List(deadline));
    return InstancesToValue(instances);
  }
  if (method == "terminate") {
    RETURN_IF_ERROR(provider.Terminate(call["ids"].AsStrings(), deadline));
    return Value();
  }
  if (method == "describe") {
    ASSIGN_OR_RETURN(
        const TypeFacts facts,
        provider.DescribeType(*config.policy.FindType(call["type"].AsString()), deadline));
    return Value::Map{{"resources", ToValue(facts.resources)},
                      {"price", facts.price_per_hour},
                      {"warnings", StringsToValue(facts.warnings)}};
  }
  ASSIGN_OR_RETURN(const Preparation prepared,
                   provider.Prepare(config.resolved, call["dry_run"].AsBool(), deadline));
  return Value::Map{{"config", prepared.config}, {"creations", StringsToValue(prepared.creations)}};
}

absl::StatusOr<Value> Drive(const std::string& text) {
  ASSIGN_OR_RETURN(const Value input, ParseJson(text));
  Value tree = input["config"];
  // Resolving would fold the head's own profile into its node type.
  if (input["prepared"].AsBool()) tree.Erase("head_node");
  ASSIGN_OR_RETURN(config::ClusterConfig config, config::ResolveConfig(tree));
  if (input["prepared"].AsBool()) config.resolved = input["config"];
  ASSIGN_OR_RETURN(const auto provider,
                   aws::MakeProvider({.cluster_name = config.cluster_name,
                                      .config = config.resolved,
                                      .state_dir = ClusterPaths(config.cluster_name).dir(),
                                      .is_daemon = input["is_daemon"].AsBool()}));
  std::vector<std::future<absl::StatusOr<Value>>> calls;
  for (const Value& call : input["calls"].AsList()) {
    calls.push_back(
        std::async(std::launch::async, CallProvider, std::ref(*provider), std::cref(config), call));
  }
  Value results;
  for (auto& call : calls) {
    const absl::StatusOr<Value> result = call.get();
    results.Append(
        Value::Map{{"value", result.value_or(Value())}, {"error", ErrorToValue(result.status())}});
  }
  return results;
}

}  // namespace
}  // namespace autoscaler

int main() {
  autoscaler::registry::RegisterAll();
  using autoscaler::Value;
  const auto results = autoscaler::Drive({std::istreambuf_iterator<char>(std::cin), {}});
  const Value failure = Value::Map{{"error", autoscaler::ErrorToValue(results.status())}};
  std::cout << autoscaler::ToJson(results.value_or(Value::List{failure}));
}
