#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "support/subprocess.h"

namespace autoscaler::config {

struct NodeCommand {
  // For bash. It runs in the caller's working directory.
  std::string script;
  // It gets the environment that the setup commands made, with RAY_ADDRESS.
  bool is_users = false;
  bool reads_input = false;
  bool has_terminal = false;
  // What it leaves running lives as long as the node. Only for the head, and without input.
  bool outlives_caller = false;
};

// A Provider implements this too if it runs commands on its nodes without SSH. The nodes must see
// this machine's files: the program, the cluster file and the state folder. The daemon runs on the
// head, whose ports are within reach of this machine.
class NodeShell {
 public:
  virtual ~NodeShell() = default;

  // Whether this process runs on the head, where the daemon's locks and socket mean something.
  virtual bool IsOnHead() const = 0;

  // The local process that runs the command on a running node, and ends with its exit status.
  virtual absl::StatusOr<ProcessSpec> ProcessFor(const Instance& node,
                                                 const NodeCommand& command) const = 0;

  // Gives the next head a script to run once its Ray is up, as with `outlives_caller`.
  virtual absl::Status SetHeadScript(const std::string& script) = 0;
};

}  // namespace autoscaler::config
