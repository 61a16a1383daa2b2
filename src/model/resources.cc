#include "autoscaler/resources.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/typed_amount.h"

namespace autoscaler {
namespace {

absl::string_view NameText(const Resources::Entry& entry) { return entry.first.text(); }

std::string WithDecimals(double number, int decimals) {
  std::string text = absl::StrFormat("%.*f", decimals, number);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace

Resources::Resources(std::initializer_list<std::pair<absl::string_view, double>> literals) {
  for (const auto& [name, units] : literals) Set(name, Amount::FromDouble(units).value());
}

Amount Resources::Get(const ResourceName& name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::first);
  return found == entries_.end() ? Amount() : found->second;
}

Amount Resources::Get(absl::string_view name) const {
  const auto found = std::ranges::find(entries_, name, NameText);
  return found == entries_.end() ? Amount() : found->second;
}

bool Resources::Has(absl::string_view name) const {
  return std::ranges::find(entries_, name, NameText) != entries_.end();
}

void Resources::Set(const ResourceName& name, Amount amount) {
  const auto place = std::ranges::lower_bound(entries_, name, {}, &Entry::first);
  if (place != entries_.end() && place->first == name) {
    place->second = amount;
  } else {
    entries_.emplace(place, name, amount);
  }
}

Resources Resources::OverriddenBy(const Resources& winner) const {
  Resources merged = *this;
  for (const auto& [name, amount] : winner) merged.Set(name, amount);
  return merged;
}

std::string Resources::ToString() const {
  const auto append = [](std::string* out, const Entry& entry) {
    const std::string& name = entry.first.text();
    absl::StrAppend(out, name, ": ", FormatAmount(name, entry.second.ToDouble()));
  };
  return absl::StrCat("{", absl::StrJoin(entries_, ", ", append), "}");
}

std::string FormatAmount(absl::string_view resource, double units) {
  constexpr double kMiB = 1 << 20;
  constexpr double kGiB = 1 << 30;
  if (IsCountedInBytes(resource)) {
    if (units >= kGiB) return WithDecimals(units / kGiB, 2) + " GiB";
    if (units >= kMiB) return WithDecimals(units / kMiB, 2) + " MiB";
  }
  return WithDecimals(units, 4);
}

}  // namespace autoscaler
