#include "gcs/snapshot_values.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "model/typed_amount.h"
#include "support/json.h"

namespace autoscaler::gcs {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

absl::Status IsNullError(absl::string_view path) {
  return absl::InvalidArgumentError(absl::StrCat(path, " is null; give it a value, or remove it"));
}

// A later Ray may have names that we lack, but it writes them in the same way.
bool IsEnumName(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isupper(letter) || absl::ascii_isdigit(letter) || letter == '_';
  });
}

absl::Status SettleMessage(Value& json, const Descriptor& message, const std::string& prefix);

absl::Status SettleMap(Value& map, const FieldDescriptor& field, const std::string& path) {
  const bool has_amounts =
      field.message_type()->map_value()->type() == FieldDescriptor::TYPE_DOUBLE;
  Value::Map entries = map.AsMap();
  for (auto& [name, item] : entries) {
    if (item.IsNull()) return IsNullError(absl::StrCat(path, ".", name));
    if (!has_amounts || !item.IsString() || !IsCountedInBytes(name)) continue;
    const absl::StatusOr<Amount> bytes = ReadAmount(name, item);
    RETURN_IF_ERROR(WithContext(bytes.status(), path));
    item = bytes->ToDouble();
  }
  map = std::move(entries);
  return absl::OkStatus();
}

absl::Status SettleField(Value& value, const FieldDescriptor& field, const std::string& path) {
  if (field.is_map()) return value.IsMap() ? SettleMap(value, field, path) : absl::OkStatus();
  if (value.IsList()) {
    Value::List items = value.AsList();
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string item_path = absl::StrCat(path, "[", i, "]");
      if (items[i].IsNull()) return IsNullError(item_path);
      RETURN_IF_ERROR(SettleField(items[i], field, item_path));
    }
    value = std::move(items);
    return absl::OkStatus();
  }
  // Any other null is an empty or absent field, as Go and pandas write one.
  if (value.IsNull() && (field.name() == "count" || field.name() == "request")) {
    return IsNullError(path);
  }
  if (field.enum_type() != nullptr && value.IsString() && !IsEnumName(value.AsString())) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is ", ToJson(value),
                                                   "; write a name in capitals, such as ",
                                                   field.enum_type()->value(1)->name()));
  }
  if (field.message_type() == nullptr) return absl::OkStatus();
  return SettleMessage(value, *field.message_type(), path + ".");
}

absl::Status SettleMessage(Value& json, const Descriptor& message, const std::string& prefix) {
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    const std::string& name = json.Has(field.name()) ? field.name() : field.json_name();
    if (json.Has(name)) RETURN_IF_ERROR(SettleField(json.Edit(name), field, prefix + name));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SettleValues(Value& json, const Descriptor& message) {
  return SettleMessage(json, message, "");
}

}  // namespace autoscaler::gcs
