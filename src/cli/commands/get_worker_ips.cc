#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/cluster.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class GetWorkerIpsCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(arguments_, {{"--json", &json_, "Print the workers as JSON"}});
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::OpenAsRunning(arguments_));
    ASSIGN_OR_RETURN(const std::vector<Instance> workers, cluster.Workers());
    Value::List described;
    for (const Instance& worker : workers) described.push_back(cluster.Describe(worker));
    if (json_) {
      std::cout << ToPrettyJson(Value::Map{{"workers", described}}) << '\n';
      return 0;
    }
    for (const Value& worker : described) {
      for (const std::string& ip : worker["ips"].AsStrings()) std::cout << ip << '\n';
    }
    return 0;
  }

 private:
  launcher::ClusterFile arguments_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeGetWorkerIps() { return std::make_unique<GetWorkerIpsCommand>(); }

}  // namespace autoscaler::cli
