#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "autoscaler/snapshot.h"
#include "autoscaler/value.h"

namespace autoscaler::history {

// All that the history keeps of a task, an actor or a placement group. It has no names.
struct WorkKind {
  enum class Type : uint8_t { kTask, kActor, kRestartableActor, kGroup };

  Type type = Type::kTask;
  // One, or for a placement group one for each bundle.
  std::vector<Shape> shapes;
  Strategy strategy = Strategy::kPack;

  auto operator<=>(const WorkKind&) const = default;
};

// The shape without what ties it to one node or one placement group of the recorded cluster.
Shape ReplayableShape(const Shape& shape);

Value ShapeToValue(const Shape& shape);
Shape ShapeFromValue(const Value& value);
Value KindToValue(const WorkKind& kind);
// Unset if it is malformed.
std::optional<WorkKind> KindFromValue(const Value& value);

}  // namespace autoscaler::history
