#pragma once

#include <array>

namespace autoscaler {

// The labels that Ray adds to a node by itself, and that the next node of its type will have too.
inline constexpr std::array kDetectedTypeLabels = {
    "ray.io/accelerator-type", "ray.io/availability-region", "ray.io/market-type",
    "ray.io/tpu-pod-type", "ray.io/tpu-topology"};

}  // namespace autoscaler
