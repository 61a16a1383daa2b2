#include "planner/input/selector_index.h"

#include <algorithm>

namespace autoscaler::planner {

SelectorIndex::SelectorIndex(const std::vector<LabelSelector>& selectors) : selectors_(selectors) {
  absl::flat_hash_map<Label, int> uses;
  for (const LabelSelector& selector : selectors) {
    for (const LabelConstraint& constraint : selector) {
      for (const std::string& value : constraint.values) ++uses[{constraint.key, value}];
    }
  }
  const auto commonness = [&](const LabelConstraint& constraint) {
    int sum = 0;
    for (const std::string& value : constraint.values) sum += uses[{constraint.key, value}];
    return std::pair(constraint.negated, sum);
  };
  for (int index = 0; index < std::ssize(selectors); ++index) {
    const auto rarest = std::ranges::min_element(selectors[index], {}, commonness);
    if (rarest == selectors[index].end() || rarest->negated) {
      others_.push_back(index);
      continue;
    }
    for (const std::string& value : rarest->values)
      by_label_[{rarest->key, value}].push_back(index);
  }
}

std::vector<int> SelectorIndex::MetBy(const Labels& labels) const {
  std::vector<int> met = others_;
  if (!by_label_.empty()) {
    for (const auto& [key, value] : labels) {
      const auto found = by_label_.find(Label(key, value));
      if (found == by_label_.end()) continue;
      met.insert(met.end(), found->second.begin(), found->second.end());
    }
    std::ranges::sort(met);
    met.erase(std::unique(met.begin(), met.end()), met.end());
  }
  std::erase_if(met, [&](int index) { return !Matches(selectors_[index], labels); });
  return met;
}

}  // namespace autoscaler::planner
