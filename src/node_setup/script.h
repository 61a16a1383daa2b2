#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"

// The shell text that is sent to other machines.
namespace autoscaler::node_setup {

using Variables = std::map<std::string, std::string>;

// "export A=b; " for each.
std::string Exports(const Variables& variables);

// The path as it is named from the home folder: without a leading "~/".
std::string FromHome(absl::string_view path);

// Runs `script` as Ray runs a cluster file's commands: in an interactive login bash that has read
// ~/.bashrc. It needs a terminal.
std::string InLoginShell(absl::string_view script);

// The same without a terminal, and without whatever the start-up files print. Words that are
// appended to the result become the script's arguments.
std::string InQuietLoginShell(absl::string_view script);

}  // namespace autoscaler::node_setup
