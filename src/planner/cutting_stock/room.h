#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace autoscaler::planner {

// Larger than any real count, yet a count can be added to it without overflow.
inline constexpr int64_t kUnbounded = int64_t{1} << 60;

// What a unit of work takes of one resource. Dimensions number the resources that demand names.
struct Need {
  int dimension = 0;
  // A fraction of one accelerator, which cannot span two devices.
  bool shares_device = false;
  // Only caps the units on a host, and says nothing of their size.
  bool is_quota = false;
  int64_t ticks = 0;
};

using Needs = std::vector<Need>;

// Some units of one item.
struct Portion {
  int item = 0;
  int64_t count = 0;

  auto operator<=>(const Portion&) const = default;
};

// Sorted by item.
using Contents = std::vector<Portion>;

void AddPortion(Contents& contents, int item, int64_t count);
// Zero for an item that is absent. The portions need not be sorted.
int64_t CountOf(const Contents& contents, int item);

// What is free on one host.
class Room {
 public:
  // The amount, above zero, of a dimension beyond the dense ones.
  struct Sparse {
    int dimension = 0;
    int64_t ticks = 0;

    bool operator==(const Sparse&) const = default;
    // Lists of these are ordered as they would be with the zeros written out.
    std::strong_ordering operator<=>(const Sparse& other) const {
      return std::pair(other.dimension, ticks) <=> std::pair(dimension, other.ticks);
    }

    template <typename H>
    friend H AbslHashValue(H state, const Sparse& sparse) {
      return H::combine(std::move(state), sparse.dimension, sparse.ticks);
    }
  };

  Room() = default;
  // Further dimensions take memory only where the host has some: each node has a `node:IP`.
  explicit Room(size_t dense_dimensions) : dense_(dense_dimensions) {}

  void Set(int dimension, int64_t ticks) {
    if (dimension < std::ssize(dense_)) {
      dense_[dimension] = ticks;
    } else {
      SetSparse(dimension, ticks);
    }
  }
  // For an accelerator. Any fraction is taken to be on one device.
  void SetDevices(int dimension, int64_t ticks);

  bool Fits(const Needs& needs) const {
    for (const Need& need : needs) {
      if (need.ticks > Free(need.dimension) && !(need.shares_device && FitsOpenDevice(need))) {
        return false;
      }
    }
    return true;
  }
  // How many units fit; kUnbounded if they need nothing.
  int64_t Capacity(const Needs& needs) const;
  // The units must fit. Fractions go to the fullest device that holds them, as in the raylet.
  void Take(const Needs& needs, int64_t count);
  // The free ticks, including those on partly used devices.
  int64_t Left(int dimension) const;
  const std::vector<Sparse>& sparse() const { return sparse_; }

  auto operator<=>(const Room&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Room& room) {
    return H::combine(std::move(state), room.dense_, room.sparse_, room.open_devices_.size());
  }

 private:
  // Devices that are partly taken, and have the same amount left.
  struct OpenDevices {
    int dimension = 0;
    int64_t ticks = 0;
    int64_t count = 0;

    auto operator<=>(const OpenDevices&) const = default;
  };

  // For an accelerator, only the untouched devices.
  int64_t Free(int dimension) const {
    if (static_cast<size_t>(dimension) < dense_.size()) [[likely]]
      return dense_[dimension];
    return FreeOfSparse(dimension);
  }
  [[gnu::pure]] int64_t FreeOfSparse(int dimension) const;
  void SetSparse(int dimension, int64_t ticks);
  bool FitsOpenDevice(const Need& need) const;
  void TakeShares(const Need& need, int64_t count);

  std::vector<int64_t> dense_;
  // By ascending dimension.
  std::vector<Sparse> sparse_;
  // Sorted.
  std::vector<OpenDevices> open_devices_;
};

}  // namespace autoscaler::planner
