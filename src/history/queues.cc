#include "history/queues.h"

#include <algorithm>

#include "history/work_kind.h"
#include "model/labels.h"

namespace autoscaler::history {
namespace {

// How far apart Ray may show a start and the shorter queue.
constexpr absl::Duration kListingSlack = absl::Seconds(3);
constexpr absl::Duration kSizesRemembered = absl::Hours(1);
constexpr size_t kMostSizesRemembered = 1000;
constexpr size_t kMostLikely = 64;
constexpr size_t kMostBatches = 4096;
constexpr size_t kMostSelectors = 8;

// Removes up to `count` from the front, passes them to `take`, and returns how many those were.
template <typename List, typename Take>
int64_t TakeOldest(List& batches, int64_t count, const Take& take) {
  int64_t taken = 0;
  while (taken < count && !batches.empty()) {
    const int64_t part = std::min(count - taken, batches.front().count);
    take(Queues::Batch{batches.front().submitted, part});
    taken += part;
    batches.front().count -= part;
    if (batches.front().count == 0) batches.pop_front();
  }
  return taken;
}

}  // namespace

void Queues::Observe(const std::vector<Request>& pending, absl::Time now) {
  for (const Request& request : pending) {
    Shape shape = ReplayableShape(request.shape);
    if (shape.resources.empty()) continue;
    Queue& queue = queues_[std::move(shape.resources)];
    queue.now_listed += request.count;
    queue.is_confirmed = true;
    if (queue.selectors.size() < kMostSelectors) queue.selectors.insert(std::move(shape.selectors));
  }
  for (auto& [each, queue] : queues_) Advance(queue, now);
  const bool is_crowded = queues_.size() > kMostSizesRemembered;
  std::erase_if(queues_, [&](const auto& entry) {
    const Queue& queue = entry.second;
    return queue.active_at != now &&
           (is_crowded || !queue.is_confirmed || now - queue.active_at > kSizesRemembered);
  });
  ChooseLikely();
}

void Queues::Advance(Queue& queue, absl::Time now) {
  int64_t growth = queue.now_listed - queue.listed;
  queue.listed = std::exchange(queue.now_listed, 0);
  const int64_t caught_up = std::clamp<int64_t>(-growth, 0, queue.ahead);
  queue.ahead -= caught_up;
  growth += caught_up;
  TakeOldest(queue.waiting, -growth, [&](Batch batch) { queue.left.push_back({batch, now}); });
  growth = std::max<int64_t>(growth, 0);
  // The queue did not get shorter for those that started, so others have taken their places.
  if (now - queue.ahead_since > kListingSlack) growth += std::exchange(queue.ahead, 0);
  if (growth > 0 && queue.waiting.size() < kMostBatches) queue.waiting.push_back({now, 0});
  if (growth > 0) queue.waiting.back().count += growth;

  for (; !queue.left.empty() && now - queue.left.front().left_at > kListingSlack;
       queue.left.pop_front()) {
    const int64_t count = queue.left.front().count;
    if (queue.running == 0) {
      unseen_ += count;
      queue.missed = queue.left.front();
    } else {
      queue.turns += static_cast<double>(count) / static_cast<double>(queue.running);
    }
  }
  if (queue.listed > 0 || queue.running > 0 || !queue.left.empty()) queue.active_at = now;
}

void Queues::ChooseLikely() {
  likely_.clear();
  const auto rank = [](const Queue& queue) {
    if (!queue.left.empty()) return 0;
    if (queue.listed > 0) return 1;
    return queue.running > 0 ? 2 : 3;
  };
  for (int wanted = 0; wanted <= 3; ++wanted) {
    for (const auto& [each, queue] : queues_) {
      if (likely_.size() == kMostLikely) return;
      if (queue.is_confirmed && !each.empty() && rank(queue) == wanted) likely_.push_back(&each);
    }
  }
}

std::vector<Queues::Batch> Queues::Start(const Resources& each, int64_t count, absl::Time at,
                                         absl::Time now) {
  Queue& queue = queues_[each];
  queue.running += count;
  std::vector<Batch> batches;
  const auto add = [&](Batch batch) {
    if (batches.empty() || batches.back().submitted != batch.submitted) {
      batches.push_back({batch.submitted, 0});
    }
    batches.back().count += batch.count;
  };
  if (queue.missed.count > 0 && queue.missed.left_at >= at - kListingSlack) {
    const int64_t found = std::min(count, queue.missed.count);
    add({queue.missed.submitted, found});
    queue.missed.count -= found;
    unseen_ -= found;
    count -= found;
  }
  count -= TakeOldest(queue.left, count, add);
  const int64_t still_listed = TakeOldest(queue.waiting, count, add);
  if (queue.ahead == 0) queue.ahead_since = now;
  queue.ahead += still_listed;
  if (!batches.empty()) queue.claimed = {batches.back(), at};
  const bool corrects_guess = at < now && queue.claimed.count > 0 &&
                              absl::AbsDuration(queue.claimed.left_at - at) <= kListingSlack;
  if (count > still_listed) {
    add({corrects_guess ? queue.claimed.submitted : at, count - still_listed});
  }
  return batches;
}

void Queues::End(const Resources& each, int64_t count) { queues_[each].running -= count; }

void Queues::Withdraw(const Resources& each, Batch batch, absl::Time at) {
  Queue& queue = queues_[each];
  queue.running -= batch.count;
  if (batch.submitted >= at) return;
  if (const int64_t count = std::min(queue.ahead, batch.count); count > 0) {
    queue.ahead -= count;
    queue.waiting.push_front({batch.submitted, count});
  } else if (!queue.waiting.empty()) {
    queue.waiting.front().submitted = std::min(queue.waiting.front().submitted, batch.submitted);
  }
}

int64_t Queues::Expected(const Resources& each) const {
  const Queue& queue = queues_.at(each);
  int64_t left = 0;
  for (const Departure& departure : queue.left) left += departure.count;
  return left > 0 ? left : queue.listed - queue.ahead;
}

double Queues::Turns(const Resources& each) const {
  const auto found = queues_.find(each);
  return found == queues_.end() ? 0 : found->second.turns;
}

std::vector<LabelSelector> Queues::SelectorsOf(const Resources& each, const Labels& node) const {
  const auto found = queues_.find(each);
  if (found == queues_.end()) return {};
  for (const std::vector<LabelSelector>& selectors : found->second.selectors) {
    if (MeetsSelectors(node, selectors)) return selectors;
  }
  return {};
}

}  // namespace autoscaler::history
