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

// InspectContainer, given the output of `docker inspect`. Also handles containers that Ray started.
ContainerState JudgeContainer(const Value& inspection, const Recipe& recipe);

// Pulls the image and starts the container, replacing any other of the same name. Stage the mounts
// first, or the engine creates them owned by root. `before_replacing` is called after the pull,
// which can take minutes; if it fails, the old container keeps running.
absl::Status StartContainer(RemoteHost& machine, const Recipe& recipe, Shell shell,
                            Transcript& transcript,
                            absl::FunctionRef<absl::Status()> before_replacing);

// Succeeds once no container of that name exists.
absl::Status RemoveContainer(const RemoteHost& machine);

// A hash of the settings that can only be changed by replacing the container.
std::string ContainerHash(const Recipe& recipe);

}  // namespace autoscaler::node_setup
