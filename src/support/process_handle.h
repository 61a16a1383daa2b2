#pragma once

#include <sys/types.h>

#include "absl/status/status.h"
#include "support/file_descriptor.h"

namespace autoscaler {

// Refers to one process, even after its id has been reused. To signal a process that is not our
// child: make the handle, check that the id still means the right process, then signal.
class ProcessHandle {
 public:
  explicit ProcessHandle(pid_t pid);

  // Succeeds, and does nothing, if the process has ended.
  absl::Status Signal(int signal) const;

 private:
  pid_t pid_;
  FileDescriptor folder_;
};

}  // namespace autoscaler
