#include "consolidation/free_room.h"

#include <algorithm>

#include "model/labels.h"
#include "model/resource_kinds.h"

namespace autoscaler::consolidation {
namespace {

constexpr int64_t kDevice = Amount::kTicksPerUnit;

// At worst each fraction is on a device of its own, and all those devices are equally full.
Amount SurelyFree(Amount free, Amount total, const ResourceName& name,
                  const std::vector<Occupant>& occupants) {
  int64_t devices = total.ticks() / kDevice;
  int64_t fractions = 0;
  for (const Occupant& one : occupants) {
    const Amount held = one.shape.resources.Get(name);
    devices -= held.ticks() / kDevice * one.count;
    if (!held.IsWhole()) fractions += one.count;
  }
  const int64_t shared = std::min(fractions, devices);
  if (shared <= 1) return free;
  const int64_t whole = std::min(devices - shared, free.ticks() / kDevice) * kDevice;
  return Amount::FromTicks(whole + std::min((free.ticks() - whole) / shared, kDevice - 1));
}

}  // namespace

FreeRoom::FreeRoom(const RayNode& raylet, const std::vector<Occupant>& occupants)
    : raylet_(&raylet), free_(raylet.available) {
  for (const auto& [name, total] : raylet.total) {
    const Amount free = free_.Get(name);
    if (free.IsZero() && IsImplicitResource(name.text())) free_.Set(name, free);
    if (!free.IsZero() && free < total && IsAccelerator(name.text())) {
      free_.Set(name, SurelyFree(free, total, name, occupants));
    }
  }
}

Amount FreeRoom::Free(const ResourceName& name) const {
  const Amount free = free_.Get(name);
  const bool is_unlisted =
      free.IsZero() && IsImplicitResource(name.text()) && !free_.Has(name.text());
  return is_unlisted ? Amount::Units(1) : free;
}

bool FreeRoom::Fits(const Shape& shape) const {
  // An actor that holds nothing may still have asked for a node with a CPU.
  if (shape.resources.empty() && raylet_->total.Get("CPU") < Amount::Units(1)) return false;
  return std::ranges::all_of(shape.resources,
                             [&](const auto& need) { return need.second <= Free(need.first); }) &&
         MeetsSelectors(raylet_->labels, shape.selectors);
}

void FreeRoom::Take(const Shape& shape) {
  for (const auto& [name, amount] : shape.resources) {
    const int64_t free = Free(name).ticks();
    const int64_t fraction = free % kDevice;
    const bool opens_device =
        !amount.IsWhole() && amount.ticks() > fraction && IsAccelerator(name.text());
    free_.Set(name,
              Amount::FromTicks(opens_device ? free - fraction - kDevice +
                                                   std::max(fraction, kDevice - amount.ticks())
                                             : free - amount.ticks()));
  }
}

double FreeRoom::LeftAfter(const Shape& shape) const {
  double most = 0;
  for (const auto& [name, amount] : shape.resources) {
    const double total = raylet_->total.Get(name).ToDouble();
    if (total > 0) most = std::max(most, (Free(name) - amount).ToDouble() / total);
  }
  return most;
}

int64_t UnitsThatFit(const Resources& free, const Resources& each) {
  int64_t units = 1'000'000;
  for (const auto& [name, amount] : each) {
    if (amount.IsZero() || IsImplicitResource(name.text())) continue;
    units = std::min(units, free.Get(name).ticks() / amount.ticks());
  }
  return units;
}

bool MayFit(const RayNode& raylet, const Shape& shape) {
  return UnitsThatFit(raylet.available, shape.resources) > 0 &&
         MeetsSelectors(raylet.labels, shape.selectors);
}

}  // namespace autoscaler::consolidation
