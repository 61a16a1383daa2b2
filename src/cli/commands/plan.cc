#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/missing_units.h"
#include "cli/shared_arguments.h"
#include "daemon/plan/one_look.h"
#include "daemon/plan/plan_report.h"
#include "daemon/plan/plan_request.h"
#include "daemon/plan/what_if.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "gcs/snapshot_file.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/last_good_config.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "launcher/type_facts.h"
#include "model/resource_kinds.h"
#include "model/schedule.h"
#include "model/status_macros.h"
#include "store/request_file.h"
#include "support/clock.h"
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
        CatalogArgument(catalog_),
    };
    std::ranges::move(WhatIfArguments(), std::back_inserter(own));
    return WithClusterFile(cluster_, std::move(own));
  }

  absl::StatusOr<int> Run() override {
    WarnOfMissingUnits("the supposed demand", what_if_.TypedShapes());
    if (state_ && (live_ || address_)) {
      return absl::InvalidArgumentError("--state excludes --live and --address");
    }
    if (!state_ && (live_ || address_ || WhatIfFlags().empty())) {
      if (!catalog_) return RunLive();
      return absl::InvalidArgumentError("--catalog needs --state, or --demand without --live");
    }
    ASSIGN_OR_RETURN(const config::ClusterConfig config, cluster_.Load());
    absl::StatusOr<Snapshot> snapshot =
        state_ ? gcs::ReadSnapshotFile(ExpandHome(*state_)) : Snapshot();
    if (!snapshot.ok()) return absl::InvalidArgumentError(snapshot.status().message());
    ASSIGN_OR_RETURN(const catalog::Facts facts, launcher::LookUpTypesAndWarn(config, catalog_));
    if (!state_) snapshot = HeadAlone(catalog::PolicyInForce(config.policy, facts));
    return Report(config.policy, facts, *std::move(snapshot),
                  /*is_real=*/state_.has_value());
  }

 private:
  std::vector<Argument> WhatIfArguments() {
    return {
        {"--demand", &what_if_.requests,
         "Suppose pending tasks or actors: '100 x {CPU: 1, GPU: 0.5}'"},
        {"--group", &what_if_.groups,
         "Suppose a placement group: 'STRICT_SPREAD {CPU: 1}; 4 x {GPU: 1}'"},
        {"--request-resources", &what_if_.floor, "Suppose a floor on capacity: '64 x {CPU: 1}'"},
        {"--booting", &what_if_.booting, "Suppose booting replicas: TYPE=COUNT"},
        {"--unavailable", &what_if_.unavailable, "Suppose that this node type cannot be launched"},
    };
  }

  // The what-if flags as given, to pass on to `plan` on the head.
  std::vector<std::string> WhatIfFlags() {
    std::vector<std::string> flags;
    for (const Argument& argument : WhatIfArguments()) {
      for (const std::string& value : *std::get<std::vector<std::string>*>(argument.target)) {
        flags.push_back(absl::StrCat(argument.names, "=", value));
      }
    }
    return flags;
  }

  absl::StatusOr<int> RunLive() {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::Open(cluster_));
    const bool knows_machines = !address_;
    if (knows_machines) {
      if (!launcher::OpenSite(cluster)->IsHere()) return HandOverToHead(cluster);
      if (absl::StatusOr<int> asked = AskDaemon(cluster.config);
          !absl::IsUnavailable(asked.status())) {
        return asked;
      }
      const absl::StatusOr<Instance> head = cluster.Head();
      if (absl::IsNotFound(head.status())) {
        return absl::NotFoundError(absl::StrCat(
            head.status().message(), "\nTo plan without a cluster, give --state or --demand."));
      }
      RETURN_IF_ERROR(head.status());
      address_ = gcs::AddressOf(*head, cluster.config.resolved);
    }
    ASSIGN_OR_RETURN(const catalog::Facts facts, launcher::LookUpTypesAndWarn(cluster.config, {}));
    ASSIGN_OR_RETURN(const auto client, gcs::Client::Create(*address_));
    ASSIGN_OR_RETURN(Snapshot snapshot, client->GetSnapshot(launcher::CallDeadline()));
    for (const std::string& problem : snapshot.problems) {
      launcher::PrintNote("Malformed: " + problem);
    }
    const auto request = store::LoadRequest(cluster.config.Paths().Request());
    if (request.ok() && request->IsInForce(SteadyNow())) {
      AddOperatorRequest(request->bundles, cluster.config.policy, {}, snapshot);
    }
    if (knows_machines) {
      auto found =
          daemon::FindReplacementsOnce(cluster.config, facts, *cluster.provider, *client, snapshot);
      if (!found.ok()) {
        launcher::PrintNote(absl::StrCat("Replacements are left out: ", found.status().message()));
      }
      if (found.ok()) replacements_ = *std::move(found);
    }
    return Report(cluster.config.policy, facts, std::move(snapshot), /*is_real=*/true);
  }

  absl::StatusOr<int> AskDaemon(const config::ClusterConfig& config) const {
    // If CONFIG is not the daemon's own file, send it along to see what it would do.
    const bool is_daemons_file =
        std::ranges::count(launcher::ClustersRunFrom(cluster_), config.cluster_name) > 0;
    ASSIGN_OR_RETURN(const daemon::PlanReply reply,
                     daemon::AskDaemonForPlan(
                         config.Paths(), {what_if_, is_daemons_file ? Value() : config.resolved,
                                          json_, save_state_.has_value()}));
    if (save_state_) RETURN_IF_ERROR(WriteFileAtomically(ExpandHome(*save_state_), reply.snapshot));
    if (!reply.note.empty()) launcher::PrintNote(reply.note);
    std::cout << reply.report;
    return 0;
  }

  absl::StatusOr<int> HandOverToHead(const launcher::Cluster& cluster) {
    std::vector<std::string> flags = WhatIfFlags();
    flags.emplace_back("--live");
    if (json_) flags.emplace_back("--json");
    if (save_state_) flags.push_back("--save-state=" + *save_state_);
    // Such a head has the same files as this machine.
    if (cluster.Shell() != nullptr) return launcher::RunOnHead(cluster, "plan", flags);
    launcher::PrintNote(
        "Planning with the file on the head; `up --dry-run` shows what an edit would change.");
    if (save_state_) {
      launcher::PrintNote(
          "The snapshot is written on the head; `autoscaler rsync-down` fetches it.");
    }
    return launcher::RunOnHead(cluster, "plan", flags);
  }

  // Plans without a daemon. Sizes are learned only from a real snapshot, not from HeadAlone's.
  absl::StatusOr<int> Report(const Policy& declared, const catalog::Facts& facts, Snapshot snapshot,
                             bool is_real) const {
    Fleet supposed;
    RETURN_IF_ERROR(what_if_.AddDemand(snapshot.demand));
    RETURN_IF_ERROR(what_if_.AddToFleet(declared, supposed));
    if (save_state_) RETURN_IF_ERROR(gcs::WriteSnapshotFile(ExpandHome(*save_state_), snapshot));

    const absl::Time start = SteadyNow();
    const Learned learned = is_real ? catalog::LearnedFromSnapshot(declared, snapshot) : Learned();
    Policy policy = catalog::PolicyInForce(declared, facts, learned);
    ApplySchedules(declared, WallNow(), {}, policy);
    Fleet fleet = FleetFromSnapshot(policy, snapshot);
    std::ranges::move(supposed.replicas, std::back_inserter(fleet.replicas));
    fleet.unavailable_types = std::move(supposed.unavailable_types);
    const Plan plan = MakePlan(policy, snapshot, fleet);
    const daemon::PlanReport report{policy,       snapshot, fleet, plan, SteadyNow() - start,
                                    replacements_};
    std::cout << (json_ ? ToPrettyJson(report.ToValue()) + "\n" : report.ToText());
    return 0;
  }

  launcher::ClusterFile cluster_;
  std::optional<std::string> state_;
  bool live_ = false;
  std::optional<std::string> address_;
  std::optional<std::string> save_state_;
  std::optional<std::string> catalog_;
  daemon::WhatIf what_if_;
  std::vector<status::ReplacementStatus> replacements_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace autoscaler::cli
