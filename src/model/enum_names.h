#pragma once

#include <optional>

#include "absl/strings/string_view.h"

namespace autoscaler {

// An enum that is stored or shown has one table of names: a function Name, whose switch has no
// default so that the compiler finds a missing case, and which gives "" past the last value.
template <typename Enum>
std::optional<Enum> FromName(absl::string_view name) {
  for (int value = 0; !Name(static_cast<Enum>(value)).empty(); ++value) {
    if (Name(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  return std::nullopt;
}

}  // namespace autoscaler
