#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"
#include "model/controls.h"

// The operator's `pause` and `drain` as JSON, in a file and on the daemon's socket.
namespace autoscaler::store {

// Atomic and durable. With no orders, it removes the file.
absl::Status SaveControls(const std::filesystem::path& path, const Controls& controls);
// No orders if there is no file.
absl::StatusOr<Controls> LoadControls(const std::filesystem::path& path);

Value ControlsToValue(const Controls& controls);
// Unset if the value is damaged, or of a later format.
std::optional<Controls> ControlsFromValue(const Value& value);

}  // namespace autoscaler::store
