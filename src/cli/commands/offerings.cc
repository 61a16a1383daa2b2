#include <algorithm>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/policy_in_force.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/site.h"
#include "launcher/type_facts.h"
#include "model/status_macros.h"
#include "status/offering_list.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class OfferingsCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(cluster_, {{"--node-type", &node_type_, "List only this type's"},
                                      CatalogArgument(catalog_),
                                      {"--json", &json_, "Print JSON"}});
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const config::ClusterConfig config, cluster_.Load());
    if (node_type_ && config.policy.FindType(*node_type_) == nullptr) {
      return absl::InvalidArgumentError(
          absl::StrCat(cluster_.path, " has no node type '", *node_type_, "'"));
    }
    ASSIGN_OR_RETURN(const catalog::Facts facts, launcher::LookUpTypesAndWarn(config, catalog_));
    std::vector<NodeType> types = catalog::PolicyInForce(config.policy, facts).node_types;
    std::erase_if(types,
                  [&](const NodeType& type) { return node_type_ && type.name != node_type_; });
    const status::Status status = catalog_ ? status::Status() : StatusIfRunning();
    const absl::Time now = SteadyNow();
    if (json_) {
      const Value report = Value::Map{{"daemon_running", status.daemon.running},
                                      {"offerings", status::OfferingListValue(types, status, now)}};
      std::cout << ToPrettyJson(report) << '\n';
    } else {
      std::cout << status::OfferingListText(types, status, now);
    }
    return std::ranges::any_of(types, catalog::AwaitsSize) ? 1 : 0;
  }

 private:
  // The list is also for a cluster that is not up, or not within reach.
  status::Status StatusIfRunning() const {
    const absl::StatusOr<launcher::Cluster> cluster = launcher::Cluster::Open(cluster_);
    if (!cluster.ok()) return {};
    absl::StatusOr<status::Status> status = launcher::OpenSite(*cluster)->ReadStatus();
    if (status.ok()) return status->daemon.running ? *std::move(status) : status::Status();
    if (!absl::IsNotFound(status.status())) {
      launcher::PrintNote(
          absl::StrCat("Nodes and backoffs are left out: ", status.status().message()));
    }
    return {};
  }

  launcher::ClusterFile cluster_;
  std::optional<std::string> node_type_;
  std::optional<std::string> catalog_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeOfferings() { return std::make_unique<OfferingsCommand>(); }

}  // namespace autoscaler::cli
