#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/snapshot.h"
#include "autoscaler/value.h"
#include "simulator/world/fields.h"

namespace autoscaler::world {

// Identical tasks, actors or placement groups. One that loses its node starts again.
struct Work {
  int64_t count = 1;
  // Of each task or actor.
  Shape shape;
  // Of each placement group; empty for tasks and actors.
  std::vector<Shape> bundles;
  // For tasks and actors, kSpread is Ray's SPREAD, and anything else its default policy.
  Strategy strategy = Strategy::kPack;
  // Counted from placement. Infinite for work that runs until it is cancelled.
  absl::Duration duration = absl::InfiniteDuration();
  // The GCS reports the demand without its selectors, as it does for NodeLabelSchedulingStrategy.
  bool hides_selectors = false;
  bool is_actor = false;
  // An actor that may be restarted on another node, where it runs until the same end.
  bool is_restartable = false;

  bool IsGroup() const { return !bundles.empty(); }
};

// Reads {tasks | actors: COUNT, resources, strategy, label_selector, seconds, restartable} or
// {groups: COUNT, bundles, strategy, label_selector, seconds}, as docs/simulation.md describes.
// The entry may also have `other_keys`, which are for the caller to read.
absl::StatusOr<Work> ReadWork(const Value& entry, const Keys& other_keys = {});

}  // namespace autoscaler::world
