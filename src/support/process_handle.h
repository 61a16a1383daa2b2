#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

#include "support/file_descriptor.h"

namespace autoscaler {

// Refers to one process, even after its id has been reused. To signal a process that is not our
// child: make the handle, check that the id still means the right process, then signal.
class ProcessHandle {
 public:
  explicit ProcessHandle(pid_t pid)
      : folder_(open(("/proc/" + std::to_string(pid)).c_str(), O_DIRECTORY | O_CLOEXEC)) {}

  // Does nothing if the process has ended.
  void Signal(int signal) const {
    syscall(SYS_pidfd_send_signal, folder_.get(), signal, nullptr, 0);
  }

 private:
  FileDescriptor folder_;
};

}  // namespace autoscaler
