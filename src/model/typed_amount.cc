#include "model/typed_amount.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace autoscaler {
namespace {

std::optional<double> BytesPerUnit(absl::string_view written) {
  if (written == "m") return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(written);
  absl::string_view unit = absl::StripSuffix(lower, "b");
  if (unit.empty()) return 1;
  const double base = absl::ConsumeSuffix(&unit, "i") ? 1024 : 1000;
  const size_t prefix = absl::string_view("kmgt").find(unit);
  if (unit.size() != 1 || prefix == absl::string_view::npos) return std::nullopt;
  return std::pow(base, prefix + 1);
}

void CollectMissingUnits(const Value& tree, std::set<std::string>& warnings) {
  for (const Value& item : tree.AsList()) CollectMissingUnits(item, warnings);
  for (const auto& [name, item] : tree.AsMap()) {
    CollectMissingUnits(item, warnings);
    if (!LacksUnit(name, item)) continue;
    warnings.insert(
        absl::StrCat(name, " is only ", item.AsDouble(), " bytes. ", UnitAdvice(item), "."));
  }
}

}  // namespace

bool IsCountedInBytes(absl::string_view resource) {
  return std::ranges::count(kByteResources, resource) > 0;
}

std::optional<double> ParseBytes(absl::string_view text) {
  // Web pages put a no-break space before the unit.
  const std::string plain = absl::StrReplaceAll(text, {{"\u00a0", " "}});
  text = absl::StripAsciiWhitespace(plain);
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
  const std::optional<double> unit =
      BytesPerUnit(absl::StripLeadingAsciiWhitespace(text.substr(digits.size())));
  double number = 0;
  if (!unit || !absl::SimpleAtod(digits, &number)) return std::nullopt;
  return std::round(number * *unit);
}

absl::StatusOr<Amount> ReadAmount(absl::string_view resource, const Value& typed) {
  const bool is_bytes = IsCountedInBytes(resource);
  const double units =
      is_bytes && typed.IsString() ? ParseBytes(typed.AsString()).value_or(-1) : typed.AsDouble(-1);
  if (absl::StatusOr<Amount> amount = Amount::FromDouble(units); amount.ok()) return amount;
  return absl::InvalidArgumentError(
      absl::StrCat(resource, " must be a number from 0 to ", Amount::kMaxUnits,
                   is_bytes           ? absl::StrCat(" of ", kBytesAdvice)
                   : typed.IsString() ? ", in digits and without quotes"
                                      : ""));
}

bool LacksUnit(absl::string_view resource, const Value& typed) {
  constexpr double kMiB = 1 << 20;
  return IsCountedInBytes(resource) && typed.AsDouble() > 0 && typed.AsDouble() < kMiB;
}

std::string UnitAdvice(const Value& typed) {
  return absl::StrCat("Write ", typed.AsDouble(), "Gi or ", typed.AsDouble(),
                      "Mi if you meant that");
}

std::vector<std::string> MissingUnitWarnings(const Value& tree) {
  std::set<std::string> warnings;
  CollectMissingUnits(tree, warnings);
  return {warnings.begin(), warnings.end()};
}

}  // namespace autoscaler
