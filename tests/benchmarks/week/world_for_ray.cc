// world_for_ray CONFIG WORKLOAD: the world of `autoscaler simulate`, scaled by another program.
//
// It prints a question as a line of JSON, and reads the answer from a line of its input:
//
//   {"state": ClusterResourceState in base64, "booting": {INSTANCE_ID: NODE_TYPE}}
//   {"launch": {NODE_TYPE: COUNT}, "terminate": [INSTANCE_ID]}
//
// Its last line is what `simulate --json` would print.

#include <algorithm>
#include <array>
#include <iostream>
#include <span>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "config/cluster_config.h"
#include "config/yaml.h"
#include "gcs/codec.h"
#include "model/status_macros.h"
#include "providers/registry/registry.h"
#include "simulator/harness/report/report.h"
#include "simulator/harness/workload_run.h"
#include "support/json.h"

namespace autoscaler::harness {
namespace {

// Ray's AUTOSCALER_UPDATE_INTERVAL_S.
constexpr absl::Duration kTick = absl::Seconds(5);

class WorldForRay {
 public:
  WorldForRay(const Policy& policy, const Workload& workload)
      : policy_(policy),
        options_(OptionsFor(workload)),
        stage_(options_.cloud),
        run_(stage_, workload) {
    LaunchHead(stage_, policy, options_.hardware);
  }

  // Until the work has ended, and the idle workers have been terminated.
  absl::StatusOr<Outcome> Run() {
    // Ray's scheduler is too slow to be asked 120,000 times a week. It keeps no state, so it is not
    // asked where its last answer, which was to do nothing, must still hold.
    std::optional<Situation> left_alone;
    while (stage_.elapsed() < kLongestSimulation) {
      run_.RunUntil(stage_.elapsed() + kTick);
      if (const Situation now = Situate(); now != left_alone) {
        ASSIGN_OR_RETURN(const bool has_acted, AskAndAct());
        left_alone = has_acted ? std::nullopt : std::optional(now);
      }
      if (left_alone && stage_.elapsed() > run_.busy_until() && !AwaitsNodes()) break;
    }
    return run_.meter().Read();
  }

 private:
  // Equal only if the scheduler's input is the same in all that it acts on. While nothing waits and
  // no idle timeout has run out, what runs makes no difference.
  using Situation = std::array<int64_t, 5>;

  Situation Situate() const {
    const world::Progress& work = stage_.ray.scheduler().progress();
    const int64_t timed_out = std::ranges::count_if(stage_.ray.raylets(), [&](const auto& entry) {
      return IsIdleWorker(entry.second) && HasTimedOut(entry.second);
    });
    if (work.waiting == 0 && timed_out == 0) return {};
    return {work.waiting, work.running, work.finished, timed_out, std::ssize(stage_.ray.raylets())};
  }

  static bool IsIdleWorker(const world::Raylet& node) { return !node.IsBusy() && !node.is_head(); }

  bool HasTimedOut(const world::Raylet& node) const {
    return absl::Trunc(node.View(stage_.now()).idle_for, absl::Milliseconds(1)) >
           policy_.FindType(node.node().node_type)->idle_timeout;
  }

  // Whether a node is still to join, or to reach its idle timeout.
  bool AwaitsNodes() const {
    return stage_.cloud.machines().size() > stage_.ray.raylets().size() ||
           std::ranges::any_of(stage_.ray.raylets(), [&](const auto& entry) {
             return IsIdleWorker(entry.second) && !HasTimedOut(entry.second);
           });
  }

  Value Question() const {
    Value booting = Value::Map();
    for (const auto& [id, machine] : stage_.cloud.machines()) {
      if (machine.node_ids.empty() || machine.node_ids.front().empty()) {
        booting.Set(id, machine.instance.NodeTypeName());
      }
    }
    Snapshot snapshot = stage_.ray.Observe();
    std::erase_if(snapshot.nodes, [](const RayNode& node) { return !node.IsAlive(); });
    const std::string state = gcs::EncodeSnapshot(snapshot).SerializeAsString();
    return Value::Map{{"state", absl::Base64Escape(state)}, {"booting", std::move(booting)}};
  }

  // Launches and terminations take effect at once. Ray itself paces them over later ticks.
  absl::StatusOr<bool> AskAndAct() {
    std::cout << ToJson(Question()) << '\n' << std::flush;
    std::string line;
    std::getline(std::cin, line);
    ASSIGN_OR_RETURN(const Value answer, ParseJson(line));
    for (const std::string& id : answer["terminate"].AsStrings()) stage_.cloud.Terminate(id);
    for (const auto& [name, count] : answer["launch"].AsMap()) {
      const LaunchRequest request{
          .node_type = *policy_.FindType(name),
          .count = count.AsInt(),
          .tags = LaunchTags(kClusterName, tag::kWorker, name, absl::StrCat(++requests_))};
      RETURN_IF_ERROR(
          stage_.cloud.Launch(request.tags, options_.hardware(request.node_type), request.count)
              .status());
      run_.meter().CountLaunch(request, request.count);
    }
    return !answer["launch"].AsMap().empty() || !answer["terminate"].AsList().empty();
  }

  const Policy& policy_;
  const RigOptions options_;
  Stage stage_;
  WorkloadRun run_;
  int64_t requests_ = 0;
};

absl::StatusOr<Value> RunWorld(std::span<char*> arguments) {
  if (arguments.size() != 3) {
    return absl::InvalidArgumentError("usage: world_for_ray CONFIG WORKLOAD");
  }
  ASSIGN_OR_RETURN(const config::ClusterConfig config, config::LoadConfig(arguments[1]));
  ASSIGN_OR_RETURN(const Value file, config::ReadYamlFile(arguments[2], size_t{16} << 20));
  ASSIGN_OR_RETURN(const Workload workload, ReadWorkload(file, {config.policy}));
  if (!workload.faults.empty() || workload.until || !workload.node_types.empty()) {
    return absl::InvalidArgumentError(
        "the workload may have no faults, until_seconds or node_types");
  }
  for (const NodeType& type : config.policy.node_types) {
    RETURN_IF_ERROR(HardwareIn(workload, type).status());
  }
  ASSIGN_OR_RETURN(Outcome outcome, WorldForRay(config.policy, workload).Run());
  return ReportAsValue({.outcomes = {std::move(outcome)}});
}

}  // namespace
}  // namespace autoscaler::harness

int main(int argc, char** argv) {
  autoscaler::registry::RegisterAll();
  const auto report = autoscaler::harness::RunWorld({argv, static_cast<size_t>(argc)});
  if (!report.ok()) {
    std::cerr << report.status().message() << '\n';
    return 2;
  }
  std::cout << autoscaler::ToJson(*report) << '\n';
}
