#include <iostream>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "gcs/address.h"
#include "launcher/cluster.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class GetHeadIpCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(arguments_,
                           {{"--json", &json_, "Print the head and its GCS address as JSON"}});
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::OpenAsRunning(arguments_));
    ASSIGN_OR_RETURN(const Instance head, cluster.Head());
    Value described = cluster.Describe(head);
    if (described["ip"].IsNull()) {
      return absl::UnavailableError(absl::StrCat("the head ", head.id, " has no address yet"));
    }
    described.Set("gcs_address", gcs::AddressOf(head, cluster.config.resolved));
    std::cout << (json_ ? ToPrettyJson(described) : described["ip"].AsString()) << '\n';
    return 0;
  }

 private:
  launcher::ClusterFile arguments_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeGetHeadIp() { return std::make_unique<GetHeadIpCommand>(); }

}  // namespace autoscaler::cli
