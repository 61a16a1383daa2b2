#pragma once

#include <cmath>

namespace autoscaler {

// Rounds a figure for JSON, to hide floating-point noise such as 0.30000000000000004.
inline double ToMillionths(double number) { return std::round(number * 1e6) / 1e6; }

}  // namespace autoscaler
