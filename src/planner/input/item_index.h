#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "planner/input/workload.h"

namespace autoscaler::planner {

// Finds the items that a host may take without trying each one, which would take quadratic time
// where every node has work pinned to it, or where there are very many shapes.
class ItemIndex {
 public:
  // Of a unit with these needs and this value. It must not fall if the unit needs less or is worth
  // more, and must ignore quotas.
  using Score = absl::FunctionRef<double(const Needs&, double)>;
  using Filter = absl::FunctionRef<bool(int item)>;

  // `items` are ascending indexes into Workload::items. A bundle's value counts `bundle_weight`
  // times.
  ItemIndex(const Workload& workload, std::vector<int> items, double bundle_weight = 1);

  // In ascending order: all items that fit and match, and some that do not. Valid until the next
  // call.
  const std::vector<int>& CandidatesFor(const Hosts& hosts);
  // The first of the highest score among the candidates that pass the filter, which must refuse
  // those that do not fit or match.
  std::optional<int> Best(const Hosts& hosts, Score score, Filter filter);
  void Remove(int item);

  double ValueOf(int item) const {
    const Item& of = workload_.items[item];
    return of.group_set == kNoGroupSet ? of.value : of.value * bundle_weight_;
  }
  size_t size() const { return size_; }

 private:
  // Bounds on some items, which may since have been removed. Requests are sorted by shape, so
  // neighbours are alike and the bounds are tight.
  struct Summary {
    size_t count = 0;
    // No item fits where this does not.
    Needs least;
    double most_value = 0;

    void Add(size_t items, const Needs& needs, double value);
  };
  // A node of a binary tree over the positions in a bucket.
  struct Range {
    size_t number = 0;
    size_t begin = 0;
    size_t end = 0;

    bool IsLeaf() const;
    Range FirstHalf() const;
    Range SecondHalf() const;
  };
  struct Bucket {
    std::vector<int> items;
    // By Range::number. Built on first use.
    std::vector<Summary> summaries;
  };
  struct Contest;

  void FillBuckets(const std::vector<int>& items);
  // With the bucket's whole range.
  void ForBucketsOf(const Hosts& hosts, absl::FunctionRef<void(Bucket&, Range)> visit);
  void Build(Bucket& bucket, Range range) const;
  // Takes removals into account: all for a leaf, or else those that its halves know of.
  void Refresh(Bucket& bucket, Range range) const;
  void Collect(Bucket& bucket, Range range, const Room& room);
  void Compete(Bucket& bucket, Range range, Contest& contest) const;

  const Workload& workload_;
  double bundle_weight_;
  size_t size_;
  // By item.
  std::vector<bool> is_present_;
  // An item is under one sparse dimension that it needs, or under each of its selectors, or else
  // among those for any host.
  absl::flat_hash_map<int, Bucket> by_dimension_;
  absl::flat_hash_map<int, Bucket> by_selector_;
  Bucket for_any_host_;
  std::vector<int> found_;
};

}  // namespace autoscaler::planner
