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
  Room() = default;
  explicit Room(size_t dimensions) : free_(dimensions) {}

  void Set(int dimension, int64_t ticks) { free_[dimension] = ticks; }
  // For an accelerator. Any fraction is taken to be on one device.
  void SetDevices(int dimension, int64_t ticks);

  bool Fits(const Needs& needs) const {
    for (const Need& need : needs) {
      if (need.ticks > free_[need.dimension] && !(need.shares_device && FitsOpenDevice(need))) {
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
  size_t dimensions() const { return free_.size(); }

  auto operator<=>(const Room&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Room& room) {
    return H::combine(std::move(state), room.free_, room.open_devices_.size());
  }

 private:
  // Devices that are partly taken, and have the same amount left.
  struct OpenDevices {
    int dimension = 0;
    int64_t ticks = 0;
    int64_t count = 0;

    auto operator<=>(const OpenDevices&) const = default;
  };

  bool FitsOpenDevice(const Need& need) const;
  void TakeShares(const Need& need, int64_t count);

  // For an accelerator, only the untouched devices.
  std::vector<int64_t> free_;
  // Sorted.
  std::vector<OpenDevices> open_devices_;
};

}  // namespace autoscaler::planner
