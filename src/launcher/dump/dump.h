#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster_file.h"
#include "launcher/dump/collect.h"

namespace autoscaler::launcher {

struct DumpRequest {
  ClusterFile file;
  // Instance ids or addresses. If there are none, every node.
  std::vector<std::string> hosts;
  // If empty, a name with the time, in the working directory.
  std::string output;
  DumpParts parts;
};

struct DumpOutcome {
  std::string archive;
  // The archive's folders, one for each host that answered.
  std::vector<std::string> collected;
  // What is missing from it, and why.
  std::vector<std::string> problems;
};

// Writes a .tar.gz that only this user can read. A node or a provider that does not answer is among
// the problems, and is no error.
absl::StatusOr<DumpOutcome> DumpCluster(const DumpRequest& request);

}  // namespace autoscaler::launcher
