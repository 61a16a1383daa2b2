#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace autoscaler::cli {

// A flag, an option or a positional argument. Commands describe them as data, which keeps the
// parser's heavy header in one file and lets shell completion be generated.
struct Argument {
  // "-y,--yes", or "CONFIG" for a positional one. "--a,!--no-a" gives a flag its opposite.
  std::string names;
  // A bool makes it a flag; a vector may be repeated.
  std::variant<bool*, int64_t*, double*, std::string*, std::optional<int64_t>*,
               std::optional<double>*, std::optional<std::string>*, std::vector<std::string>*>
      target;
  std::string help;
  bool required = false;
  // The values allowed, if they are few.
  std::vector<std::string> choices;
  // Called after parsing and before the command runs. It may rewrite the target.
  std::function<absl::Status()> resolve;
};

class Command {
 public:
  virtual ~Command() = default;

  // The targets must live as long as the command.
  virtual std::vector<Argument> Arguments() = 0;

  // The exit status. An error is printed, and exits with 2 if it is InvalidArgument, else with 1.
  // Results go to stdout and progress to stderr.
  virtual absl::StatusOr<int> Run() = 0;
};

struct CommandEntry {
  // "sandbox submit" is a command within a group.
  std::string name;
  // The heading it is listed under. Without one it is hidden.
  std::string section;
  std::string summary;
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry> AllCommands();

// Parses the command line and runs the command it names.
int RunCommandLine(int argc, char** argv);

}  // namespace autoscaler::cli
