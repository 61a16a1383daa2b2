#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "autoscaler/value.h"
#include "reconciler/state.h"

namespace spdlog {
class logger;
}

namespace autoscaler::daemon {

// Writes each event once to the log and the event file, and keeps the latest.
class Journal {
 public:
  explicit Journal(const std::optional<std::filesystem::path>& event_file);

  void Record(const Event& event);
  // A warning for each demand that has become infeasible since the last call.
  std::vector<Event> NewlyInfeasible(const reconciler::State& state, absl::Time now);

  // Oldest first.
  std::vector<Event> Recent() const { return {recent_.begin(), recent_.end()}; }

 private:
  std::shared_ptr<spdlog::logger> event_log_;
  std::deque<Event> recent_;
  // When each shape was last seen to be infeasible.
  std::map<Shape, absl::Time> infeasible_;
};

}  // namespace autoscaler::daemon
