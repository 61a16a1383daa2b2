#pragma once

#include <vector>

#include "autoscaler/provider.h"
#include "config/cluster_config.h"
#include "gcs/client.h"
#include "status/status.h"

namespace autoscaler::daemon {

// The replacements that a daemon would find if it started now. Changes nothing.
absl::StatusOr<std::vector<status::ReplacementStatus>> FindReplacementsOnce(
    const config::ClusterConfig& config, const catalog::Facts& facts, Provider& provider,
    gcs::Client& gcs, const Snapshot& snapshot);

}  // namespace autoscaler::daemon
