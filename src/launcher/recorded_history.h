#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "launcher/cluster_file.h"

namespace autoscaler::launcher {

// The text of the history in the state folder on this machine. Empty if there is none.
absl::StatusOr<std::string> ReadHistoryHere(const config::ClusterConfig& config);

// That, followed by the head's if the cluster has a head elsewhere. Warns if the head cannot be
// asked, and fails if there is no history at all.
absl::StatusOr<std::string> FetchHistory(const ClusterFile& file);

}  // namespace autoscaler::launcher
