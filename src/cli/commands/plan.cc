#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/cluster/cluster.h"
#include "cli/cluster/type_lookup.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/launcher/daemon_status.h"
#include "cli/launcher/login.h"
#include "cli/launcher/site.h"
#include "cli/launcher/worker_setup.h"
#include "cli/plan/daemons_view.h"
#include "cli/plan/plan_report.h"
#include "cli/plan/what_if.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "gcs/snapshot_file.h"
#include "model/resource_kinds.h"
#include "model/status_macros.h"
#include "store/request_file.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

// A cluster that is a head and nothing else.
Snapshot HeadAlone(const Policy& policy) {
  const NodeType* type = policy.FindType(policy.head_node_type);
  if (type == nullptr) return {};
  RayNode head{.instance_id = "head", .node_type = type->name, .total = type->resources};
  head.total.Set(kHeadResource, Amount::Units(1));
  head.available = head.total;
  return {.nodes = {head}};
}

class PlanCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> own = {
        {"--state", &state_, "Plan for this ClusterResourceState, in Protobuf JSON"},
        {"--live", &live_,
         "Plan for the running cluster (the default without --state or a what-if flag)"},
        {"--address", &address_, "HOST:PORT of the GCS (default: the head's)"},
        {"--save-state", &save_state_, "Also write the snapshot to this file, for --state"},
        {"--json", &json_, "Print JSON"},
    };
    std::ranges::move(what_if_.Arguments(), std::back_inserter(own));
    return cluster_.With(std::move(own));
  }

  absl::StatusOr<int> Run() override {
    if (state_ && (live_ || address_)) {
      return absl::InvalidArgumentError("--state excludes --live and --address");
    }
    if (!state_ && (live_ || address_ || what_if_.Flags().empty())) return RunLive();
    ASSIGN_OR_RETURN(config::ClusterConfig config, cluster_.Load());
    absl::StatusOr<Snapshot> snapshot =
        state_ ? gcs::ReadSnapshotFile(ExpandHome(*state_)) : HeadAlone(config.policy);
    if (!snapshot.ok()) return absl::InvalidArgumentError(snapshot.status().message());
    return Report(std::move(config.policy), *std::move(snapshot), {});
  }

 private:
  absl::StatusOr<int> RunLive() {
    ASSIGN_OR_RETURN(Cluster cluster, Cluster::Open(cluster_));
    Policy policy = cluster.config.policy;
    Fleet supposed;
    Value status;
    if (!address_) {
      if (!OpenSite(cluster)->IsHere()) return HandOverToHead(cluster);
      const absl::StatusOr<Instance> head = cluster.Head();
      if (absl::IsNotFound(head.status())) {
        return absl::NotFoundError(absl::StrCat(
            head.status().message(), "\nTo plan without a cluster, give --state or --demand."));
      }
      RETURN_IF_ERROR(head.status());
      address_ = gcs::AddressOf(*head, cluster.config.resolved);
      status = ReadDaemonStatus(cluster.config.cluster_name).value_or(Value());
      if (!status["daemon"]["running"].AsBool()) status = {};
      if (!status.IsNull()) cluster.config = AsDaemonSees(std::move(cluster.config));
      policy = LookUpTypes(cluster).policy;
      AddDaemonsView(status, policy, supposed);
      if (status["held_edit"].IsMap())
        Tell("The daemon holds these removals back for now; `why` says until when.");
    }
    ASSIGN_OR_RETURN(const auto client, gcs::Client::Create(*address_));
    ASSIGN_OR_RETURN(Snapshot snapshot, client->GetSnapshot(CallDeadline()));
    for (const std::string& problem : snapshot.problems) Tell("Malformed: " + problem);
    if (status.IsNull()) LearnFromSnapshot(snapshot, policy);
    const OperatorRequest request =
        store::LoadRequest(ClusterPaths(cluster.config.cluster_name).Request())
            .value_or(OperatorRequest());
    if (request.IsInForce(absl::Now())) {
      std::set<std::string> failing_types;
      for (const auto& [name, reason] : supposed.unavailable_types) failing_types.insert(name);
      AddOperatorRequest(request.bundles, policy, failing_types, snapshot);
    }
    return Report(std::move(policy), std::move(snapshot), std::move(supposed), status);
  }

  absl::StatusOr<int> HandOverToHead(const Cluster& cluster) {
    std::vector<std::string> flags = what_if_.Flags();
    flags.emplace_back("--live");
    if (json_) flags.emplace_back("--json");
    if (save_state_) {
      flags.push_back("--save-state=" + *save_state_);
      Tell("The snapshot is written on the head; `autoscaler rsync-down` fetches it.");
    }
    return RunOnHead(cluster, "plan", flags);
  }

  // `supposed` and the daemon's `status` have what the snapshot does not show.
  absl::StatusOr<int> Report(Policy policy, Snapshot snapshot, Fleet supposed,
                             const Value& status = {}) const {
    RETURN_IF_ERROR(what_if_.AddDemand(snapshot.demand));
    RETURN_IF_ERROR(what_if_.AddToFleet(policy, supposed));
    if (save_state_) RETURN_IF_ERROR(gcs::WriteSnapshotFile(ExpandHome(*save_state_), snapshot));

    const absl::Time start = absl::Now();
    // A supposed head shows nothing of its type, and a live cluster has been learned from already.
    if (state_) LearnFromSnapshot(snapshot, policy);
    Fleet fleet = FleetFromSnapshot(policy, snapshot);
    AddSupposedReplicas(supposed.replicas, fleet);
    fleet.unavailable_types = std::move(supposed.unavailable_types);
    const std::vector<Unplaced> held_back = AdjustDemand(status, snapshot.demand);
    Plan plan = MakePlan(policy, snapshot, fleet);
    plan.unplaced.insert(plan.unplaced.end(), held_back.begin(), held_back.end());
    const PlanReport report{policy, snapshot, fleet, plan, absl::Now() - start};
    std::cout << (json_ ? ToPrettyJson(report.ToValue()) + "\n" : report.ToText());
    return 0;
  }

  ClusterArguments cluster_;
  std::optional<std::string> state_;
  bool live_ = false;
  std::optional<std::string> address_;
  std::optional<std::string> save_state_;
  WhatIf what_if_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace autoscaler::cli
