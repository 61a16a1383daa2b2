#include <algorithm>
#include <iostream>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "conformance/conformance.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

// Unpriced types rank last. Returns the head's type if no single machine can be a worker.
const NodeType& CheapestWorkerType(const Policy& policy) {
  const auto cheapest = std::ranges::min_element(policy.node_types, {}, [](const NodeType& type) {
    return std::tuple(type.max_workers == 0 || type.family, !type.price_per_hour,
                      type.price_per_hour);
  });
  return cheapest->max_workers > 0 && !cheapest->family ? *cheapest
                                                        : *policy.FindType(policy.head_node_type);
}

class CheckProviderCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(arguments_,
                           {
                               {"-y,--yes", &yes_, "Do not ask before launching machines"},
                               {"--node-type", &node_type_,
                                "The type of the workers (default: the cheapest worker type)"},
                               {"--json", &json_, "Print the report as JSON"},
                           });
  }

  absl::StatusOr<int> Run() override {
    // Under a name of its own, the check cannot disturb the cluster that the file describes.
    ASSIGN_OR_RETURN(const config::ClusterConfig described, arguments_.Load());
    arguments_.overrides.cluster_name = described.cluster_name + "-check";
    ASSIGN_OR_RETURN(const config::ClusterConfig config, arguments_.Load());
    ASSIGN_OR_RETURN(conformance::Subject subject, Describe(config));
    launcher::PrintNote(
        absl::StrCat("This launches machines, which may cost money, and then terminates them: 1 ",
                     subject.head_type->name, " and ", subject.workers, " ",
                     subject.worker_type.name, ", as the cluster ", config.cluster_name, "."));
    RETURN_IF_ERROR(launcher::Confirm("Go ahead?", yes_));

    const launcher::Interruption interruption;
    ASSIGN_OR_RETURN(const config::ClusterConfig prepared, Prepare());
    ASSIGN_OR_RETURN(subject, Describe(prepared));
    subject.stop = interruption.token();
    subject.on_result = [&](const conformance::RuleResult& result) {
      (json_ ? std::cerr : std::cout) << result.ToString() << '\n' << std::flush;
    };
    const conformance::Report report = conformance::Check(subject);
    if (json_) std::cout << ToPrettyJson(report.ToValue()) << '\n';
    if (report.ok()) return 0;
    return absl::FailedPreconditionError(
        absl::StrCat("the provider breaks ", absl::StrJoin(report.BrokenRules(), ", ")));
  }

 private:
  absl::StatusOr<config::ClusterConfig> Prepare() const {
    ASSIGN_OR_RETURN(launcher::Cluster cluster, launcher::Cluster::Open(arguments_));
    ASSIGN_OR_RETURN(const auto creations, cluster.Prepare(/*dry_run=*/false));
    for (const std::string& creation : creations)
      launcher::PrintNote("Created " + creation + ", which will stay.");
    return std::move(cluster.config);
  }

  absl::StatusOr<conformance::Subject> Describe(const config::ClusterConfig& config) const {
    const Policy& policy = config.policy;
    const NodeType* head = policy.FindType(policy.head_node_type);
    const NodeType* worker =
        node_type_ ? policy.FindType(*node_type_) : &CheapestWorkerType(policy);
    if (worker == nullptr) {
      return absl::InvalidArgumentError(
          absl::StrCat(arguments_.path, " has no node type '", *node_type_, "'"));
    }
    if (worker->family) {
      return absl::InvalidArgumentError(
          absl::StrCat(worker->name, " is a family; name a type that is one machine"));
    }
    return conformance::Subject{.cluster_name = config.cluster_name,
                                .open =
                                    [config](const std::string& name) {
                                      config::ClusterConfig renamed = config;
                                      renamed.cluster_name = name;
                                      if (name != config.cluster_name) renamed.state_folder.clear();
                                      renamed.resolved.Set("cluster_name", name);
                                      return launcher::OpenProvider(renamed);
                                    },
                                .head_type = *head,
                                .worker_type = *worker};
  }

  launcher::ClusterFile arguments_;
  bool yes_ = false;
  std::optional<std::string> node_type_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckProvider() { return std::make_unique<CheckProviderCommand>(); }

}  // namespace autoscaler::cli
