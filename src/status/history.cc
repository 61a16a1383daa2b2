#include "status/history.h"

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
  if (!samples_.empty() && now - samples_.back().at < spacing_) return;
  samples_.push_back(SampleOf(status));
  std::erase_if(samples_, [&](const Sample& sample) { return now - sample.at > absl::Hours(24); });
  if (samples_.size() <= kMostSamples) return;
  for (size_t i = 0; 2 * i < samples_.size(); ++i) samples_[i] = samples_[2 * i];
  samples_.resize((samples_.size() + 1) / 2);
  spacing_ *= 2;
}

}  // namespace autoscaler::status
