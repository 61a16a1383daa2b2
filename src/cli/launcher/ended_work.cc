#include "cli/launcher/ended_work.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "autoscaler/instance.h"
#include "autoscaler/planner.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/launched_as.h"
#include "reconciler/settings.h"

namespace autoscaler::cli {
namespace {

std::map<std::string, std::string> RenamesSince(const Value& status, const Policy& policy) {
  TypeSpecs before;
  std::map<std::string, int64_t> maximums;
  for (const Value& type : status["node_types"].AsList()) {
    maximums[type["name"].AsString()] = type["max_workers"].AsInt();
    const Value& price = type["price_per_hour"];
    before[type["name"].AsString()] = {
        type["spec"].AsString(), price.IsNumber() ? std::optional(price.AsDouble()) : std::nullopt};
  }
  return FindRenames(before, maximums, policy);
}

// Which nodes go depends only on whether they are busy, and how much.
RayNode RayletLike(const Value& node) {
  const Value& work = node["work"];
  const bool is_busy = work.IsMap() || node["cause"] == "busy";
  return {.status = is_busy ? NodeStatus::kBusy : NodeStatus::kIdle,
          .total = {{"load", 1}},
          .available = {{"load", std::clamp(1 - work["load"].AsDouble(), 0.0, 1.0)}}};
}

}  // namespace

std::vector<std::string> StepsThatEndWork(const Value& status, const Policy& policy) {
  constexpr size_t kNodesNamed = 10;
  const std::map<std::string, std::string> renames = RenamesSince(status, policy);
  Snapshot snapshot;
  Fleet fleet;
  std::map<std::string, const Value*> busy;
  for (const Value& node : status["nodes"].AsList()) {
    const bool is_running = node["state"] == "running" && node["cause"] != "unhealthy";
    if (node["kind"] != tag::kWorker || !(is_running || node["state"] == "booting")) continue;
    Replica& replica = fleet.replicas.emplace_back(
        Replica{node["instance_id"].AsString(), node["node_type"].AsString(),
                is_running ? ReplicaState::kRunning : ReplicaState::kBooting});
    if (renames.contains(replica.node_type)) replica.node_type = renames.at(replica.node_type);
    if (!is_running) continue;
    replica.nodes = {snapshot.nodes.size()};
    snapshot.nodes.push_back(RayletLike(node));
    if (snapshot.nodes.back().status == NodeStatus::kBusy) busy[replica.instance_id] = &node;
  }

  std::vector<std::string> steps;
  for (const Removal& removal : MakePlan(policy, snapshot, fleet).terminate) {
    if (!IsEviction(removal.cause) || !busy.contains(removal.instance_id)) continue;
    const Value& node = *busy.at(removal.instance_id);
    steps.push_back(absl::StrCat(
        "drain ", removal.instance_id, " (", node["work"]["description"].AsString("busy"),
        "), which ends what still runs there after ",
        BriefDuration(reconciler::Timing().busy_drain_timeout), ": ", removal.reason));
  }
  if (const size_t all = steps.size(); all > kNodesNamed + 1) {
    steps.resize(kNodesNamed);
    steps.push_back(absl::StrCat("drain ", all - kNodesNamed, " more busy nodes in the same way"));
  }
  return steps;
}

}  // namespace autoscaler::cli
