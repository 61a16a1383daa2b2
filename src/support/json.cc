#include "support/json.h"

#include <algorithm>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/files.h"

namespace autoscaler {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxJsonDepth = 100;

absl::StatusOr<Value> FromJson(const Json& json, int depth) {
  if (depth > kMaxJsonDepth) {
    return absl::InvalidArgumentError(absl::StrCat("JSON is nested deeper than ", kMaxJsonDepth));
  }
  if (json.is_boolean()) return Value(json.get<bool>());
  if (json.is_string()) return Value(json.get<std::string>());
  if (json.is_number()) {
    const bool too_large = json.is_number_unsigned() &&
                           json.get<uint64_t>() > uint64_t{std::numeric_limits<int64_t>::max()};
    return json.is_number_float() || too_large ? Value(json.get<double>())
                                               : Value(json.get<int64_t>());
  }
  if (json.is_null()) return Value();
  Value::List list;
  Value::Map map;
  for (auto item = json.begin(); item != json.end(); ++item) {
    absl::StatusOr<Value> value = FromJson(*item, depth + 1);
    if (!value.ok()) return value;
    if (json.is_object()) {
      map.emplace_back(item.key(), *std::move(value));
    } else {
      list.push_back(*std::move(value));
    }
  }
  return json.is_object() ? Value(std::move(map)) : Value(std::move(list));
}

Json AsJson(const Value& value) {
  if (value.IsBool()) return value.AsBool();
  if (value.IsInt()) return value.AsInt();
  if (value.IsNumber()) return value.AsDouble();
  if (value.IsString()) return value.AsString();
  if (value.IsNull()) return nullptr;
  Json json = value.IsMap() ? Json::object() : Json::array();
  for (const Value& item : value.AsList()) json.push_back(AsJson(item));
  for (const auto& [key, item] : value.AsMap()) json[key] = AsJson(item);
  return json;
}

std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void AppendJsonString(const std::string& text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    absl::StrAppend(&out, "\"", text, "\"");
  } else {
    out += Dump(text);
  }
}

// The same bytes as Dump gives, on which the state file's checksum depends, but without a second
// tree: a large status is megabytes.
void AppendJson(const Value& value, std::string& out) {
  absl::string_view separator;
  if (value.IsMap()) {
    out += '{';
    for (const auto& [key, item] : value.AsMap()) {
      absl::StrAppend(&out, std::exchange(separator, ","));
      AppendJsonString(key, out);
      out += ':';
      AppendJson(item, out);
    }
    out += '}';
  } else if (value.IsList()) {
    out += '[';
    for (const Value& item : value.AsList()) {
      absl::StrAppend(&out, std::exchange(separator, ","));
      AppendJson(item, out);
    }
    out += ']';
  } else if (value.IsString()) {
    AppendJsonString(value.AsString(), out);
  } else if (value.IsInt()) {
    absl::StrAppend(&out, value.AsInt());
  } else {
    out += Dump(AsJson(value));
  }
}

}  // namespace

absl::StatusOr<Value> ParseJson(absl::string_view text) {
  try {
    return FromJson(Json::parse(text.begin(), text.end()), 0);
  } catch (const Json::exception& error) {
    if (absl::StrContains(text, '\0')) {
      return absl::InvalidArgumentError("not JSON: this is UTF-16 or binary; save it as UTF-8");
    }
    // The library's message starts with its own error number, in brackets.
    const absl::string_view message = error.what();
    return absl::InvalidArgumentError(
        absl::StrCat("not JSON:", message.substr(message.find(']') + 1)));
  }
}

Value ReadJsonOrNull(const std::filesystem::path& path) {
  return ParseJson(ReadFile(path).value_or("")).value_or(Value());
}

std::string ToJson(const Value& value) {
  std::string json;
  AppendJson(value, json);
  return json;
}

std::string ToPrettyJson(const Value& value) { return Dump(AsJson(value), 2); }

std::string ToPythonJson(const Value& value) {
  std::vector<std::string> items;
  for (const Value& item : value.AsList()) items.push_back(ToPythonJson(item));
  if (value.IsList()) return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
  const std::map<std::string, Value> sorted(value.AsMap().begin(), value.AsMap().end());
  for (const auto& [key, item] : sorted) {
    items.push_back(absl::StrCat(ToPythonJson(key), ": ", ToPythonJson(item)));
  }
  if (value.IsMap()) return absl::StrCat("{", absl::StrJoin(items, ", "), "}");
  return AsJson(value).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Value ToValue(const Resources& resources) {
  Value::Map map;
  for (const auto& [name, amount] : resources) {
    map.emplace_back(name.text(), amount.IsWhole() ? Value(amount.ticks() / Amount::kTicksPerUnit)
                                                   : Value(amount.ToDouble()));
  }
  return map;
}

Resources ResourcesFromValue(const Value& amounts) {
  Resources resources;
  for (const auto& [name, units] : amounts.AsMap()) {
    resources.Set(name, Amount::FromDouble(units.AsDouble()).value_or(Amount()));
  }
  return resources;
}

Value ToValue(const Labels& labels) { return Value::Map(labels.begin(), labels.end()); }

Labels LabelsFromValue(const Value& labels) {
  Labels texts;
  for (const auto& [key, text] : labels.AsMap()) texts[key] = text.AsString();
  return texts;
}

}  // namespace autoscaler
