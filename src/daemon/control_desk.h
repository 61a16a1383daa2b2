#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "model/controls.h"
#include "status/status.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

// What one command changes: the pause and the drains that it has, and perhaps the end of a pause.
struct ControlsEdit {
  Controls added;
  bool resumes = false;
};

// Keeps the operator's orders. They are in memory first, so that they hold on a full disk too, and
// in a file for the next daemon. All methods may be called from any thread.
class ControlDesk {
 public:
  // A file that cannot be read may have held a pause, so it counts as a pause of removals.
  explicit ControlDesk(std::filesystem::path file);

  const absl::Status& load_status() const { return load_status_; }
  Controls Current() const;
  // The edit is in force even if this says that the file could not be written.
  absl::Status Edit(const ControlsEdit& edit);
  // Answers the body of a request from SendControls. Unset for any other request.
  std::optional<std::string> Answer(const std::string& body);
  // Drops the orders that are done with. Writes the file again if it is behind or missing, or if a
  // step of the system's clock has made its times wrong.
  void Tidy(const status::Status& status);

 private:
  absl::Status Save();

  const std::filesystem::path file_;
  absl::Status load_status_;
  mutable std::mutex mutex_;
  Controls controls_;
  // Held while writing, so that Current never waits for the disk.
  std::mutex file_mutex_;
  Controls saved_;
  absl::Duration clock_steps_at_save_;
};

// Gives the edit to the cluster's daemon or, if none runs, leaves it for the next. Returns a
// warning, which is empty if the edit is in force and stored.
absl::StatusOr<std::string> SendControls(const ClusterPaths& paths, const ControlsEdit& edit);

}  // namespace autoscaler::daemon
