#pragma once

#include <functional>
#include <map>

#include "absl/time/time.h"

namespace autoscaler::world {

// Virtual time. Actions run in order of time, and those of one instant in the order they were
// added, so a run depends on nothing but its inputs.
class Agenda {
 public:
  explicit Agenda(absl::Time start) : now_(start) {}

  absl::Time now() const { return now_; }
  // The infinite future if there is nothing left to do.
  absl::Time NextTime() const;

  // An infinite delay means never.
  void After(absl::Duration delay, std::function<void()> action);

  // Runs every action that is due by `end`, and advances the clock to `end`.
  void RunUntil(absl::Time end);
  void RunFor(absl::Duration duration) { RunUntil(now_ + duration); }

 private:
  absl::Time now_;
  std::multimap<absl::Time, std::function<void()>> actions_;
};

}  // namespace autoscaler::world
