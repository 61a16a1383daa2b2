#include <iostream>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/head_records.h"
#include "launcher/state_folder.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class ExportLedgerCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override { return WithClusterFile(file_, {}); }

  absl::StatusOr<int> Run() override {
    // The name finds the folder even if the file is broken.
    if (!file_.overrides.cluster_name)
      return absl::InvalidArgumentError("--cluster-name is needed");
    ASSIGN_OR_RETURN(const ClusterPaths paths,
                     launcher::FindStateFolderOfName(file_, *file_.overrides.cluster_name));
    std::cout << launcher::ExportLedger(launcher::ReadLedger(paths)) << '\n';
    return 0;
  }

 private:
  launcher::ClusterFile file_;
};

}  // namespace

std::unique_ptr<Command> MakeExportLedger() { return std::make_unique<ExportLedgerCommand>(); }

}  // namespace autoscaler::cli
