#pragma once

#include <sys/types.h>

#include <cstdint>

#include "absl/status/statusor.h"
#include "support/file_descriptor.h"
#include "support/subprocess.h"

// The fork and exec under support/subprocess.h, which is the header to use.
namespace autoscaler {

struct Pipe {
  static absl::StatusOr<Pipe> Open();

  FileDescriptor reader;
  FileDescriptor writer;
};

enum class Parentage : uint8_t { kOurChild, kOrphan };

// Returns once the program is executing, with `out` and `err` as its output unless it inherits the
// terminal. With `ends_with_us`, the child gets SIGTERM when the calling thread ends.
absl::StatusOr<pid_t> Spawn(const ProcessSpec& spec, int out, int err, Parentage parentage);

// The child's status, as waitpid gives it.
int Reap(pid_t child);

}  // namespace autoscaler
