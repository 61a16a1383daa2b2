#pragma once

#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "support/subprocess.h"

namespace autoscaler::node_setup {

using LineSink = std::function<void(absl::string_view)>;

// The record of what was run on one host, and of all that it printed, with secrets masked.
class Transcript {
 public:
  // Appends to `file`, and also hands every line to `echo` if there is one.
  Transcript(std::filesystem::path file, LineSink echo);

  // Announces a step, such as ("setup command", "pip install x"). The spec records its output.
  ProcessSpec Begin(absl::string_view kind, absl::string_view what);

  // OK if the step succeeded. Otherwise an error with its exit status, last lines and log path.
  absl::Status End(const absl::StatusOr<ProcessResult>& result, absl::string_view address);

 private:
  void Write(absl::string_view line);

  std::filesystem::path path_;
  LineSink echo_;
  std::ofstream file_;
  std::string kind_;
  std::string what_;
  std::deque<std::string> last_lines_;
};

// The folder of a cluster's transcripts, one file for each machine.
std::filesystem::path TranscriptsDir(const std::filesystem::path& state_dir);

// What a terminal would be left showing of a line: no colours, no earlier states of a progress bar.
std::string PlainText(absl::string_view line);

}  // namespace autoscaler::node_setup
