#pragma once

#include <cstdint>
#include <optional>

namespace autoscaler {

// A sum of prices as JSON gives it: null, and not zero, if all that it has to go on is that the
// price of some machines is unknown.
inline std::optional<double> KnownPrice(double sum, int64_t unpriced) {
  return sum == 0 && unpriced > 0 ? std::nullopt : std::optional(sum);
}

}  // namespace autoscaler
