#include "support/cluster_paths.h"

#include <string>

#include "support/environment.h"
#include "support/files.h"

namespace autoscaler {

ClusterPaths::ClusterPaths(absl::string_view folder) : dir_(Root() / std::string(folder)) {}

std::filesystem::path ClusterPaths::Root() {
  return std::filesystem::absolute(
      ExpandHome(EnvVariable("AUTOSCALER_STATE_DIR", "~/.local/state/autoscaler")));
}

}  // namespace autoscaler
