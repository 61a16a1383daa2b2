#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster.h"
#include "ledger/run.h"

// Reading a daemon's ledger and logs, on its own machine and from another.
namespace autoscaler::launcher {

struct DaemonLedger {
  // Oldest first.
  std::vector<ledger::Run> runs;
  // Whether a daemon has billed one of them up to now.
  bool is_live = false;
  // Why the file could not be read. Empty if it could.
  std::string error;
  // The state folder, on the daemon's machine.
  std::string folder;
};

// The file, and what a running daemon has not written to it yet.
DaemonLedger ReadLedger(const ClusterPaths& paths);

// What `autoscaler export-ledger` prints.
std::string ExportLedger(const DaemonLedger& ledger);

// Both give up after a minute at most.
absl::StatusOr<DaemonLedger> FetchLedger(const Cluster& cluster);
// Copies the logs and the recorded history in the head's `folder` to a new folder here, which it
// returns. The latest few such folders are kept.
absl::StatusOr<std::filesystem::path> FetchLogs(const Cluster& cluster, const std::string& folder);

}  // namespace autoscaler::launcher
