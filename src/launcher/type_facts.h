#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "config/cluster_config.h"
#include "daemon/describe_types.h"

// The sizes, prices and offerings of node types, for commands that ask no daemon.
namespace autoscaler::launcher {

// Asks the provider, if it may know more than the file says. Its answers are kept in the state
// folder, and stand in when it cannot be reached. A null `provider` is opened if it is needed.
daemon::TypeDescriptions LookUpTypes(const config::ClusterConfig& config,
                                     Provider* provider = nullptr);

// What is missing or doubtful, a sentence each, with the types that it concerns. `policy` must
// include the facts.
std::vector<std::string> LookupWarnings(const Policy& policy,
                                        const daemon::TypeDescriptions& lookup);

// LookUpTypes, or the table of `--catalog` if that is given. Prints the warnings, and fails only if
// the table is bad.
absl::StatusOr<catalog::Facts> LookUpTypesAndWarn(const config::ClusterConfig& config,
                                                  const std::optional<std::string>& catalog);

}  // namespace autoscaler::launcher
