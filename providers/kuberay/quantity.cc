#include "providers/kuberay/quantity.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "autoscaler/amount.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

// With the largest binary suffix, this many digits still fit 128 bits.
constexpr size_t kMaxDigits = 20;
constexpr int kMaxExponent = 400;

struct Scale {
  absl::string_view suffix;
  int power_of_ten = 0;
  int power_of_two = 0;
};

// clang-format off
constexpr auto kScales = std::to_array<Scale>({
    {"n", -9}, {"u", -6}, {"m", -3}, {"", 0},
    {"k", 3}, {"K", 3}, {"M", 6}, {"G", 9}, {"T", 12}, {"P", 15}, {"E", 18},
    {"Ki", 0, 10}, {"Mi", 0, 20}, {"Gi", 0, 30}, {"Ti", 0, 40}, {"Pi", 0, 50}, {"Ei", 0, 60},
});
// clang-format on

std::optional<Scale> ParseScale(absl::string_view suffix) {
  const auto* known = std::ranges::find(kScales, suffix, &Scale::suffix);
  if (known != kScales.end()) return *known;
  Scale scale;
  const bool exponent = (absl::ConsumePrefix(&suffix, "e") || absl::ConsumePrefix(&suffix, "E")) &&
                        absl::SimpleAtoi(suffix, &scale.power_of_ten) &&
                        scale.power_of_ten >= -kMaxExponent && scale.power_of_ten <= kMaxExponent;
  return exponent ? std::optional(scale) : std::nullopt;
}

absl::string_view TakeDigits(absl::string_view& text) {
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

absl::StatusOr<int64_t> RoundQuantity(const Value& quantity, bool up) {
  const std::string text = quantity.IsNumber() ? ToJson(quantity) : quantity.AsString();
  absl::string_view rest = absl::StripPrefix(absl::StripAsciiWhitespace(text), "+");
  const absl::string_view whole = TakeDigits(rest);
  const absl::string_view fraction = absl::ConsumePrefix(&rest, ".") ? TakeDigits(rest) : "";
  const std::string digits = absl::StrCat(whole, fraction);
  const std::optional<Scale> scale = ParseScale(rest);
  absl::uint128 amount = 0;
  if (!scale || digits.size() > kMaxDigits || !absl::SimpleAtoi(digits, &amount)) {
    return absl::InvalidArgumentError(
        absl::StrCat(ToJson(quantity), " is not a quantity like 2, 500m, 4Gi or 40G"));
  }
  amount <<= scale->power_of_two;
  int exponent = scale->power_of_ten - static_cast<int>(fraction.size());
  for (; exponent < 0; ++exponent) amount = (amount + (up ? 9 : 0)) / 10;
  for (; exponent > 0 && amount <= Amount::kMaxUnits; --exponent) amount *= 10;
  if (amount > Amount::kMaxUnits) {
    return absl::InvalidArgumentError(
        absl::StrCat(text, " is too large; the limit is ", Amount::kMaxUnits));
  }
  return static_cast<int64_t>(amount);
}

}  // namespace

absl::StatusOr<int64_t> RoundUpQuantity(const Value& quantity) {
  return RoundQuantity(quantity, /*up=*/true);
}

bool IsFractionalQuantity(const Value& quantity) {
  const absl::StatusOr<int64_t> above = RoundUpQuantity(quantity);
  return above.ok() && above != RoundQuantity(quantity, /*up=*/false);
}

}  // namespace autoscaler::kuberay
