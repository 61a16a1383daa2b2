#pragma once

#include <string>

#include "absl/status/status.h"
#include "node_setup/remote_host.h"
#include "portable/portable.h"

namespace autoscaler::node_setup {

// A reboot ends Ray and the daemon on the head, and the workers would be billed for ever. So the
// SSH user's crontab on the head's host runs `autoscaler after-reboot` at each boot. A container
// does not survive a reboot, so with one the host gets its own copy of the program, the config and
// the key.
absl::Status InstallRebootHook(const RemoteHost& head, const portable::Copy& program,
                               const Value& config_for_head, const Value& auth);

// A bash script for the head's host. It leaves the user's other entries, and succeeds without cron.
std::string RebootHookRemoval();

}  // namespace autoscaler::node_setup
