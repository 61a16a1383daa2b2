#include "simulator/world/agenda.h"

#include <algorithm>
#include <utility>

namespace autoscaler::world {

absl::Time Agenda::NextTime() const {
  return actions_.empty() ? absl::InfiniteFuture() : actions_.begin()->first;
}

void Agenda::After(absl::Duration delay, std::function<void()> action) {
  if (delay == absl::InfiniteDuration()) return;
  actions_.emplace(now_ + std::max(delay, absl::ZeroDuration()), std::move(action));
}

void Agenda::RunUntil(absl::Time end) {
  while (!actions_.empty() && NextTime() <= end) {
    const auto due = actions_.extract(actions_.begin());
    now_ = due.key();
    due.mapped()();
  }
  now_ = std::max(now_, end);
}

}  // namespace autoscaler::world
