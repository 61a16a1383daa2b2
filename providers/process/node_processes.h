#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

// Ray daemonises, so a node's processes are found by marks in their environment, not by parentage.
namespace autoscaler::process {

inline constexpr char kNodeVariable[] = "AUTOSCALER_PROCESS_NODE";
inline constexpr char kPortVariable[] = "AUTOSCALER_PROCESS_GCS_PORT";

struct NodeProcess {
  pid_t pid = 0;
  // With the pid, it tells this process from any later one.
  uint64_t start_time = 0;
  std::string session;
  std::string name;
  std::string node_id;
  int gcs_port = 0;
};

// The live processes of every node of every cluster: those with a mark, and those that share a
// session with one, since a process that changes its title may overwrite its environment.
// One look can miss a process that is just forking or executing, so that finding none means
// something only if a second look, kLookAgainAfter later, agrees.
std::vector<NodeProcess> FindNodeProcesses();
inline constexpr absl::Duration kLookAgainAfter = absl::Milliseconds(20);

// Returns once none of the nodes' processes is left. The raylets get SIGTERM first, and the other
// processes once no raylet is left: a raylet reports its node's death before its workers die, and
// only then is a preempted task's retry free. Whatever outlives `grace`, or half the time until the
// deadline, gets SIGKILL.
absl::Status StopNodeProcesses(const std::set<std::string>& node_ids, absl::Duration grace,
                               absl::Time deadline);

}  // namespace autoscaler::process
