#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"

namespace autoscaler::kuberay {

// A Kubernetes quantity ("500m", "1.5Gi", "2e3", or a number), exactly, rounded up to a whole
// number. Refuses what is negative or too large for an Amount.
absl::StatusOr<int64_t> RoundUpQuantity(const Value& quantity);

// Whether it is a valid quantity that RoundUpQuantity changes.
bool IsFractionalQuantity(const Value& quantity);

}  // namespace autoscaler::kuberay
