#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace autoscaler::node_setup {

// Whether a person, or a command of theirs, is on a host.

// A variable that our own scripts set, so that their SSH sessions do not count as logins.
inline constexpr char kNoLoginVariable[] = "AUTOSCALER_NO_LOGIN";

// A file in the home folder where Ray runs on the head. `up`, `exec` and their like touch it, since
// a short session can fall between two looks.
inline constexpr char kUseMark[] = ".autoscaler-last-use";

// A bash script for the host itself, not a container. It lists the processes.
std::string LoginScript();

// Given that script's output: "an SSH session", "an SSH tunnel", "a command in tmux", or "" if
// nobody is there. An error if the host hides its processes.
absl::StatusOr<std::string> FindLogin(absl::string_view listing);

}  // namespace autoscaler::node_setup
