#include "planner/cutting_stock/room.h"

#include <algorithm>

#include "autoscaler/amount.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kDeviceTicks = Amount::kTicksPerUnit;

}  // namespace

void AddPortion(Contents& contents, int item, int64_t count) {
  const auto place = std::ranges::lower_bound(contents, item, {}, &Portion::item);
  if (place != contents.end() && place->item == item) {
    place->count += count;
  } else {
    contents.insert(place, {item, count});
  }
}

int64_t CountOf(const Contents& contents, int item) {
  const auto held = std::ranges::find(contents, item, &Portion::item);
  return held == contents.end() ? 0 : held->count;
}

int64_t Room::FreeOfSparse(int dimension) const {
  const auto place = std::ranges::lower_bound(sparse_, dimension, {}, &Sparse::dimension);
  return place != sparse_.end() && place->dimension == dimension ? place->ticks : 0;
}

void Room::SetSparse(int dimension, int64_t ticks) {
  auto place = std::ranges::lower_bound(sparse_, dimension, {}, &Sparse::dimension);
  if (place != sparse_.end() && place->dimension == dimension) place = sparse_.erase(place);
  if (ticks != 0) sparse_.insert(place, {dimension, ticks});
}

void Room::SetDevices(int dimension, int64_t ticks) {
  const int64_t fraction = ticks % kDeviceTicks;
  Set(dimension, ticks - fraction);
  if (fraction == 0) return;
  open_devices_.push_back({dimension, fraction, 1});
  std::ranges::sort(open_devices_);
}

bool Room::FitsOpenDevice(const Need& need) const {
  return std::ranges::any_of(open_devices_, [&](const OpenDevices& open) {
    return open.dimension == need.dimension && open.ticks >= need.ticks;
  });
}

int64_t Room::Capacity(const Needs& needs) const {
  int64_t capacity = kUnbounded;
  for (const Need& need : needs) {
    int64_t units = 0;
    if (need.shares_device) {
      units = Free(need.dimension) / kDeviceTicks * (kDeviceTicks / need.ticks);
      for (const OpenDevices& open : open_devices_) {
        if (open.dimension == need.dimension) units += open.count * (open.ticks / need.ticks);
      }
    } else {
      units = Free(need.dimension) / need.ticks;
    }
    capacity = std::min(capacity, units);
  }
  return capacity;
}

int64_t Room::Left(int dimension) const {
  int64_t ticks = Free(dimension);
  for (const OpenDevices& open : open_devices_) {
    if (open.dimension == dimension) ticks += open.ticks * open.count;
  }
  return ticks;
}

void Room::Take(const Needs& needs, int64_t count) {
  for (const Need& need : needs) {
    if (need.shares_device) {
      TakeShares(need, count);
    } else {
      Set(need.dimension, Free(need.dimension) - need.ticks * count);
    }
    if (Free(need.dimension) >= 0) continue;
    // Device shares that fit in one order can overflow in another. Then treat the resource as full.
    Set(need.dimension, 0);
    std::erase_if(open_devices_,
                  [&](const OpenDevices& open) { return open.dimension == need.dimension; });
  }
}

void Room::TakeShares(const Need& need, int64_t count) {
  // Returns how many of the devices it used.
  const auto fill = [&](int64_t ticks, int64_t devices) {
    const int64_t each = ticks / need.ticks;
    const int64_t filled = std::min(devices, count / each);
    count -= filled * each;
    open_devices_.push_back({need.dimension, ticks - each * need.ticks, filled});
    if (filled == devices || count == 0) return filled;
    open_devices_.push_back({need.dimension, ticks - count * need.ticks, 1});
    count = 0;
    return filled + 1;
  };
  const size_t already_open = open_devices_.size();
  for (size_t i = 0; i < already_open && count > 0; ++i) {
    const OpenDevices open = open_devices_[i];
    if (open.dimension != need.dimension || open.ticks < need.ticks) continue;
    const int64_t used = fill(open.ticks, open.count);
    open_devices_[i].count -= used;
  }
  if (count > 0) {
    Set(need.dimension, Free(need.dimension) - fill(kDeviceTicks, kUnbounded) * kDeviceTicks);
  }
  std::erase_if(open_devices_,
                [](const OpenDevices& open) { return open.count == 0 || open.ticks == 0; });
  std::ranges::sort(open_devices_);
}

}  // namespace autoscaler::planner
