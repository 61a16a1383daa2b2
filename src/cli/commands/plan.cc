#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/cluster/cluster.h"
#include "cli/cluster/type_lookup.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/launcher/daemon_status.h"
#include "cli/launcher/login.h"
#include "cli/launcher/site.h"
#include "cli/plan/plan_report.h"
#include "cli/plan/what_if.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "gcs/snapshot_file.h"
#include "model/detected_labels.h"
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

// The launches under way, the back-offs and what nodes have shown of their types, which only a
// running daemon knows of. False if there is none to ask.
bool AddDaemonsView(absl::string_view cluster_name, Policy& policy, Fleet& supposed) {
  const absl::StatusOr<Value> status = ReadDaemonStatus(cluster_name);
  if (!status.ok() || !(*status)["daemon"]["running"].AsBool()) return false;
  for (const Value& node : (*status)["nodes"].AsList()) {
    const Value& price = node["price_per_hour"];
    const bool is_booting = node["state"] == "booting" && node["kind"].AsString() != tag::kHead;
    supposed.replicas.push_back(
        {.instance_id = node["instance_id"].AsString(),
         .node_type = node["node_type"].AsString(),
         .state = is_booting ? ReplicaState::kBooting : ReplicaState::kRunning,
         .price_per_hour = price.IsNumber() ? std::optional(price.AsDouble()) : std::nullopt});
  }
  for (const Value& entry : (*status)["node_types"].AsList()) {
    const std::string name = entry["name"].AsString();
    const auto type = std::ranges::find(policy.node_types, name, &NodeType::name);
    if (type == policy.node_types.end()) continue;
    for (const auto& [resource, units] : entry["learned_resources"].AsMap()) {
      type->learned_resources.Set(resource,
                                  Amount::FromDouble(units.AsDouble()).value_or(Amount()));
    }
    for (const char* key : kDetectedTypeLabels) {
      if (entry["labels"].Has(key)) type->labels.emplace(key, entry["labels"][key].AsString());
    }
    if (!type->price_per_hour && entry["price_per_hour"].IsNumber()) {
      type->price_per_hour = entry["price_per_hour"].AsDouble();
    }
    for (int64_t i = 1; i <= entry["requested"].AsInt(); ++i) {
      supposed.replicas.push_back(
          {absl::StrCat("requested-", name, "-", i), name, ReplicaState::kBooting});
    }
    if (entry["back_off"].IsMap()) {
      supposed.unavailable_types.emplace(name, entry["back_off"]["reason"].AsString());
    }
  }
  return true;
}

// Adds the booting replicas that have not joined. The others get the type and the price that the
// daemon knows them by, which a raylet does not tell once its type has been renamed or repriced.
void AddSupposedReplicas(const std::vector<Replica>& supposed, Fleet& fleet) {
  if (supposed.empty()) return;
  absl::flat_hash_map<std::string, size_t> joined;
  for (size_t i = 0; i < fleet.replicas.size(); ++i) joined[fleet.replicas[i].instance_id] = i;
  for (const Replica& replica : supposed) {
    if (const auto found = joined.find(replica.instance_id); found != joined.end()) {
      fleet.replicas[found->second].node_type = replica.node_type;
      fleet.replicas[found->second].price_per_hour = replica.price_per_hour;
    } else if (replica.state == ReplicaState::kBooting) {
      fleet.replicas.push_back(replica);
    }
  }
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
    ASSIGN_OR_RETURN(const Cluster cluster, Cluster::Open(cluster_));
    Policy policy = cluster.config.policy;
    Fleet supposed;
    bool has_daemons_view = false;
    if (!address_) {
      if (!OpenSite(cluster)->IsHere()) return HandOverToHead(cluster);
      const absl::StatusOr<Instance> head = cluster.Head();
      if (absl::IsNotFound(head.status())) {
        return absl::NotFoundError(absl::StrCat(
            head.status().message(), "\nTo plan without a cluster, give --state or --demand."));
      }
      RETURN_IF_ERROR(head.status());
      address_ = gcs::AddressOf(*head, cluster.config.resolved);
      policy = LookUpTypes(cluster).policy;
      has_daemons_view = AddDaemonsView(cluster.config.cluster_name, policy, supposed);
    }
    ASSIGN_OR_RETURN(const auto client, gcs::Client::Create(*address_));
    ASSIGN_OR_RETURN(Snapshot snapshot, client->GetSnapshot(CallDeadline()));
    for (const std::string& problem : snapshot.problems) Tell("Malformed: " + problem);
    if (!has_daemons_view) LearnFromSnapshot(snapshot, policy);
    const OperatorRequest request =
        store::LoadRequest(ClusterPaths(cluster.config.cluster_name).Request())
            .value_or(OperatorRequest());
    if (request.IsInForce(absl::Now())) {
      std::set<std::string> failing_types;
      for (const auto& [name, reason] : supposed.unavailable_types) failing_types.insert(name);
      AddOperatorRequest(request.bundles, policy, failing_types, snapshot);
    }
    return Report(std::move(policy), std::move(snapshot), std::move(supposed));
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

  // `supposed` has what the snapshot does not show.
  absl::StatusOr<int> Report(Policy policy, Snapshot snapshot, Fleet supposed) const {
    RETURN_IF_ERROR(what_if_.AddDemand(snapshot.demand));
    RETURN_IF_ERROR(what_if_.AddToFleet(policy, supposed));
    if (save_state_) RETURN_IF_ERROR(gcs::WriteSnapshotFile(ExpandHome(*save_state_), snapshot));

    const absl::Time start = absl::Now();
    // A supposed head shows nothing of its type, and a live cluster has been learned from already.
    if (state_) LearnFromSnapshot(snapshot, policy);
    Fleet fleet = FleetFromSnapshot(policy, snapshot);
    AddSupposedReplicas(supposed.replicas, fleet);
    fleet.unavailable_types = std::move(supposed.unavailable_types);
    const Plan plan = MakePlan(policy, snapshot, fleet);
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
