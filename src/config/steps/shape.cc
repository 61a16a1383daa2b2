#include "config/steps/shape.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "autoscaler/amount.h"
#include "config/steps/spelling.h"
#include "config/yaml/scalar.h"
#include "model/typed_amount.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::config {
namespace {

constexpr size_t kMostKeysToList = 15;

// A string is never echoed: it may be a secret in the wrong place.
std::string DescribeFound(const Value& value) {
  if (value.IsNull()) return "nothing";
  if (value.IsMap()) return "a map";
  if (value.IsList()) return "a list";
  if (value.IsString()) return "text";
  return value.IsNumber() && !value.IsInt() ? absl::StrCat(value.AsDouble()) : ToJson(value);
}

std::nullopt_t Mismatch(const Value& value, absl::string_view expected, absl::string_view fix,
                        const KeyPath& path, Problems& problems) {
  problems.Error(path, absl::StrCat("expected ", expected, ", found ", DescribeFound(value)), fix);
  return std::nullopt;
}

std::optional<Value> CheckText(const Value& value, const KeyPath& path, Problems& problems) {
  if (value.IsNumber() || value.IsBool()) return problems.Spelling(path).value_or(ToJson(value));
  if (!value.IsString()) {
    return Mismatch(value, "text",
                    value.IsMap() ? "Put text that holds \": \" in quotes" : "Write one value",
                    path, problems);
  }
  if (value.AsString().find('\0') == std::string::npos) return value;
  problems.Error(path, "holds a NUL character", "Remove it");
  return std::nullopt;
}

std::optional<Value> CheckChoice(const Value& value, const Key& key, const KeyPath& path,
                                 Problems& problems) {
  if (std::ranges::count(key.choices, value.AsString()) > 0) return value;
  problems.Error(path, "must be one of " + absl::StrJoin(key.choices, ", "),
                 SuggestAmong(value.AsString(), key.choices));
  return std::nullopt;
}

std::string NumberFix(const Value& value) {
  if (ResolvePlainScalar(value.AsString()).IsNumber()) return "Remove the quotes";
  if (double number = 0; absl::SimpleAtod(value.AsString(), &number) && std::isfinite(number)) {
    return "Write it in full, without leading zeros; an exponent needs a point and a sign: 1.0e+9";
  }
  return "Write digits, without a unit or commas";
}

std::optional<Value> CheckNumber(const Value& value, const Key& key, const KeyPath& path,
                                 Problems& problems) {
  const bool whole = key.kind == KeyKind::kInteger;
  const absl::string_view expected = whole ? "a whole number" : "a number";
  if (!value.IsNumber()) return Mismatch(value, expected, NumberFix(value), path, problems);
  const double number = value.AsDouble();
  if (!std::isfinite(number)) {
    return Mismatch(value, "a finite number", "For no limit, write a large one", path, problems);
  }
  if (number < static_cast<double>(key.minimum)) {
    problems.Error(
        path, absl::StrCat(DescribeFound(value), number < 0 ? " is negative" : " is too small"),
        absl::StrCat("Write ", key.minimum, " or more"));
    return std::nullopt;
  }
  if (number > static_cast<double>(key.maximum)) {
    problems.Error(path, absl::StrCat(DescribeFound(value), " is too large"),
                   absl::StrCat("Write ", key.maximum, " or less"));
    return std::nullopt;
  }
  if (!whole) return value;
  if (number != std::floor(number)) return Mismatch(value, expected, "Round it", path, problems);
  return static_cast<int64_t>(number);
}

// A size with a unit becomes bytes, which is all that Ray and the rest of the program take.
std::optional<Value> CheckAmount(const Value& value, const KeyPath& path, Problems& problems) {
  Key amount{.kind = KeyKind::kNumber, .maximum = Amount::kMaxUnits};
  if (value.IsString() && IsCountedInBytes(path.back())) {
    const std::optional<double> bytes = ParseBytes(value.AsString());
    if (!bytes) {
      return Mismatch(value, "a size", absl::StrCat("Write ", kBytesAdvice), path, problems);
    }
    amount.kind = KeyKind::kInteger;
    return CheckNumber(*bytes, amount, path, problems);
  }
  if (LacksUnit(path.back(), value)) {
    problems.Warn(path, absl::StrCat("is only ", value.AsDouble(), " bytes"), UnitAdvice(value));
  }
  std::optional<Value> checked = CheckNumber(value, amount, path, problems);
  if (checked && value.AsDouble() > 0 && value.AsDouble() * Amount::kTicksPerUnit < 1) {
    problems.Error(path, "is finer than Ray counts", "Write 0, or 0.0001 or more");
  }
  return checked;
}

std::optional<Value> CheckTexts(const Value& value, const KeyPath& path, Problems& problems) {
  if (value.IsNull() || value == Value(Value::Map())) return Value::List();
  if (!value.IsList()) {
    return Mismatch(value, "a list", "Start each item with \"- \"", path, problems);
  }
  Value::List texts;
  size_t index = 0;
  for (const Value& item : value.AsList()) {
    const KeyPath item_path = path / ItemKey(index++);
    if (item.IsNull()) {
      problems.Warn(item_path, "is empty, and is left out", "Remove it");
    } else if (auto text = CheckText(item, item_path, problems)) {
      texts.push_back(*std::move(text));
    }
  }
  return texts;
}

std::optional<Value> CheckMap(const Value& value, const Key& key, const KeyPath& path,
                              Problems& problems) {
  if (value.IsNull() || value == Value(Value::List())) return Value::Map();
  if (!value.IsMap()) {
    return Mismatch(value, "a map", "Write indented \"key: value\" lines below it", path, problems);
  }
  if (key.kind == KeyKind::kMap) return value;
  if (key.kind == KeyKind::kSection) return CheckSection(value, *key.fields, path, problems);
  const Key section{.kind = KeyKind::kSection, .fields = key.fields};
  Value::Map entries;
  for (const auto& [name, item] : value.AsMap()) {
    const KeyPath item_path = path / name;
    if (name.empty()) problems.Error(path, "has an entry without a name", "Name it");
    if (Escaped(name) != name) {
      problems.Warn(item_path, "has a line break or another control character in its name",
                    "Remove it");
    }
    std::optional<Value> checked =
        key.kind == KeyKind::kStringMap   ? CheckText(item, item_path, problems)
        : key.kind == KeyKind::kResources ? CheckAmount(item, item_path, problems)
                                          : CheckMap(item, section, item_path, problems);
    if (!checked && key.kind == KeyKind::kNamedSections) checked.emplace(Value::Map());
    if (checked) entries.emplace_back(name, *std::move(checked));
  }
  return entries;
}

bool IsScalarKind(KeyKind kind) {
  return kind == KeyKind::kString || kind == KeyKind::kBool || kind == KeyKind::kInteger ||
         kind == KeyKind::kNumber;
}

// Where else a key belongs, since a wrong indentation is as common as a wrong spelling.
std::optional<std::string> HomeOfKey(absl::string_view name) {
  if (FindKey(ClusterKeys(), name) != nullptr) return "at the top level";
  for (const Key& key : ClusterKeys()) {
    if (key.fields == nullptr || FindKey(*key.fields, name) == nullptr) continue;
    return absl::StrCat(key.kind == KeyKind::kSection ? "under " : "under an entry of ", key.name);
  }
  return std::nullopt;
}

void ReportUnknownKey(const std::string& name, const std::vector<Key>& keys, const KeyPath& path,
                      Problems& problems) {
  if (problems.IsFull()) return;
  // What follows the colon is the value, and may be a secret.
  if (const size_t colon = name.find(':'); colon != std::string::npos) {
    problems.Doubt(path / name.substr(0, colon));
    problems.Error(path / name.substr(0, colon), "runs into its value",
                   "Put a space after the colon");
    return;
  }
  const std::vector<std::string> names = KeyNames(keys);
  if (const auto home = HomeOfKey(name)) {
    problems.Error(path / name, "unknown key here", absl::StrCat("Move it: it belongs ", *home));
    return;
  }
  const std::optional<std::string> meant = Nearest(name, names);
  if (meant) problems.Doubt(path / *meant);
  problems.Error(path / name, "unknown key",
                 meant || names.size() <= kMostKeysToList
                     ? SuggestAmong(name, names)
                     : "Remove it; docs/configuration.md lists the keys");
}

}  // namespace

std::optional<Value> CheckShape(const Value& value, const Key& key, const KeyPath& path,
                                Problems& problems) {
  if (value.IsNull() && key.kind != KeyKind::kStrings) return std::nullopt;
  switch (key.kind) {
    case KeyKind::kString:
      if (!key.choices.empty()) return CheckChoice(value, key, path, problems);
      // Ray's own examples write `head_node_type: {}` for none.
      if (value == Value(Value::Map())) return std::nullopt;
      return CheckText(value, path, problems);
    case KeyKind::kBool:
      if (value.IsBool()) return value;
      return Mismatch(value, "true or false", "Write one of the two, without quotes", path,
                      problems);
    case KeyKind::kInteger:
    case KeyKind::kNumber:
      return CheckNumber(value, key, path, problems);
    case KeyKind::kStrings:
      return CheckTexts(value, path, problems);
    case KeyKind::kAny:
      return value;
    default:
      return CheckMap(value, key, path, problems);
  }
}

Value CheckSection(const Value& section, const std::vector<Key>& keys, const KeyPath& path,
                   Problems& problems) {
  Value::Map entries;
  for (const auto& [name, value] : section.AsMap()) {
    const Key* key = FindKey(keys, name);
    if (key == nullptr) {
      ReportUnknownKey(name, keys, path, problems);
    } else if (auto checked = CheckShape(value, *key, path / name, problems)) {
      if (!key->ignored.empty()) problems.Warn(path / name, "has no effect", key->ignored);
      entries.emplace_back(name, *std::move(checked));
    } else if (value.IsNull() && IsScalarKind(key->kind)) {
      problems.Warn(path / name, "is blank, so its default applies",
                    "Give it a value, or remove it");
    }
  }
  return entries;
}

}  // namespace autoscaler::config
