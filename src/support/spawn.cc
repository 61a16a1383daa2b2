#include "support/spawn.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "support/files.h"

namespace autoscaler {
namespace {

// Everything the child needs, made beforehand: between fork and exec it may not allocate.
struct ExecPlan {
  const char* program;
  char* const* argv;
  char* const* envp;
  const char* working_dir;
  std::array<int, 3> streams;
  bool inherit_terminal;
  // The parent whose death sends the child SIGTERM. Zero if the child is to outlive its parent.
  pid_t bound_to;
  // A pipe to which the child writes its id, and then errno if the exec fails.
  int report;
};

std::vector<std::string> EnvironmentOf(const ProcessSpec& spec) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!spec.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : spec.env) {
    if (value) entries.push_back(absl::StrCat(name, "=", *value));
  }
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A file rather than a pipe, so that nobody has to feed it and no SIGPIPE can come of it.
absl::StatusOr<FileDescriptor> InputFile(const std::string& text) {
  FileDescriptor file(memfd_create("stdin", MFD_CLOEXEC));
  if (!file.IsOpen() || pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text)) {
    return FileError("prepare", "the input of a child process");
  }
  return file;
}

void SendNumber(int descriptor, int number) {
  if (write(descriptor, &number, sizeof number) < 0) _exit(127);
}

std::optional<int> ReceiveNumber(int descriptor) {
  int number = 0;
  if (TEMP_FAILURE_RETRY(read(descriptor, &number, sizeof number)) <= 0) return std::nullopt;
  return number;
}

void CloseOthersOnExec() {
  if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
  // Linux before 5.11.
  for (int descriptor = 3; descriptor < 4096; ++descriptor) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

[[noreturn]] void Execute(ExecPlan plan) {
  SendNumber(plan.report, getpid());
  if (plan.bound_to != 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != plan.bound_to) _exit(127);
  }
  if (!plan.inherit_terminal) {
    setsid();
    // Our descriptors may be below 3 if we were started with a standard stream closed.
    plan.report = fcntl(plan.report, F_DUPFD_CLOEXEC, 3);
    for (int& stream : plan.streams) stream = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    for (int target = 0; target < 3; ++target) dup2(plan.streams[target], target);
  }
  CloseOthersOnExec();
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (*plan.working_dir == '\0' || chdir(plan.working_dir) == 0) {
    execve(plan.program, plan.argv, plan.envp);
  }
  SendNumber(plan.report, errno);
  _exit(127);
}

// Uses vfork: fork would copy the page tables of every thread's stack, and a thousand setups have
// two thousand threads. The child shares our memory until its exec, so signals are blocked to keep
// our handlers from running in it.
pid_t StartChild(const ExecPlan& plan) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): posix_spawn has no PDEATHSIG.
  if (child == 0) Execute(plan);
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

// Forks twice. Returns the id of the intermediate process, which exits at once.
pid_t StartOrphan(const ExecPlan& plan) {
  const pid_t between = fork();
  if (between != 0) return between;
  if (_Fork() != 0) _exit(0);
  Execute(plan);
}

}  // namespace

absl::StatusOr<Pipe> Pipe::Open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("open", "a pipe");
  return Pipe{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

int Reap(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

absl::StatusOr<pid_t> Spawn(const ProcessSpec& spec, int out, int err, Parentage parentage) {
  const std::string name = spec.argv.empty() ? "" : spec.argv.front();
  const std::optional<std::filesystem::path> program = FindProgram(name);
  if (!program) {
    return absl::NotFoundError(absl::StrCat(
        "cannot run '", name, "': ",
        name.find('/') == std::string::npos ? "it is not on PATH" : "it is no executable file"));
  }
  std::vector<std::string> arguments = spec.argv;
  std::vector<std::string> environment = EnvironmentOf(spec);
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(environment);
  ASSIGN_OR_RETURN(const FileDescriptor input, InputFile(spec.input));
  ASSIGN_OR_RETURN(Pipe report, Pipe::Open());
  const bool orphan = parentage == Parentage::kOrphan;
  const ExecPlan plan = {.program = program->c_str(),
                         .argv = argv.data(),
                         .envp = envp.data(),
                         .working_dir = spec.working_dir.c_str(),
                         .streams = {input.get(), out, err},
                         .inherit_terminal = spec.inherit_terminal && !orphan,
                         .bound_to = spec.ends_with_us && !orphan ? getpid() : 0,
                         .report = report.writer.get()};

  const pid_t forked = orphan ? StartOrphan(plan) : StartChild(plan);
  if (forked < 0) return FileError("run", *program);
  report.writer.Close();
  const std::optional<pid_t> pid = ReceiveNumber(report.reader.get());
  const std::optional<int> failure = pid ? ReceiveNumber(report.reader.get()) : EAGAIN;
  if (orphan || failure) Reap(forked);
  if (!failure) return *pid;
  errno = *failure;
  return FileError("run", *program);
}

}  // namespace autoscaler
