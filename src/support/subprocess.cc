#include "support/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/spawn.h"

namespace autoscaler {
namespace {

// One of a child's output streams, on its way to the callback and the result.
class OutputReader {
 public:
  OutputReader(const ProcessSpec& spec, Stream stream, FileDescriptor source)
      : spec_(spec), stream_(stream), source_(std::move(source)) {}

  pollfd Interest() const { return {.fd = source_.get(), .events = POLLIN}; }

  // Takes what is there now, and no more.
  void Read(const pollfd& polled) {
    int available = 0;
    if (!source_.IsOpen() || ioctl(source_.get(), FIONREAD, &available) != 0) return;
    if (available == 0) {
      if (polled.revents != 0) source_.Close();
      return;
    }
    std::string bytes(available, '\0');
    bytes.resize(std::max<ssize_t>(0, read(source_.get(), bytes.data(), bytes.size())));
    if (spec_.capture) captured_ += bytes;
    if (!spec_.on_line) return;
    for (const char byte : bytes) {
      if (byte != '\n') line_ += byte;
      if (byte == '\n' || line_.size() == kLongestLine) EmitLine();
    }
  }

  std::string Finish() {
    Read({});
    if (!line_.empty()) EmitLine();
    return std::move(captured_);
  }

 private:
  static constexpr size_t kLongestLine = 1 << 16;

  void EmitLine() {
    spec_.on_line(stream_, absl::StripSuffix(line_, "\r"));
    line_.clear();
  }

  const ProcessSpec& spec_;
  Stream stream_;
  FileDescriptor source_;
  std::string line_;
  std::string captured_;
};

// Leaves the child unreaped, which keeps its id from being reused.
bool HasExited(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void ReadUntilExit(pid_t child, OutputReader& out, OutputReader& err) {
  // The pidfd wakes the poll when the child exits. Linux before 5.3 has none, so poll times out.
  const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  constexpr int kLongestPauseMs = 100;
  int pause_ms = 1;
  while (!HasExited(child)) {
    std::array<pollfd, 3> polled = {out.Interest(), err.Interest(),
                                    pollfd{.fd = process.get(), .events = POLLIN}};
    const bool active = poll(polled.data(), polled.size(), process.IsOpen() ? -1 : pause_ms) > 0;
    pause_ms = active ? 1 : std::min(2 * pause_ms, kLongestPauseMs);
    out.Read(polled[0]);
    err.Read(polled[1]);
  }
}

}  // namespace

std::string ProcessResult::Ending() const {
  return signal != 0 ? absl::StrCat("was killed by signal ", signal)
                     : absl::StrCat("exited with status ", exit_code);
}

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(ProcessSpec spec) {
  std::unique_ptr<ChildProcess> child(new ChildProcess(std::move(spec)));
  child->attendant_ = std::thread(&ChildProcess::Attend, child.get());
  {
    std::unique_lock lock(child->mutex_);
    child->changed_.wait(lock, [&] { return child->started_.has_value(); });
  }
  RETURN_IF_ERROR(*child->started_);
  return child;
}

// The fork happens here because the kernel ties a child's life to the thread that made it.
void ChildProcess::Attend() {
  absl::StatusOr<Pipe> out_pipe = Pipe::Open();
  absl::StatusOr<Pipe> err_pipe = Pipe::Open();
  const absl::StatusOr<pid_t> spawned = [&]() -> absl::StatusOr<pid_t> {
    RETURN_IF_ERROR(out_pipe.status());
    RETURN_IF_ERROR(err_pipe.status());
    return Spawn(spec_, out_pipe->writer.get(), err_pipe->writer.get(), Parentage::kOurChild);
  }();
  {
    const std::lock_guard lock(mutex_);
    started_ = spawned.status();
    pid_ = spawned.value_or(0);
  }
  changed_.notify_all();
  if (!spawned.ok()) return;

  out_pipe->writer.Close();
  err_pipe->writer.Close();
  OutputReader out(spec_, Stream::kStdout, std::move(out_pipe->reader));
  OutputReader err(spec_, Stream::kStderr, std::move(err_pipe->reader));
  ReadUntilExit(pid_, out, err);
  ProcessResult result = {.out = out.Finish(), .err = err.Finish()};

  const std::lock_guard lock(mutex_);
  if (stopping_) kill(SignalTarget(), SIGKILL);
  const int status = Reap(pid_);
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exit_code = WIFSIGNALED(status) ? 128 + result.signal : WEXITSTATUS(status);
  result_ = std::move(result);
  changed_.notify_all();
}

ChildProcess::~ChildProcess() {
  Signal(SIGKILL);
  attendant_.join();
}

void ChildProcess::Signal(int signal) {
  const std::lock_guard lock(mutex_);
  if (pid_ != 0 && !result_) kill(SignalTarget(), signal);
}

std::optional<ProcessResult> ChildProcess::Wait(absl::Time deadline, std::stop_token stop) {
  std::unique_lock lock(mutex_);
  while (!result_ && !stop.stop_requested() && SteadyNow() < deadline) {
    const absl::Duration pause = std::min(deadline - SteadyNow(), absl::Hours(1));
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(pause),
                      [&] { return result_.has_value(); });
  }
  return result_;
}

ProcessResult ChildProcess::Stop(absl::Duration grace) {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  Signal(SIGTERM);
  if (!Wait(SteadyNow() + grace)) Signal(SIGKILL);
  return *Wait(absl::InfiniteFuture());
}

absl::StatusOr<ProcessResult> RunProcess(ProcessSpec spec, absl::Time deadline,
                                         std::stop_token stop) {
  const std::string name = spec.argv.empty() ? "" : spec.argv.front();
  ASSIGN_OR_RETURN(const auto child, ChildProcess::Start(std::move(spec)));
  if (std::optional<ProcessResult> result = child->Wait(deadline, stop)) return *std::move(result);
  child->Stop(absl::Milliseconds(500));
  if (stop.stop_requested()) return absl::CancelledError(absl::StrCat(name, " was cancelled"));
  return absl::DeadlineExceededError(absl::StrCat(name, " did not finish in time"));
}

absl::StatusOr<pid_t> SpawnDetached(const ProcessSpec& spec, const std::filesystem::path& log) {
  const FileDescriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file.IsOpen()) return FileError("write", log);
  return Spawn(spec, file.get(), file.get(), Parentage::kOrphan);
}

std::optional<std::filesystem::path> FindProgram(absl::string_view name) {
  const std::string path = EnvVariable("PATH", "/usr/bin:/bin");
  std::vector<std::string> folders = {""};
  if (!absl::StrContains(name, '/')) folders = absl::StrSplit(path, ':');
  for (const std::string& folder : folders) {
    const std::filesystem::path file = std::filesystem::path(folder) / std::string(name);
    std::error_code error;
    if (std::filesystem::is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) {
      return std::filesystem::absolute(file, error);
    }
  }
  return std::nullopt;
}

}  // namespace autoscaler
