#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "launcher/cluster_file.h"

namespace autoscaler::launcher {

// The text of the histories in the state folder on this machine, those that `down` has brought from
// a head included. Empty if there are none.
absl::StatusOr<std::string> ReadHistoryHere(const config::ClusterConfig& config);

// That, followed by the head's if the cluster has a head elsewhere. Warns if the head cannot be
// asked, and fails if there is no history at all.
absl::StatusOr<std::string> FetchHistory(const ClusterFile& file);

}  // namespace autoscaler::launcher
