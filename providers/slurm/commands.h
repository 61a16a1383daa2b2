#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "providers/slurm/jobs.h"
#include "support/subprocess.h"

// Slurm's commands. Each call is one request to the controller.
namespace autoscaler::slurm {

// The process, without the variables that describe a job that we may be in, or that would filter
// or redirect Slurm's commands.
ProcessSpec OutsideAnyJob(std::vector<std::string> argv);

absl::Status CheckCommandsExist();

// This user's jobs that have our comment, with those that have ended in the last few minutes.
absl::StatusOr<std::vector<Job>> Squeue(absl::Time deadline);

// Gives the job's id, or nothing with `--test-only`.
absl::StatusOr<std::string> Sbatch(std::vector<std::string> arguments, std::string script,
                                   absl::Time deadline);
// The same from how `sbatch --parsable` ended. An error has the kind that its message implies.
absl::StatusOr<std::string> SubmittedId(const ProcessResult& sbatch);

absl::Status Scancel(const std::vector<std::string>& job_ids, absl::Time deadline);

}  // namespace autoscaler::slurm
