#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "node_setup/recipe.h"
#include "node_setup/remote_host.h"
#include "node_setup/transcript.h"

// The container that Ray runs in. Each function needs a recipe that has one.
namespace autoscaler::node_setup {

enum class ContainerState : uint8_t {
  kAbsent,
  // Running, but with another image, other options or other mounts than the recipe's.
  kOutdated,
  kCurrent,
};

absl::StatusOr<ContainerState> InspectContainer(const RemoteHost& machine, const Recipe& recipe);

// The same from the output of `docker inspect`. It also judges a container that Ray started.
ContainerState JudgeContainer(const Value& inspection, const Recipe& recipe);

// Pulls the image and starts the container, in the place of any other of its name. The mounts must
// have been staged, or the engine would create them for root. `before_replacing` is called after
// the pull, which can take minutes, and its error leaves the other container running.
absl::Status StartContainer(RemoteHost& machine, const Recipe& recipe, Shell shell,
                            Transcript& transcript,
                            absl::FunctionRef<absl::Status()> before_replacing);

// Succeeds once there is none of that name.
absl::Status RemoveContainer(const RemoteHost& machine);

// Stands for all that a running container cannot change.
std::string ContainerHash(const Recipe& recipe);

}  // namespace autoscaler::node_setup
