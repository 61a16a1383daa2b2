#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "autoscaler/snapshot.h"
#include "model/event.h"

namespace autoscaler::daemon {

struct DriverLine {
  std::string message;
  bool is_warning = false;
};

// Gathers the "(autoscaler +5s)" lines that Ray's drivers print: few, even on a large cluster.
class DriverLines {
 public:
  void Add(const Event& event);
  // The lines added since the last call, and the cluster's size if that has changed.
  std::vector<DriverLine> Take(const Snapshot& snapshot);

 private:
  std::vector<DriverLine> lines_;
  int64_t left_out_ = 0;
  std::string last_size_;
};

// Appends the lines to the event file in Ray's session folder, which Ray's log monitor and
// dashboard read. Fails if that folder is not on this machine.
absl::Status WriteRayEvents(const std::filesystem::path& session_dir,
                            const std::vector<DriverLine>& lines);

}  // namespace autoscaler::daemon
