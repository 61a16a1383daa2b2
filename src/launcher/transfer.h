#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster_file.h"
#include "node_setup/remote_host.h"

namespace autoscaler::launcher {

enum class Direction : uint8_t { kUp, kDown };

// An error includes rsync's stderr.
absl::Status Transfer(const node_setup::RemoteHost& machine, Direction direction,
                      const node_setup::Copy& copy);

// What `rsync-up` and `rsync-down` share.
class FileTransfer {
 public:
  ClusterFile file;
  std::string source;
  std::string target;
  // In place of the head.
  std::string node_ip;

  // Copies SOURCE to TARGET, or without them every file mount.
  absl::StatusOr<int> Run(Direction direction, bool all_nodes) const;

 private:
  std::vector<node_setup::Copy> Copies(const node_setup::Recipe& recipe, Direction direction) const;
};

}  // namespace autoscaler::launcher
