#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Running other programs, from any number of threads. No shell is involved. A child starts with no
// signal blocked or ignored, and with no descriptor of ours but its three standard streams.
namespace autoscaler {

enum class Stream : uint8_t { kStdout, kStderr };

struct ProcessSpec {
  // The first is a path, or a name that is looked up on our PATH.
  std::vector<std::string> argv;
  // Changes to our own environment; nullopt removes a variable.
  std::map<std::string, std::optional<std::string>> env;
  // Ours, if empty.
  std::filesystem::path working_dir;
  // The child's whole stdin.
  std::string input;
  // Takes each line of output as it comes, without its line ending, on a thread of its own.
  std::function<void(Stream, absl::string_view line)> on_line;
  // Whether the result keeps the output. Turn it off for a child that may write without end.
  bool capture = true;
  // If true, the child shares our standard streams and process group, so that it can use the
  // terminal. Otherwise it leads a session of its own, and signals go to its whole group.
  bool inherit_terminal = false;
  // The child gets SIGTERM when this process ends, however that happens.
  bool ends_with_us = true;
  // Whether signals go to the child's whole group. Turn it off if grandchildren must survive.
  bool signal_group = true;
};

struct ProcessResult {
  // As a shell reports it: 128 + N after signal N.
  int exit_code = 0;
  // Zero unless a signal ended it.
  int signal = 0;
  std::string out;
  std::string err;

  bool ok() const { return exit_code == 0; }
  // "exited with status 3", "was killed by signal 9"
  std::string Ending() const;
};

// A running program. Destroying the handle kills it, if it still runs.
class ChildProcess {
 public:
  // NotFound if there is no such program.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(ProcessSpec spec);
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  // Does nothing once it has ended, so it never reaches a reused id.
  void Signal(int signal);
  // Empty if it still runs at the deadline or on `stop`. It does not wait for grandchildren that
  // keep the output open.
  std::optional<ProcessResult> Wait(absl::Time deadline, std::stop_token stop = {});
  std::optional<ProcessResult> Poll() { return Wait(absl::InfinitePast()); }
  // SIGTERM and, after `grace` or as soon as the child has ended, SIGKILL for what is left.
  ProcessResult Stop(absl::Duration grace);

 private:
  explicit ChildProcess(ProcessSpec spec) : spec_(std::move(spec)) {}
  void Attend();
  pid_t SignalTarget() const {
    return spec_.signal_group && !spec_.inherit_terminal ? -pid_ : pid_;
  }

  const ProcessSpec spec_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<absl::Status> started_;
  pid_t pid_ = 0;
  bool stopping_ = false;
  std::optional<ProcessResult> result_;
  std::thread attendant_;
};

// Runs a program to its end; an exit status other than 0 is a result, not an error. At the
// deadline (DeadlineExceeded) or on `stop` (Cancelled) its process group is killed.
absl::StatusOr<ProcessResult> RunProcess(ProcessSpec spec, absl::Time deadline,
                                         std::stop_token stop = {});

// Starts a program that outlives us, in a session of its own and not as our child, with its output
// appended to `log`. Of the spec it uses argv, env, working_dir and input.
absl::StatusOr<pid_t> SpawnDetached(const ProcessSpec& spec, const std::filesystem::path& log);

// The absolute path of an executable file: `name` itself if it has a slash, else from PATH.
std::optional<std::filesystem::path> FindProgram(absl::string_view name);

}  // namespace autoscaler
