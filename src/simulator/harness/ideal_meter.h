#pragma once

#include <map>
#include <optional>
#include <vector>

#include "autoscaler/policy.h"
#include "simulator/harness/rig/peers.h"

namespace autoscaler::harness {

// Adds up the price of the cheapest fleet for what runs at each instant, the head included.
class IdealMeter {
 public:
  IdealMeter(Policy policy, const HardwareSource& hardware);

  // Call it, in order of time, whenever more or less of some work runs.
  void Count(absl::Duration at, const world::Work& work, int64_t change);
  // Unset if one of those fleets has no price.
  std::optional<double> CostUntil(absl::Duration end) const;

 private:
  // What is placed as one: the shape of a task or an actor, or a placement group.
  struct Kind {
    Shape shape;
    std::vector<Shape> bundles;
    Strategy strategy = Strategy::kPack;

    auto operator<=>(const Kind&) const = default;
  };
  struct Change {
    absl::Duration at;
    size_t kind = 0;
    int64_t count = 0;
  };
  // How many of each kind run.
  using Running = std::map<size_t, int64_t>;

  // Calls `visit` with each span of time in which nothing changes, and its length in hours.
  template <typename Visit>
  void Replay(absl::Duration end, const Visit& visit) const;
  std::optional<double> PriceOf(const Running& running) const;
  std::optional<double> Estimate(absl::Duration end) const;

  // With the resources that machines really have.
  Policy policy_;
  RayNode head_;
  std::map<Kind, size_t> indexes_;
  std::vector<const Kind*> kinds_;
  std::vector<Change> changes_;
};

}  // namespace autoscaler::harness
