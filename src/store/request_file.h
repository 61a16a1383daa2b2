#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"
#include "model/operator_request.h"

// The operator's request as a JSON file, which `autoscaler request` writes and the daemon reads.
namespace autoscaler::store {

// Atomic and durable. A request without bundles removes the file.
absl::Status SaveRequest(const std::filesystem::path& path, const OperatorRequest& request);

// Returns a request without bundles if there is no file. The request may have expired.
absl::StatusOr<OperatorRequest> LoadRequest(const std::filesystem::path& path);

// `bundles` and `expires_at`, as in the file and in the JSON of `request` and `status`.
Value RequestToValue(const OperatorRequest& request);
// {"CPU": 4, "memory": 8e9}
absl::StatusOr<Shape> BundleFromValue(const Value& resources);

}  // namespace autoscaler::store
