#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "launcher/cluster_file.h"
#include "support/cluster_paths.h"

namespace autoscaler::launcher {

// The file and the overrides, as arguments of `daemon`.
std::vector<std::string> DaemonWords(const ClusterFile& arguments);

// A cluster's daemon on this machine, and the process that restarts it. Both are known by the locks
// that they hold.
class Supervision {
 public:
  explicit Supervision(ClusterPaths paths) : paths_(std::move(paths)) {}

  std::optional<pid_t> DaemonPid() const;
  // Whether a daemon runs, or is about to be restarted.
  bool IsActive() const;
  // Why the daemon that runs must be replaced: it is frozen, or has lost its supervisor. Empty if
  // neither, or if none runs.
  std::string Ailment() const;
  // Whether the supervised daemon was started with other arguments than these.
  bool RunsOtherThan(const ClusterFile& arguments) const;
  // The same of the last one, wherever it runs.
  bool WasStartedWithOtherThan(const ClusterFile& arguments) const;
  // The supervisor's log, which records each failure of the daemon.
  std::filesystem::path Log() const { return paths_.dir() / "supervisor.log"; }

  // Replaces any daemon by a supervised one, and returns once that has reported its status.
  absl::Status Start(const ClusterFile& arguments) const;
  // Returns once the supervisor and the daemon have ended, and no node is cordoned.
  absl::Status Stop() const;
  // Deletes the state of a daemon that has ended. The next would otherwise resume its launches.
  void Forget() const;

  // Makes this process the supervisor. It runs the daemon until that ends of its own accord with
  // status 0, or until SIGTERM.
  absl::Status Supervise(const ClusterFile& arguments, const std::string& cluster_name) const;

 private:
  std::filesystem::path Lock() const { return paths_.dir() / "supervisor.lock"; }
  std::filesystem::path Record() const { return paths_.dir() / "supervisor.json"; }
  absl::Status WriteRecord(const ClusterFile& arguments) const;

  ClusterPaths paths_;
};

}  // namespace autoscaler::launcher
