#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"

// Reads a Protobuf message in place. For replies with an entry for each node or actor, where the
// generated classes would allocate for every string and build a hash table for every map.
namespace autoscaler {

// A field's number and wire type, as a `case` for WireField::tag.
constexpr uint64_t VarintTag(uint64_t number) { return number << 3; }
constexpr uint64_t DoubleTag(uint64_t number) { return number << 3 | 1; }
constexpr uint64_t BytesTag(uint64_t number) { return number << 3 | 2; }

struct WireField {
  uint64_t tag = 0;
  uint64_t varint = 0;
  // Of any other wire type.
  absl::string_view bytes;
};

inline bool ConsumeVarint(absl::string_view& bytes, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

// Calls `visit` with each field. False if the message is malformed.
template <typename Visit>
[[nodiscard]] bool ForEachField(absl::string_view message, const Visit& visit) {
  while (!message.empty()) {
    WireField field;
    if (!ConsumeVarint(message, field.tag) || field.tag < VarintTag(1)) return false;
    const uint64_t type = field.tag & 7;
    uint64_t size = type == 1 ? 8 : type == 5 ? 4 : 0;
    if (type == 0 || type == 2) {
      if (!ConsumeVarint(message, type == 0 ? field.varint : size)) return false;
    } else if (size == 0) {
      return false;
    }
    if (size > message.size()) return false;
    field.bytes = message.substr(0, size);
    message.remove_prefix(size);
    visit(field);
  }
  return true;
}

// An entry of a map from strings to strings or doubles.
struct WireMapEntry {
  absl::string_view key;
  absl::string_view text;
  double number = 0;

  [[nodiscard]] bool Read(absl::string_view entry) {
    static_assert(std::endian::native == std::endian::little);
    *this = {};
    return ForEachField(entry, [&](const WireField& field) {
      if (field.tag == BytesTag(1)) key = field.bytes;
      if (field.tag == BytesTag(2)) text = field.bytes;
      if (field.tag == DoubleTag(2)) std::memcpy(&number, field.bytes.data(), sizeof number);
    });
  }
};

}  // namespace autoscaler
