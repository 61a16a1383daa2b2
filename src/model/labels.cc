#include "model/labels.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace autoscaler {

std::string TpuPodTypeOf(const Resources& first_host) {
  for (const auto& [resource, amount] : first_host) {
    absl::string_view name = resource.text();
    if (!amount.IsZero() && absl::ConsumePrefix(&name, "TPU-") &&
        absl::ConsumeSuffix(&name, "-head")) {
      return std::string(name);
    }
  }
  return "";
}

std::string TpuModelOf(absl::string_view pod_type) {
  return "TPU-" + absl::AsciiStrToUpper(pod_type.substr(0, pod_type.find('-')));
}

bool MeetsSelectors(const Labels& labels, const std::vector<LabelSelector>& selectors) {
  const auto is_met = [&](const LabelSelector& selector) { return Matches(selector, labels); };
  return selectors.empty() || std::ranges::any_of(selectors, is_met);
}

void Restrict(Shape& shape, const LabelConstraint& constraint) {
  if (shape.selectors.empty()) shape.selectors.emplace_back();
  for (LabelSelector& selector : shape.selectors) {
    selector.insert(std::ranges::upper_bound(selector, constraint), constraint);
  }
}

LabelConstraint ParseConstraint(const std::string& key, absl::string_view text) {
  LabelConstraint constraint{.key = key, .negated = absl::ConsumePrefix(&text, "!")};
  if (absl::ConsumePrefix(&text, "in(")) absl::ConsumeSuffix(&text, ")");
  for (const absl::string_view value : absl::StrSplit(text, ',')) {
    constraint.values.emplace_back(absl::StripAsciiWhitespace(value));
  }
  std::ranges::sort(constraint.values);
  return constraint;
}

std::string ConstraintText(const LabelConstraint& constraint) {
  return absl::StrCat(constraint.negated ? "!in(" : "in(", absl::StrJoin(constraint.values, ","),
                      ")");
}

}  // namespace autoscaler
