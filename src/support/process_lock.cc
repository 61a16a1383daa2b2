#include "support/process_lock.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/launch_hash.h"

namespace autoscaler {
namespace {

// A socket, and the abstract address that stands for the lock.
class LockName {
 public:
  explicit LockName(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::string pid_namespace = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
    const std::string name =
        absl::StrCat("autoscaler-", geteuid(), "-",
                     TagDigest(Sha256(pid_namespace + weakly_canonical(path, ignored).string())));
    name.copy(&address_.sun_path[1], sizeof(address_.sun_path) - 1);
  }

  // Closed if the name is taken.
  FileDescriptor Take() && {
    const bool is_ours = bind(socket_.get(), address(), sizeof(address_)) == 0 &&
                         listen(socket_.get(), SOMAXCONN) == 0;
    return is_ours ? std::move(socket_) : FileDescriptor();
  }

  // Any user can take any name, so only this user's processes count.
  std::optional<pid_t> Holder() && {
    ucred peer{};
    socklen_t size = sizeof(peer);
    if (connect(socket_.get(), address(), sizeof(address_)) != 0 ||
        getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        peer.uid != geteuid()) {
      return std::nullopt;
    }
    return peer.pid;
  }

 private:
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  FileDescriptor socket_{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  sockaddr_un address_ = {.sun_family = AF_UNIX};
};

absl::StatusOr<FileLock> LockFile(const std::filesystem::path& path) {
  RETURN_IF_ERROR(MakePrivateDirectory(path.parent_path()));
  return FileLock::TryAcquire(path);
}

}  // namespace

ProcessLock::ProcessLock(std::filesystem::path path, FileDescriptor name)
    : path_(std::move(path)), name_(std::move(name)), file_(LockFile(path_)) {}

absl::StatusOr<ProcessLock> ProcessLock::TryAcquire(const std::filesystem::path& path) {
  FileDescriptor name = LockName(path).Take();
  if (!name.IsOpen() && LockName(path).Holder()) {
    return absl::AlreadyExistsError(absl::StrCat("another process holds ", path.string()));
  }
  ProcessLock lock(path, std::move(name));
  if (absl::IsAlreadyExists(lock.file_status())) return lock.file_status();
  return lock;
}

std::optional<pid_t> ProcessLock::Holder(const std::filesystem::path& path) {
  const std::optional<pid_t> of_file = FileLock::Holder(path);
  return of_file ? of_file : LockName(path).Holder();
}

bool ProcessLock::Renew() {
  // Each question about the holder has left a connection in the queue.
  while (FileDescriptor(accept4(name_.get(), nullptr, nullptr, SOCK_CLOEXEC)).IsOpen()) {
  }
  if (file_.ok() && access(path_.c_str(), F_OK) == 0) return false;
  file_ = LockFile(path_);
  return file_.ok();
}

}  // namespace autoscaler
