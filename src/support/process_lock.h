#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "support/file_descriptor.h"
#include "support/file_lock.h"

namespace autoscaler {

// A FileLock that holds also when its file is deleted or cannot be written. Beside the file it
// takes an abstract socket name, which needs no disk, but is seen only in this network and PID
// namespace.
class ProcessLock {
 public:
  // AlreadyExists if another process holds it. There is no other error; see `file_status`.
  static absl::StatusOr<ProcessLock> TryAcquire(const std::filesystem::path& path);

  // As FileLock::Holder.
  static std::optional<pid_t> Holder(const std::filesystem::path& path);

  // Why the file is not locked.
  const absl::Status& file_status() const { return file_.status(); }

  // Makes the file and its folder again if they are gone. Returns whether it did.
  bool Renew();

 private:
  ProcessLock(std::filesystem::path path, FileDescriptor name);

  std::filesystem::path path_;
  FileDescriptor name_;
  absl::StatusOr<FileLock> file_;
};

}  // namespace autoscaler
