#include "planner/input/item_index.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

namespace autoscaler::planner {
namespace {

// A range of no more items than this is not divided.
constexpr size_t kItemsPerLeaf = 32;

}  // namespace

void ItemIndex::Summary::Add(size_t items, const Needs& needs, double value) {
  if (items == 0) return;
  if (count == 0) least = needs;
  most_value = count == 0 ? value : std::max(most_value, value);
  count += items;
  size_t kept = 0;
  for (Need need : least) {
    const auto other = std::ranges::find(needs, need.dimension, &Need::dimension);
    // A spread quota is divided among the groups only when they are packed.
    if (other == needs.end() || need.is_quota) continue;
    need.ticks = std::min(need.ticks, other->ticks);
    need.shares_device |= other->shares_device;
    least[kept++] = need;
  }
  least.resize(kept);
}

bool ItemIndex::Range::IsLeaf() const { return end - begin <= kItemsPerLeaf; }

ItemIndex::Range ItemIndex::Range::FirstHalf() const {
  return {2 * number + 1, begin, std::midpoint(begin, end)};
}

ItemIndex::Range ItemIndex::Range::SecondHalf() const {
  return {2 * number + 2, std::midpoint(begin, end), end};
}

// A call to Best that is under way.
struct ItemIndex::Contest {
  const Room& room;
  Score score;
  Filter filter;
  std::optional<int> winner;
  double winning_score = 0;

  bool WouldWin(int item, double its_score) const {
    return !winner || its_score > winning_score || (its_score == winning_score && item < *winner);
  }
};

ItemIndex::ItemIndex(const Workload& workload, std::vector<int> items, double bundle_weight)
    : workload_(workload),
      bundle_weight_(bundle_weight),
      size_(items.size()),
      is_present_(workload.items.size()) {
  for (const int item : items) is_present_[item] = true;
  if (items.size() <= kItemsPerLeaf) {
    for_any_host_.items = std::move(items);
  } else {
    FillBuckets(items);
  }
}

// Each item goes where it has the least company.
void ItemIndex::FillBuckets(const std::vector<int>& items) {
  std::vector<int> needed_by(workload_.dimensions.size());
  absl::flat_hash_map<int, int> selected_by;
  for (const int item : items) {
    for (const Need& need : workload_.items[item].needs) ++needed_by[need.dimension];
    for (const int selector : workload_.items[item].selectors) ++selected_by[selector];
  }
  for (const int index : items) {
    const Item& item = workload_.items[index];
    int company = item.selectors.empty() ? std::numeric_limits<int>::max() : 0;
    for (const int selector : item.selectors) company = std::max(company, selected_by[selector]);
    const Need* rarest = nullptr;
    for (const Need& need : item.needs) {
      if (need.dimension < workload_.dense_dimensions || need.shares_device) continue;
      if (needed_by[need.dimension] >= company) continue;
      company = needed_by[need.dimension];
      rarest = &need;
    }
    if (rarest != nullptr) {
      by_dimension_[rarest->dimension].items.push_back(index);
    } else if (item.selectors.empty()) {
      for_any_host_.items.push_back(index);
    } else {
      for (const int selector : item.selectors) by_selector_[selector].items.push_back(index);
    }
  }
}

void ItemIndex::ForBucketsOf(const Hosts& hosts, absl::FunctionRef<void(Bucket&, Range)> visit) {
  const auto visit_whole = [&](Bucket& bucket) {
    const Range whole{.end = bucket.items.size()};
    if (bucket.summaries.empty() && !whole.IsLeaf()) Build(bucket, whole);
    visit(bucket, whole);
  };
  const auto visit_under = [&](absl::flat_hash_map<int, Bucket>& buckets, int key) {
    if (const auto found = buckets.find(key); found != buckets.end()) visit_whole(found->second);
  };
  visit_whole(for_any_host_);
  for (const Room::Sparse& free : hosts.room.sparse()) visit_under(by_dimension_, free.dimension);
  for (const int selector : workload_.profiles[hosts.profile].selectors) {
    visit_under(by_selector_, selector);
  }
}

void ItemIndex::Build(Bucket& bucket, Range range) const {
  if (bucket.summaries.size() <= range.number) bucket.summaries.resize(range.number + 1);
  if (!range.IsLeaf()) {
    Build(bucket, range.FirstHalf());
    Build(bucket, range.SecondHalf());
  }
  Refresh(bucket, range);
}

void ItemIndex::Refresh(Bucket& bucket, Range range) const {
  if (bucket.summaries.empty()) return;
  Summary& summary = bucket.summaries[range.number];
  if (range.IsLeaf()) {
    const auto items = std::span(bucket.items).first(range.end).subspan(range.begin);
    const auto is_present = [&](int item) -> bool { return is_present_[item]; };
    if (std::cmp_equal(std::ranges::count_if(items, is_present), summary.count)) return;
    summary.count = 0;
    for (const int item : items) {
      if (is_present(item)) summary.Add(1, workload_.items[item].needs, ValueOf(item));
    }
    return;
  }
  const Summary& first = bucket.summaries[range.FirstHalf().number];
  const Summary& second = bucket.summaries[range.SecondHalf().number];
  if (summary.count == first.count + second.count) return;
  summary.count = 0;
  summary.Add(first.count, first.least, first.most_value);
  summary.Add(second.count, second.least, second.most_value);
}

void ItemIndex::Collect(Bucket& bucket, Range range, const Room& room) {
  if (!bucket.summaries.empty()) {
    const Summary& summary = bucket.summaries[range.number];
    if (summary.count == 0 || !room.Fits(summary.least)) return;
  }
  if (range.IsLeaf()) {
    for (size_t i = range.begin; i < range.end; ++i) {
      if (is_present_[bucket.items[i]]) found_.push_back(bucket.items[i]);
    }
  } else {
    Collect(bucket, range.FirstHalf(), room);
    Collect(bucket, range.SecondHalf(), room);
  }
  Refresh(bucket, range);
}

// Branch and bound, with the more promising half first.
void ItemIndex::Compete(Bucket& bucket, Range range, Contest& contest) const {
  if (range.IsLeaf()) {
    for (size_t i = range.begin; i < range.end; ++i) {
      const int item = bucket.items[i];
      if (!is_present_[item]) continue;
      const double score = contest.score(workload_.items[item].needs, ValueOf(item));
      if (!contest.WouldWin(item, score) || !contest.filter(item)) continue;
      contest.winner = item;
      contest.winning_score = score;
    }
  } else {
    const auto with_bound = [&](Range half) {
      const Summary& summary = bucket.summaries[half.number];
      std::optional<double> bound;
      if (summary.count > 0 && contest.room.Fits(summary.least)) {
        bound = contest.score(summary.least, summary.most_value);
      }
      return std::pair(half, bound);
    };
    std::array halves = {with_bound(range.FirstHalf()), with_bound(range.SecondHalf())};
    if (halves[1].second > halves[0].second) std::swap(halves[0], halves[1]);
    for (const auto& [half, bound] : halves) {
      if (bound && contest.WouldWin(bucket.items[half.begin], *bound))
        Compete(bucket, half, contest);
    }
  }
  Refresh(bucket, range);
}

const std::vector<int>& ItemIndex::CandidatesFor(const Hosts& hosts) {
  found_.clear();
  ForBucketsOf(hosts, [&](Bucket& bucket, Range whole) { Collect(bucket, whole, hosts.room); });
  if (!by_dimension_.empty() || !by_selector_.empty()) {
    if (!std::ranges::is_sorted(found_)) std::ranges::sort(found_);
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  }
  return found_;
}

std::optional<int> ItemIndex::Best(const Hosts& hosts, Score score, Filter filter) {
  Contest contest{hosts.room, score, filter};
  ForBucketsOf(hosts, [&](Bucket& bucket, Range whole) { Compete(bucket, whole, contest); });
  return contest.winner;
}

void ItemIndex::Remove(int item) {
  if (is_present_[item]) --size_;
  is_present_[item] = false;
}

}  // namespace autoscaler::planner
