#pragma once

#include <cstdint>
#include <iterator>
#include <random>

#include "absl/time/time.h"

namespace autoscaler::world {

// The same seed gives the same draws everywhere, which the standard's distributions do not promise.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  // In [0, 1).
  double Fraction() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  bool Chance(double probability) { return probability > 0 && Fraction() < probability; }

  // Both ends included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Bits() % static_cast<uint64_t>(high - low + 1));
  }
  absl::Duration Between(absl::Duration low, absl::Duration high) {
    return low == high ? low : low + (high - low) * Fraction();
  }

  // `items` must not be empty.
  template <typename Range>
  const auto& Pick(const Range& items) {
    return *std::next(std::begin(items), Between(0, std::ssize(items) - 1));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace autoscaler::world
