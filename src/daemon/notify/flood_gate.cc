#include "daemon/notify/flood_gate.h"

#include <algorithm>

#include "support/clock.h"

namespace autoscaler::daemon {
namespace {

constexpr int kFloodGateVersion = 1;
constexpr size_t kPostsPerHour = 10;
constexpr absl::Duration kFirstTopicPause = absl::Hours(1);
constexpr absl::Duration kLongestTopicPause = absl::Hours(24);

// A clock that was set back must not silence anything for longer.
absl::Time PastTime(const Value& seconds) {
  return std::min(FromWall(absl::FromUnixSeconds(seconds.AsInt())), SteadyNow());
}

}  // namespace

FloodGate::FloodGate(const Value& saved) {
  if (saved["version"] != kFloodGateVersion) return;
  for (const auto& [topic, told] : saved["topics"].AsMap()) {
    told_[topic] = {PastTime(told["at"]), std::clamp(absl::Seconds(told["silence_s"].AsInt()),
                                                     kFirstTopicPause, kLongestTopicPause)};
  }
  for (const Value& post : saved["posts"].AsList()) posts_.push_back(PastTime(post));
}

Value FloodGate::ToValue() const {
  Value::Map topics;
  for (const auto& [topic, told] : told_) {
    topics.emplace_back(topic, Value::Map{{"at", absl::ToUnixSeconds(ToWall(told.at))},
                                          {"silence_s", absl::ToInt64Seconds(told.silence)}});
  }
  Value::List posts;
  for (const absl::Time post : posts_) posts.emplace_back(absl::ToUnixSeconds(ToWall(post)));
  return Value::Map{{"version", kFloodGateVersion}, {"topics", topics}, {"posts", posts}};
}

bool FloodGate::IsNews(const std::string& topic, absl::Time now) const {
  const auto told = told_.find(topic);
  return told == told_.end() || now - told->second.at >= told->second.silence;
}

bool FloodGate::HasRoom(absl::Time now) const {
  return std::cmp_less(
      std::ranges::count_if(posts_, [&](absl::Time post) { return now - post < absl::Hours(1); }),
      kPostsPerHour);
}

void FloodGate::NotePost(const std::vector<std::string>& topics, absl::Time now) {
  // A topic that has not come up again soon after its silence starts over.
  std::erase_if(
      told_, [&](const auto& entry) { return now - entry.second.at > 2 * entry.second.silence; });
  for (const std::string& topic : topics) {
    Told& told = told_[topic];
    told = {now, std::clamp(2 * told.silence, kFirstTopicPause, kLongestTopicPause)};
  }
  posts_.push_back(now);
  while (posts_.size() > kPostsPerHour) posts_.pop_front();
}

}  // namespace autoscaler::daemon
