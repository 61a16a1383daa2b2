#include "simulator/world/raylet.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "model/labels.h"

namespace autoscaler::world {
namespace {

constexpr Amount kWholeDevice = Amount::Units(1);
// Bounds the ledger of a node that claims an absurd number of GPUs.
constexpr int64_t kMostDevices = 4096;

}  // namespace

const ResourceName& Cpu() {
  static const auto* const name = new ResourceName("CPU");
  return *name;
}

const ResourceName& Gpu() {
  static const auto* const name = new ResourceName("GPU");
  return *name;
}

void Lease::GiveBack() {
  Resources& available = raylet->node_.available;
  for (const auto& [name, amount] : each) available.Set(name, available.Get(name) + amount * count);
  for (const auto& [device, amount] : devices) {
    raylet->free_by_device_[device] = raylet->free_by_device_[device] + amount;
  }
  raylet = nullptr;
}

Raylet::Raylet(RayNode node, uint64_t rank, absl::Time now)
    : node_(std::move(node)), rank_(rank), started_at_(now), idle_since_(now) {
  node_.available = node_.total;
  for (Amount left = std::min(node_.total.Get(Gpu()), Amount::Units(kMostDevices)); left > Amount();
       left = left - kWholeDevice) {
    free_by_device_.push_back(std::min(left, kWholeDevice));
  }
}

RayNode Raylet::View(absl::Time now) const {
  RayNode view = node_;
  UpdateView(now, view);
  return view;
}

void Raylet::UpdateView(absl::Time now, RayNode& view) const {
  view.status = IsBusy() || HasReservation() ? NodeStatus::kBusy : NodeStatus::kIdle;
  if (draining_) view.status = NodeStatus::kDraining;
  view.idle_for = view.status == NodeStatus::kIdle ? now - idle_since_ : absl::ZeroDuration();
  view.is_cordoned = false;
  if (view.available != node_.available) view.available = node_.available;
  if (!IsBusy()) view.activity.clear();
  if (IsBusy() && view.activity.empty()) view.activity = {"Busy workers."};
  if (!view.group_ids.empty()) view.total = node_.total;
  view.group_ids.clear();
  for (const auto& [group_id, resources] : bundles_by_group_) {
    view.group_ids.push_back(group_id);
    view.total = view.total.OverriddenBy(resources);
  }
}

int64_t Raylet::Room(const Shape& shape) const {
  if (draining_) return 0;
  int64_t room = std::numeric_limits<int64_t>::max();
  for (const auto& [name, amount] : shape.resources) {
    if (amount.IsZero()) continue;
    const Amount free = node_.available.Get(name);
    if (free < amount) return 0;
    room = std::min(room, free.ticks() / amount.ticks());
  }
  if (const Amount gpus = shape.resources.Get(Gpu()); !gpus.IsZero()) {
    const Amount piece = std::min(gpus, kWholeDevice);
    int64_t pieces = 0;
    for (const Amount free : free_by_device_) pieces += free.ticks() / piece.ticks();
    room = std::min(room, pieces / (gpus.ticks() / piece.ticks()));
  }
  return MeetsSelectors(node_.labels, shape.selectors) ? room : 0;
}

double Raylet::Utilization(const Resources& each, int64_t count) const {
  static const auto* const memory = new ResourceName("memory");
  double most = 0;
  for (const ResourceName* name : {&Cpu(), memory}) {
    const double total = node_.total.Get(*name).ToDouble();
    const double free = (node_.available.Get(*name) - each.Get(*name) * count).ToDouble();
    if (total > 0) most = std::max(most, 1 - free / total);
  }
  return most;
}

bool Raylet::Reserve(int bundle, Amount cpus) {
  const Amount free = node_.available.Get(Cpu());
  if (draining_ || free < cpus || !reserved_.emplace(bundle, cpus).second) return false;
  node_.available.Set(Cpu(), free - cpus);
  return true;
}

bool Raylet::Unreserve(int bundle, absl::Time now) {
  const auto reservation = reserved_.extract(bundle);
  if (!reservation) return false;
  node_.available.Set(Cpu(), node_.available.Get(Cpu()) + reservation.mapped());
  idle_since_ = now;
  return true;
}

Lease Raylet::Take(const Resources& each, int64_t count) {
  Lease lease{.raylet = this, .each = each, .count = count};
  for (const auto& [name, amount] : each) {
    node_.available.Set(name, node_.available.Get(name) - amount * count);
  }
  const int64_t piece = std::min(each.Get(Gpu()), kWholeDevice).ticks();
  Amount wanted = each.Get(Gpu()) * count;
  // Partly used devices first, which keeps the others whole.
  for (const bool whole : {false, true}) {
    for (size_t device = 0; device < free_by_device_.size() && !wanted.IsZero(); ++device) {
      Amount& free = free_by_device_[device];
      if ((free == kWholeDevice) != whole) continue;
      const Amount taken = std::min(wanted, Amount::FromTicks(free.ticks() / piece * piece));
      if (taken.IsZero()) continue;
      free = free - taken;
      wanted = wanted - taken;
      lease.devices.emplace_back(device, taken);
    }
  }
  return lease;
}

void Raylet::Detach(int64_t run, absl::Time now) {
  runs_.erase(run);
  if (runs_.empty()) idle_since_ = now;
}

void Raylet::ShowBundle(const std::string& group_id, size_t index, const Resources& bundle) {
  Resources& shown = bundles_by_group_[group_id];
  for (const auto& [name, amount] : bundle.OverriddenBy({{"bundle", 1000}})) {
    shown.Set(absl::StrCat(name.text(), "_group_", index, "_", group_id), amount);
    const ResourceName any_bundle(absl::StrCat(name.text(), "_group_", group_id));
    shown.Set(any_bundle, shown.Get(any_bundle) + amount);
  }
}

void Raylet::HideBundles(const std::string& group_id) { bundles_by_group_.erase(group_id); }

}  // namespace autoscaler::world
