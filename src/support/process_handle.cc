#include "support/process_handle.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"

namespace autoscaler {

ProcessHandle::ProcessHandle(pid_t pid)
    : pid_(pid), folder_(open(absl::StrCat("/proc/", pid).c_str(), O_DIRECTORY | O_CLOEXEC)) {}

absl::Status ProcessHandle::Signal(int signal) const {
  if (syscall(SYS_pidfd_send_signal, folder_.get(), signal, nullptr, 0) == 0 || errno == ESRCH) {
    return absl::OkStatus();
  }
  // Linux before 5.1 lacks that call, and a seccomp filter may refuse it. The open folder is empty
  // once its process is gone, so kill(2) could reach another only if the id is reused this instant.
  struct stat entry{};
  if (folder_.IsOpen() && fstatat(folder_.get(), "stat", &entry, 0) != 0) return absl::OkStatus();
  // To kill(2), an id below 1 means many processes.
  if (pid_ < 1 || kill(pid_, signal) == 0 || errno == ESRCH) return absl::OkStatus();
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot signal process ", pid_));
}

}  // namespace autoscaler
