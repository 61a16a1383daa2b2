#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "launcher/cluster.h"

namespace autoscaler::launcher {

// Why the head must be replaced, because it failed or no longer matches the file. Unset to keep it.
// Fails if that cannot be told.
absl::StatusOr<std::optional<std::string>> ReasonToReplace(const Cluster& cluster,
                                                           const Instance& head);

// Whether Ray launched this head, with a launch hash that differs from ours. That does not prove an
// edit: older Rays hash with SHA-1, and Ray fills some files in differently.
bool MayDifferFromFile(const Cluster& cluster, const Instance& head);

// Tags a head that Ray launched with our launch hash, so that later edits do show. Ray's own tag
// stays, or `ray up` would replace the head. Gives any head the machine hash.
absl::Status AdoptHead(const Cluster& cluster, const Instance& head);

// Fails if a new head would not start, or could not run this program, for its architecture.
absl::Status CheckHeadArchitecture(const Cluster& cluster);

// Gives the new head's id. If this process dies meanwhile, the next call finds the same machine.
absl::StatusOr<std::string> LaunchHead(const Cluster& cluster);

// Whether the launch of a head was begun and its outcome never learned. Forgets that launch.
bool AbandonHeadLaunch(const Cluster& cluster);

// Waits until the head's machine is running. Aborted means that the head has gone, or has failed
// and was terminated; after any other error it may still be there.
absl::StatusOr<Instance> AwaitHead(const Cluster& cluster, const std::string& id);

}  // namespace autoscaler::launcher
