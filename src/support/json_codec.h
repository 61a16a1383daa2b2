#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"
#include "model/enum_names.h"
#include "support/json.h"

namespace autoscaler {

// What is written for a field that is empty, unset, zero or false.
enum class IfEmpty : uint8_t { kWrite, kNull, kOmit };

// Structs to and from JSON, by one list of their fields. `Format` has the static functions
//
//   Fields(T&, auto field)         for each struct; calls field(KEY, MEMBER[, IfEmpty]) per member
//   Encode(T), Decode(Value, T&)   for double, absl::Time and Resources
//
// An enum, or a variant of two, is written by its Name. A missing key leaves its member as it is.
template <typename Format>
class JsonCodec {
 public:
  template <typename T>
  static Value Encode(const T& source) {
    if constexpr (kIsUpToFormat<T>) {
      return Format::Encode(source);
    } else if constexpr (std::is_enum_v<T>) {
      return Name(source);
    } else if constexpr (requires { source.valueless_by_exception(); }) {
      return std::visit([](auto chosen) { return Encode(chosen); }, source);
    } else if constexpr (requires { source.has_value(); }) {
      return source ? Encode(*source) : Value();
    } else if constexpr (std::integral<T> || std::same_as<T, std::string>) {
      return source;
    } else if constexpr (requires { typename T::mapped_type; }) {
      Value::Map map;
      for (const auto& [key, item] : source) map.emplace_back(key, Encode(item));
      return map;
    } else if constexpr (std::ranges::range<T>) {
      Value::List list;
      for (const auto& item : source) list.push_back(Encode(item));
      return list;
    } else {
      Value::Map map;
      // The one list of fields serves both ways, so it cannot take a const struct.
      Format::Fields(const_cast<T&>(source),
                     [&](const char* key, const auto& member, IfEmpty if_empty = IfEmpty::kWrite) {
                       const bool is_left_out = if_empty != IfEmpty::kWrite && IsEmpty(member);
                       if (!is_left_out) map.emplace_back(key, Encode(member));
                       if (is_left_out && if_empty == IfEmpty::kNull)
                         map.emplace_back(key, Value());
                     });
      return map;
    }
  }

  // The same as ToJson(Encode(source)) for a struct, but only one item of its lists is a tree at a
  // time: that of 10,000 nodes would take tens of megabytes.
  template <typename T>
  static std::string Text(const T& source) {
    std::string text = "{";
    Format::Fields(const_cast<T&>(source),
                   [&](const char* key, const auto& member, IfEmpty if_empty = IfEmpty::kWrite) {
                     const bool is_left_out = if_empty != IfEmpty::kWrite && IsEmpty(member);
                     if (is_left_out && if_empty == IfEmpty::kOmit) return;
                     absl::StrAppend(&text, text.size() > 1 ? "," : "", ToJson(key), ":");
                     if (is_left_out) {
                       text += "null";
                     } else {
                       AppendText(member, text);
                     }
                   });
    text += '}';
    return text;
  }

  // False if some enum has a name that this release does not know. The rest is read all the same.
  template <typename T>
  static bool Decode(const Value& value, T& target) {
    bool is_known = true;
    if (value.IsNull()) return true;
    if constexpr (kIsUpToFormat<T>) {
      Format::Decode(value, target);
    } else if constexpr (std::is_enum_v<T>) {
      const std::optional<T> named = FromName<T>(value.AsString());
      target = named.value_or(target);
      is_known = named.has_value();
    } else if constexpr (requires { target.valueless_by_exception(); }) {
      static_assert(std::variant_size_v<T> == 2);
      is_known = Decode(value, target.template emplace<0>()) ||
                 Decode(value, target.template emplace<1>());
    } else if constexpr (requires { target.has_value(); }) {
      is_known = Decode(value, target.emplace());
    } else if constexpr (std::integral<T>) {
      target = static_cast<T>(value.AsInt(value.AsBool() ? 1 : 0));
    } else if constexpr (std::same_as<T, std::string>) {
      target = value.AsString();
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (const auto& [key, item] : value.AsMap()) is_known &= Decode(item, target[key]);
    } else if constexpr (std::ranges::range<T>) {
      for (const Value& item : value.AsList()) is_known &= Decode(item, target.emplace_back());
    } else {
      Format::Fields(target, [&](const char* key, auto& member, IfEmpty = IfEmpty::kWrite) {
        is_known &= Decode(value[key], member);
      });
    }
    return is_known;
  }

 private:
  template <typename T>
  static void AppendText(const T& member, std::string& text) {
    text += ToJson(Encode(member));
  }
  template <typename T>
  static void AppendText(const std::vector<T>& list, std::string& text) {
    text += '[';
    for (const T& item : list)
      absl::StrAppend(&text, &item == list.data() ? "" : ",", ToJson(Encode(item)));
    text += ']';
  }

  template <typename T>
  static constexpr bool kIsUpToFormat =
      std::same_as<T, double> || std::same_as<T, absl::Time> || std::same_as<T, Resources>;

  template <typename T>
  static bool IsEmpty(const T& member) {
    if constexpr (requires { member.empty(); }) return member.empty();
    if constexpr (std::constructible_from<bool, T>) return !static_cast<bool>(member);
    return false;
  }
};

}  // namespace autoscaler
