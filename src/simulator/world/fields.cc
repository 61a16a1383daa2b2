#include "simulator/world/fields.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/typed_amount.h"

namespace autoscaler::world {
namespace {

// `rule` says what the number must be.
absl::Status BadNumber(const Value& given, absl::string_view rule) {
  return absl::InvalidArgumentError(
      absl::StrCat(rule, given.IsString() ? ", in digits and without quotes" : ""));
}

}  // namespace

absl::Status CheckKeys(const Value& map, const Keys& known) {
  const std::string keys = absl::StrJoin(known, ", ");
  if (!map.IsMap()) {
    return absl::InvalidArgumentError(absl::StrCat("expected a map, with keys from: ", keys));
  }
  for (const auto& [key, value] : map.AsMap()) {
    if (std::ranges::find(known, key) == known.end()) {
      return absl::InvalidArgumentError(absl::StrCat("unknown key '", absl::Utf8SafeCEscape(key),
                                                     "'; the keys here are: ", keys));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<int64_t>> ReadCount(const Value& map, absl::string_view key,
                                                 int64_t most) {
  if (!map.Has(key)) return std::nullopt;
  const int64_t count = map[key].AsInt(-1);
  if (count >= 0 && count <= most) return count;
  return BadNumber(map[key], absl::StrCat(key, " must be a whole number from 0 to ", most));
}

absl::StatusOr<std::optional<absl::Duration>> ReadSeconds(const Value& map, absl::string_view key) {
  constexpr double kYear = 365 * 86'400;
  if (!map.Has(key)) return std::nullopt;
  const double seconds = map[key].AsDouble(-1);
  if (seconds >= 0 && seconds <= kYear) return absl::Seconds(seconds);
  return BadNumber(map[key], absl::StrCat(key, " must be a number of seconds, from 0 to a year"));
}

absl::StatusOr<Resources> ReadResources(const Value& amounts) {
  if (!amounts.IsNull() && !amounts.IsMap()) {
    return absl::InvalidArgumentError(R"(resources must be a map, such as {"CPU": 1})");
  }
  Resources resources;
  for (const auto& [name, number] : amounts.AsMap()) {
    const absl::StatusOr<Amount> amount = ReadAmount(name, number);
    if (!amount.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("the amount of ", amount.status().message()));
    }
    resources.Set(name, *amount);
  }
  return resources;
}

}  // namespace autoscaler::world
