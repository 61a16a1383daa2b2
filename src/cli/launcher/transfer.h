#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/cluster/cluster_arguments.h"
#include "cli/ray_flags.h"
#include "node_setup/remote_host.h"

namespace autoscaler::cli {

enum class Direction : uint8_t { kUp, kDown };

// An error has what rsync said.
absl::Status Transfer(const node_setup::RemoteHost& machine, Direction direction,
                      const node_setup::Copy& copy);

// What `rsync-up` and `rsync-down` share.
class TransferArguments {
 public:
  std::vector<Argument> With(std::vector<Argument> own);

  // Copies SOURCE to TARGET, or without them every file mount.
  absl::StatusOr<int> Run(Direction direction, bool all_nodes) const;

 private:
  std::vector<node_setup::Copy> Copies(const node_setup::Recipe& recipe, Direction direction) const;

  ClusterArguments arguments_;
  RayFlags ray_flags_;
  std::string source_;
  std::string target_;
};

}  // namespace autoscaler::cli
