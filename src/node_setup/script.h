#pragma once

#include <cstdint>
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

enum class Shell : uint8_t {
  // As Ray runs a cluster file's commands: an interactive login bash that has read ~/.bashrc.
  kLoginWithTerminal,
  // The same without a terminal, and without whatever the start-up files print. It keeps stdout and
  // stderr apart, and passes every byte.
  kLogin,
  // Reads no start-up files.
  kPlain,
};

// The command that runs `script` in that shell.
std::string InShell(absl::string_view script, Shell shell);

// InShell for Shell::kLogin. Words that are appended to the result become the script's arguments.
std::string InQuietLoginShell(absl::string_view script);

// InShell as two commands that do not contain the script, since any user can read a command line.
struct PrivateScript {
  std::string text;
  // Takes `text` on stdin, and writes it to a new file that only this user can read.
  std::string store;
  // Reads that file, deletes it and runs the script.
  std::string run;
};
PrivateScript InShellPrivately(absl::string_view script, Shell shell);

}  // namespace autoscaler::node_setup
