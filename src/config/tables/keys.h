#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace autoscaler::config {

enum class KeyKind {
  kString,
  kBool,
  // A whole number within the key's range.
  kInteger,
  // A finite number within the key's range.
  kNumber,
  kStrings,
  // Any keys, with any values.
  kMap,
  kStringMap,
  kResources,
  // Only the keys in `fields`.
  kSection,
  // Names, each with the keys in `fields`.
  kNamedSections,
  kAny,
};

enum class KeyOrigin {
  kRay,
  // Stock Ray refuses keys of the next two origins.
  kOurs,
  kLegacy,
};

// One key of a cluster file. The tables of these drive the checks, the suggestions for misspelt
// keys, the JSON Schema and the test of the reference.
struct Key {
  absl::string_view name;
  KeyKind kind = KeyKind::kAny;
  absl::string_view summary;
  KeyOrigin origin = KeyOrigin::kRay;
  const std::vector<Key>* fields = nullptr;
  int64_t minimum = 0;
  // Low enough that sums of counts cannot overflow.
  int64_t maximum = 1'000'000'000'000;
  // If not empty, the key has no effect, and this is the advice in its warning.
  absl::string_view ignored;
  // Only for a provider's keys.
  bool required = false;
  // If not empty, the only texts that the key may have.
  std::vector<std::string> choices;
};

// The top-level keys. For the keys of `provider`, see config/provider_descriptor.h.
const std::vector<Key>& ClusterKeys();

const Key* FindKey(const std::vector<Key>& keys, absl::string_view name);
std::vector<std::string> KeyNames(const std::vector<Key>& keys);

}  // namespace autoscaler::config
