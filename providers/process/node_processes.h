#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

// Ray daemonises, so a node's processes are found by marks in their environment, not by parentage.
namespace autoscaler::process {

inline constexpr char kNodeVariable[] = "AUTOSCALER_PROCESS_NODE";
inline constexpr char kPortVariable[] = "AUTOSCALER_PROCESS_GCS_PORT";
inline constexpr char kAuthModeVariable[] = "RAY_AUTH_MODE";

struct NodeProcess {
  pid_t pid = 0;
  // Tells this process from a later one that reuses the pid.
  uint64_t start_time = 0;
  std::string session;
  std::string name;
  std::string node_id;
  int gcs_port = 0;
  std::string auth_mode = "disabled";
};

// The live processes of every node of every cluster: those with a mark, and those in the same
// session, since a process that changes its title may overwrite its environment. A scan can miss a
// process during fork or exec, so trust an empty result only if a second scan, kLookAgainAfter
// later, agrees.
std::vector<NodeProcess> FindNodeProcesses();
inline constexpr absl::Duration kLookAgainAfter = absl::Milliseconds(20);

// The RAY_AUTH_MODE of a head's GCS, which a newer Ray may have set by itself. Unset if no GCS
// runs.
std::optional<std::string> AuthModeOfGcs(const std::string& head_id);

// Returns once none of the nodes' processes is left. The raylets get SIGTERM first, and the other
// processes once no raylet is left: a raylet reports its node's death before its workers die, and
// only then is a preempted task's retry free. Whatever outlives `grace`, or half the time until the
// deadline, gets SIGKILL.
absl::Status StopNodeProcesses(const std::set<std::string>& node_ids, absl::Duration grace,
                               absl::Time deadline);

}  // namespace autoscaler::process
