#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "node_setup/remote_host.h"
#include "portable/portable.h"

// What `up` puts on the head, where Ray runs: this program, the cluster file and the SSH key.
namespace autoscaler::node_setup {

struct Installation {
  // What `uname -m` prints.
  std::string architecture;
  // Empty if the program is not there.
  std::string program_id;
  bool daemon_runs = false;
  // Null if it is missing or is no longer JSON.
  Value config;
};

absl::StatusOr<Installation> InspectInstallation(const RemoteHost& head);

// The `cluster_name` in the config that our `up` or `ray up` left on the head. Empty if none.
absl::StatusOr<std::string> InstalledClusterName(const RemoteHost& head);

// The cluster file as the head needs it. `upload` becomes the value of kUploadKey.
Value ConfigForHead(Value config, const std::string& upload);

// Writes `for_head` and the private key that `auth` names, readable only by the SSH user.
absl::Status InstallConfig(const RemoteHost& head, const Value& for_head, const Value& auth);

absl::Status InstallProgram(const RemoteHost& head, const portable::Copy& program);

// The head's copy, COMMAND and its config, as paths from the home folder.
std::string HeadCommandWords(const std::string& command);

// Shell text that runs the head's copy: `autoscaler COMMAND CONFIG ARGUMENTS...`. If there is no
// copy, it says so and fails.
std::string HeadCommand(const std::string& command, const std::vector<std::string>& arguments);

// Runs `stop-daemon --here` with these arguments. Succeeds if there is no daemon, or no program.
absl::Status StopDaemon(const RemoteHost& head, std::vector<std::string> arguments);

}  // namespace autoscaler::node_setup
