#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "providers/process/node_files.h"

namespace autoscaler::process {

// A cluster's node records, checked against the processes of this machine.
struct Survey {
  std::vector<Instance> nodes;
  // Nodes that have a record but no process, as after a reboot.
  std::vector<std::string> vanished;
  std::set<int> ports_of_other_clusters;
};

// Fails, saying what to do, while a node with a damaged record still has processes.
absl::StatusOr<Survey> SurveyNodes(const NodeFiles& files);

}  // namespace autoscaler::process
