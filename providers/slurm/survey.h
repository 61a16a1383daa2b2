#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "providers/slurm/job_folder.h"
#include "providers/slurm/jobs.h"

namespace autoscaler::slurm {

// The cluster's instances: its jobs and any head on a login node, with what their notes add. The
// notes may be newer than `jobs`. A node that failed to start stays until it is terminated.
absl::StatusOr<std::vector<Instance>> SurveyNodes(const std::vector<Job>& jobs,
                                                  const JobFolder& folder);

}  // namespace autoscaler::slurm
