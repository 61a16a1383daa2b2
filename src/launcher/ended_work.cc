#include "launcher/ended_work.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "autoscaler/instance.h"
#include "autoscaler/planner.h"
#include "catalog/renames.h"
#include "model/brief_duration.h"
#include "model/causes.h"
#include "model/family.h"
#include "model/launched_as.h"
#include "reconciler/settings.h"

namespace autoscaler::launcher {
namespace {

std::map<std::string, std::string> RenamesSince(const status::Status& status,
                                                const Policy& policy) {
  TypeSpecs before;
  std::map<std::string, int64_t> maximums;
  for (const status::TypeStatus& type : status.node_types) {
    maximums[type.name] = type.max_workers;
    before[type.name] = {type.spec, type.price_per_hour};
  }
  return catalog::FindRenames(before, maximums, policy);
}

// A stand-in raylet with only the node's load, which is all the planner needs to choose removals.
RayNode RayletLike(const status::NodeStatus& node) {
  const bool is_busy = node.work || node.cause == status::NodeCause::kBusy;
  return {.status = is_busy ? NodeStatus::kBusy : NodeStatus::kIdle,
          .total = {{"load", 1}},
          .available = {{"load", std::clamp(1 - (node.work ? node.work->load : 0), 0.0, 1.0)}}};
}

}  // namespace

std::vector<std::string> StepsThatEndWork(const status::Status& status, const Policy& policy) {
  constexpr size_t kNodesNamed = 10;
  const std::map<std::string, std::string> renames = RenamesSince(status, policy);
  Snapshot snapshot;
  Fleet fleet;
  std::map<std::string, const status::NodeStatus*> busy;
  for (const status::NodeStatus& node : status.nodes) {
    const bool is_running =
        node.state == Phase::kRunning && node.cause != status::NodeCause::kUnhealthy;
    if (node.kind != status::NodeKind::kWorker || !(is_running || node.state == Phase::kBooting)) {
      continue;
    }
    Replica& replica = fleet.replicas.emplace_back(Replica{
        .instance_id = node.instance_id,
        .node_type = renames.contains(node.node_type) ? renames.at(node.node_type) : node.node_type,
        .state = is_running ? ReplicaState::kRunning : ReplicaState::kBooting,
        .offering = node.offering});
    if (const auto host = catalog::FindFixedHost(policy, node.instance_id)) {
      replica.node_type = host->type().name;
      replica.offering = host->id();
    } else if (node.node_type == node.offering && policy.node_types.size() == 1) {
      // The status of a file without node types shows each host in place of its type.
      replica.node_type = policy.node_types.front().name;
    }
    if (!is_running) continue;
    replica.nodes = {snapshot.nodes.size()};
    snapshot.nodes.push_back(RayletLike(node));
    if (snapshot.nodes.back().status == NodeStatus::kBusy) busy[replica.instance_id] = &node;
  }

  std::vector<std::string> steps;
  for (const Removal& removal : MakePlan(policy, snapshot, fleet).terminate) {
    if (!RulesOf(removal.cause).waits_for_edit || !busy.contains(removal.instance_id)) continue;
    const status::NodeStatus& node = *busy.at(removal.instance_id);
    steps.push_back(absl::StrCat(
        "drain ", removal.instance_id, " (", node.work ? node.work->description : "busy",
        "), which ends what still runs there after ",
        BriefDuration(reconciler::Timing().busy_drain_timeout), ": ", removal.reason));
  }
  if (const size_t all = steps.size(); all > kNodesNamed + 1) {
    steps.resize(kNodesNamed);
    steps.push_back(absl::StrCat("drain ", all - kNodesNamed, " more busy nodes in the same way"));
  }
  return steps;
}

std::string StepThatRollsOut(const status::Status& status, const Policy& policy,
                             const Policy& with_facts) {
  if (policy.keeps_edited_workers) return "";
  const std::map<std::string, std::string> renames = RenamesSince(status, policy);
  std::map<std::string, int64_t> by_type;
  int64_t all = 0;
  int64_t busy = 0;
  for (const status::NodeStatus& node : status.nodes) {
    const auto before =
        std::ranges::find(status.node_types, node.node_type, &status::TypeStatus::name);
    const NodeType* type = policy.FindType(
        renames.contains(node.node_type) ? renames.at(node.node_type) : node.node_type);
    if (node.kind != status::NodeKind::kWorker || node.state != Phase::kRunning ||
        type == nullptr || before == status.node_types.end()) {
      continue;
    }
    const LaunchedAs launched_as{.spec_hash = node.outdated ? node.spec : before->spec,
                                 .image_hash = node.outdated ? node.image : before->image};
    const NodeType* listed = with_facts.FindType(type->name);
    if (!IsOutdated(launched_as, LaunchedAsOf({*type, nullptr})) &&
        !LeavesOut(listed ? *listed : *type, node.offering)) {
      continue;
    }
    ++by_type[type->name];
    ++all;
    busy += node.work ? 1 : 0;
  }
  if (all == 0) return "";
  return absl::StrCat(
      "replace ", all, " outdated worker", all == 1 ? "" : "s", " (",
      absl::StrJoin(by_type, ", ",
                    [](std::string* text, const auto& entry) {
                      absl::StrAppend(text, entry.second, " ", entry.first);
                    }),
      "), a few at a time",
      busy == 0 ? "" : absl::StrCat("; ", busy, " busy, which `consolidation` governs"));
}

}  // namespace autoscaler::launcher
