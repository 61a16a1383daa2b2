#include "status/history.h"

#include <algorithm>

#include "status/summary.h"

namespace autoscaler::status {

History::Sample History::SampleOf(const Status& status) {
  Sample sample{.at = status.updated_at, .price_per_hour = status.price_per_hour.value_or(0)};
  for (const TypeStatus& type : status.node_types) {
    sample.running += static_cast<double>(type.running);
    sample.pending += static_cast<double>(type.Pending());
  }
  for (const auto& entry : status.demand) {
    if (entry.kind != EntryKind::kFloor) sample.demand += static_cast<double>(entry.count);
  }
  for (const auto& entry : status.unplaced) {
    if (entry.kind != EntryKind::kFloor) sample.unplaced += static_cast<double>(entry.count);
  }
  return sample;
}

void History::Add(const Status& status) {
  constexpr size_t kMostSamples = 1000;
  const absl::Time now = status.updated_at;
  // Samples from the future are from before the clock was set back.
  std::erase_if(samples_, [&](const Sample& sample) {
    return sample.at > now || now - sample.at > absl::Hours(24);
  });
  // Twice as far apart as the most samples would be, so that thinning leaves room for more.
  const absl::Duration spacing =
      samples_.empty() ? absl::ZeroDuration() : (now - samples_.front().at) / (kMostSamples / 2);
  if (!samples_.empty() && now - samples_.back().at < std::max(spacing, absl::Seconds(1))) return;
  samples_.push_back(SampleOf(status));
  if (samples_.size() <= kMostSamples) return;
  const auto close = std::ranges::unique(
      samples_, {}, [&](const Sample& sample) { return (now - sample.at) / spacing; });
  samples_.erase(close.begin(), close.end());
}

}  // namespace autoscaler::status
