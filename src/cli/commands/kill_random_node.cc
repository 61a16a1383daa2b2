#include <iostream>
#include <random>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class KillRandomNodeCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        arguments_, {
                        {"-y,--yes", &yes_, "Do not ask"},
                        {"--hard", &hard_, "Terminate the machine, rather than stop Ray on it"},
                        {"--json", &json_, "Print the worker as JSON"},
                    });
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::OpenAsRunning(arguments_));
    RETURN_IF_ERROR(cluster.CheckChangeable());
    ASSIGN_OR_RETURN(const Instance victim, ChooseVictim(cluster));
    const std::string ip = cluster.AddressOf(victim.hosts.front());
    RETURN_IF_ERROR(
        launcher::Confirm(absl::StrCat(hard_ ? "Terminate" : "Stop Ray on", " the worker ",
                                       victim.id, " at ", ip, ", whatever it is running?"),
                          yes_));
    if (hard_) {
      RETURN_IF_ERROR(cluster.provider->Terminate({victim.id}, launcher::CallDeadline()));
    } else {
      RETURN_IF_ERROR(launcher::OpenSite(cluster)->StopRay(victim));
    }
    std::cout << (json_ ? ToPrettyJson(cluster.Describe(victim)) : "Killed node with IP " + ip)
              << '\n';
    return 0;
  }

 private:
  static absl::StatusOr<Instance> ChooseVictim(const launcher::Cluster& cluster) {
    ASSIGN_OR_RETURN(std::vector<Instance> workers, cluster.Workers());
    const size_t starting = std::erase_if(
        workers, [](const Instance& worker) { return !worker.running || worker.hosts.empty(); });
    if (workers.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("the cluster ", cluster.config.cluster_name, " has no worker to kill",
                       starting > 0 ? absl::StrCat(" yet; still starting: ", starting) : ""));
    }
    std::random_device entropy;
    return workers[std::uniform_int_distribution<size_t>(0, workers.size() - 1)(entropy)];
  }

  launcher::ClusterFile arguments_;
  bool yes_ = false;
  bool hard_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeKillRandomNode() { return std::make_unique<KillRandomNodeCommand>(); }

}  // namespace autoscaler::cli
