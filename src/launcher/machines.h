#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/instance.h"
#include "launcher/cluster.h"

namespace autoscaler::launcher {

// Why the head must be replaced, because it failed or no longer matches the file. Unset to keep it.
std::optional<std::string> ReasonToReplace(const Cluster& cluster, const Instance& head);

// Whether Ray launched this head, with a launch hash that differs from ours. That does not prove an
// edit: older Rays hash with SHA-1, and Ray fills some files in differently.
bool MayDifferFromFile(const Cluster& cluster, const Instance& head);

// Tags a head that Ray launched with our launch hash, so that later edits do show. Ray's own tag
// stays, or `ray up` would replace the head.
absl::Status AdoptHead(const Cluster& cluster, const Instance& head);

// Gives the new head's id. If this process dies meanwhile, the next call finds the same machine.
absl::StatusOr<std::string> LaunchHead(const Cluster& cluster);

// Whether the launch of a head was begun and its outcome never learned. Forgets that launch.
bool AbandonHeadLaunch(const Cluster& cluster);

// Waits until the head's machine is running. Aborted means that the head has gone, or has failed
// and was terminated; after any other error it may still be there.
absl::StatusOr<Instance> AwaitHead(const Cluster& cluster, const std::string& id);

// Terminates whatever `select` picks from the listing, until it picks nothing from a listing begun
// after `not_before`. Gives all that it terminated.
absl::StatusOr<std::vector<Instance>> Sweep(const Cluster& cluster,
                                            const std::function<bool(const Instance&)>& select,
                                            absl::Time not_before = absl::InfinitePast());

}  // namespace autoscaler::launcher
