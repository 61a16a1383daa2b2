#pragma once

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::planner {

// Finds the selectors that a node meets without trying each one, since every node may be named by
// a selector of its own. The selectors must outlive it.
class SelectorIndex {
 public:
  explicit SelectorIndex(const std::vector<LabelSelector>& selectors);

  // Ascending indexes into the selectors.
  std::vector<int> MetBy(const Labels& labels) const;

 private:
  using Label = std::pair<absl::string_view, absl::string_view>;

  const std::vector<LabelSelector>& selectors_;
  // A selector is under each value of one constraint that it requires.
  absl::flat_hash_map<Label, std::vector<int>> by_label_;
  // Those that require no label.
  std::vector<int> others_;
};

}  // namespace autoscaler::planner
