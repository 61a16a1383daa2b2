#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"

// Checked reading of the maps that describe work and machines. Errors are InvalidArgument and name
// the key.
namespace autoscaler::world {

using Keys = std::vector<absl::string_view>;

// Refuses anything but a map with some of these keys.
absl::Status CheckKeys(const Value& map, const Keys& known);

// These give nothing where the key is absent.
absl::StatusOr<std::optional<int64_t>> ReadCount(const Value& map, absl::string_view key,
                                                 int64_t most);
absl::StatusOr<std::optional<absl::Duration>> ReadSeconds(const Value& map, absl::string_view key);

// `amounts` is a map from names to numbers, or null.
absl::StatusOr<Resources> ReadResources(const Value& amounts);

}  // namespace autoscaler::world
