#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "providers/slurm/job_folder.h"

// A head that is no job: node.sh runs on the login node on which `up` was run.
namespace autoscaler::slurm {

struct LoginHead {
  // With the id and the tags.
  Instance instance;
  std::string host;
};

bool IsLoginHeadId(const std::string& id);
std::string NewLoginHeadId();

// Unset if there is none. One on another login node counts as alive until it says otherwise.
absl::StatusOr<std::optional<LoginHead>> FindLoginHead(const JobFolder& folder);

absl::Status StartLoginHead(const JobFolder& folder, const Instance& head,
                            const std::string& script);

// Works from any login node. A head that does not answer is forgotten, but will stop if it wakes.
absl::Status StopLoginHead(const JobFolder& folder, const Instance& head, absl::Time deadline);

}  // namespace autoscaler::slurm
