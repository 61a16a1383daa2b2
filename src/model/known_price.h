#pragma once

#include <cstdint>
#include <optional>

namespace autoscaler {

// A sum of prices for JSON output: null rather than zero if the known prices sum to zero and some
// machines have no known price.
inline std::optional<double> KnownPrice(double sum, int64_t unpriced) {
  return sum == 0 && unpriced > 0 ? std::nullopt : std::optional(sum);
}

}  // namespace autoscaler
