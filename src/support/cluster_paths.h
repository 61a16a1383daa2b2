#pragma once

#include <filesystem>

#include "absl/strings/string_view.h"

namespace autoscaler {

// Where a cluster's files are on this machine: in a folder under
// $AUTOSCALER_STATE_DIR, or else under ~/.local/state/autoscaler.
class ClusterPaths {
 public:
  // See launcher/state_folder.h for which folder a cluster has.
  explicit ClusterPaths(absl::string_view folder);

  // The parent of every cluster's folder.
  static std::filesystem::path Root();

  const std::filesystem::path& dir() const { return dir_; }
  // What the operator has ordered with `pause` and `drain`.
  std::filesystem::path Controls() const { return dir_ / "controls.json"; }
  // A ProcessLock that the daemon holds while it runs.
  std::filesystem::path DaemonLock() const { return dir_ / "daemon.lock"; }
  std::filesystem::path DaemonLog() const { return dir_ / "daemon.log"; }
  // Written when the user confirms an edit in `up`, and deleted when the daemon takes it.
  std::filesystem::path EditConfirmation() const { return dir_ / "confirmed-edit.json"; }
  // One JSON line for each launch, drain, termination and failure.
  std::filesystem::path Events() const { return dir_ / "events.jsonl"; }
  // The logs and history that were copied from a remote head, in a folder for each time.
  std::filesystem::path FromHead() const { return dir_ / "from-head"; }
  // The work that ran and the price of the machines, for `simulate --history`.
  std::filesystem::path History() const { return dir_ / "history.jsonl"; }
  // The config that the daemon runs on. Only a daemon that did not stop cleanly leaves it.
  std::filesystem::path LastGoodConfig() const { return dir_ / "last-good-config.json"; }
  // The machines, and what they have cost. It outlives `down`.
  std::filesystem::path Ledger() const { return dir_ / "ledger.db"; }
  // What was posted to the webhook and when, so that a restart does not post it again.
  std::filesystem::path Notifications() const { return dir_ / "notify.json"; }
  // The provider and the place of the cluster that has this folder.
  std::filesystem::path Owner() const { return dir_ / "owner.json"; }
  // What `autoscaler request` has asked for.
  std::filesystem::path Request() const { return dir_ / "request.json"; }
  // Where the daemon answers commands.
  std::filesystem::path Socket() const { return dir_ / "daemon.sock"; }
  // What the daemon must remember over a restart.
  std::filesystem::path State() const { return dir_ / "state.json"; }
  // What the daemon last reported, for when it cannot be asked.
  std::filesystem::path Status() const { return dir_ / "status.json"; }
  // The sizes and prices that commands have looked up, for when the provider is out of reach.
  std::filesystem::path TypeFacts() const { return dir_ / "type-facts.json"; }

 private:
  std::filesystem::path dir_;
};

}  // namespace autoscaler
