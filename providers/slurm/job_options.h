#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"
#include "config/problems.h"

// A node_config, which holds the long options of sbatch.
namespace autoscaler::slurm {

// Keeps each option as it was typed: YAML reads `time: 2:00:00` as the number 7200. Also refuses
// what no job can be, and setup commands that would stop other clusters.
void SettleNodeTypes(Value& config, config::Problems& problems);

void CheckJobOptions(const Value& node_config, const config::KeyPath& path,
                     config::Problems& problems);

// One argument of sbatch for each option. Fails on what CheckJobOptions reports.
absl::StatusOr<std::vector<std::string>> SbatchArguments(const Value& node_config);

// What Ray will have at least in such a job. What the options leave to the site is left out.
Resources ResourcesOfJob(const Value& node_config);

}  // namespace autoscaler::slurm
