#pragma once

#include <filesystem>

#include "absl/strings/string_view.h"

namespace autoscaler {

// Where a cluster's files are on this machine: in a folder of its name under
// $AUTOSCALER_STATE_DIR, or else under ~/.local/state/autoscaler.
class ClusterPaths {
 public:
  explicit ClusterPaths(absl::string_view cluster_name);

  // The parent of every cluster's folder.
  static std::filesystem::path Root();

  const std::filesystem::path& dir() const { return dir_; }
  // A FileLock that the daemon holds while it runs.
  std::filesystem::path DaemonLock() const { return dir_ / "daemon.lock"; }
  std::filesystem::path DaemonLog() const { return dir_ / "daemon.log"; }
  // Written when the user confirms an edit in `up`, and deleted when the daemon takes it.
  std::filesystem::path EditConfirmation() const { return dir_ / "confirmed-edit.json"; }
  // One JSON line for each launch, drain, termination and failure.
  std::filesystem::path Events() const { return dir_ / "events.jsonl"; }
  // What `autoscaler request` has asked for.
  std::filesystem::path Request() const { return dir_ / "request.json"; }
  // What the daemon must remember over a restart.
  std::filesystem::path State() const { return dir_ / "state.json"; }
  // What the daemon last reported; `status` reads it.
  std::filesystem::path Status() const { return dir_ / "status.json"; }
  // The sizes and prices that commands have looked up, for when the provider is out of reach.
  std::filesystem::path TypeFacts() const { return dir_ / "type-facts.json"; }

 private:
  std::filesystem::path dir_;
};

}  // namespace autoscaler
