#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/instance.h"

// Our jobs, as squeue shows them.
namespace autoscaler::slurm {

// For `squeue --Format`. With a suffix and no size, a field is neither padded nor cut.
inline constexpr char kSqueueFormat[] =
    "JobID:|,State:|,StartTime:|,EndTime:|,PreemptTime:|,Partition:|,Reason:|,Comment:|";

enum class JobPhase : uint8_t { kQueued, kAllocated, kSuspended, kEnded, kFailed };

struct Job {
  std::string id;
  // Slurm's word, such as NODE_FAIL, and what it means to us.
  std::string state;
  JobPhase phase = JobPhase::kAllocated;
  // Estimates while it is queued.
  std::optional<absl::Time> start;
  std::optional<absl::Time> end;
  std::optional<absl::Time> preempted_at;
  std::string partition;
  std::string reason;
  Tags tags;
};

// The job's `--comment`, which holds its tags.
std::string CommentOf(const Tags& tags);

// Reads what squeue prints with kSqueueFormat and times in Unix seconds. Jobs without our comment
// are left out. A line with our comment that cannot be read is an error.
absl::StatusOr<std::vector<Job>> ParseJobs(absl::string_view text);

// What Slurm alone says of the job: its wait, its time limit, its preemption or that it can never
// run. `running` and the addresses are left to the job's notes.
Instance InstanceOf(const Job& job);

}  // namespace autoscaler::slurm
