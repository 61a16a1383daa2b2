#pragma once

#include <cstdint>
#include <vector>

#include "autoscaler/snapshot.h"
#include "model/survey.h"

namespace autoscaler::consolidation {

// What a raylet is sure to have room for. Points into the snapshot.
class FreeRoom {
 public:
  // Ray reports only the sum of a node's free GPU. `occupants` tell over how many devices that may
  // be scattered.
  FreeRoom(const RayNode& raylet, const std::vector<Occupant>& occupants);

  bool Fits(const Shape& shape) const;
  // The shape must fit.
  void Take(const Shape& shape);
  // The largest share that would be left of any resource that the shape asks for.
  double LeftAfter(const Shape& shape) const;

 private:
  Amount Free(const ResourceName& name) const;

  const RayNode* raylet_;
  // Of an accelerator: whole devices, and a fraction of one more.
  Resources free_;
};

// How many units `free` holds by its sums alone, and at most a million.
int64_t UnitsThatFit(const Resources& free, const Resources& each);

// Whether Ray may place the shape on the raylet now. It errs the other way from FreeRoom.
bool MayFit(const RayNode& raylet, const Shape& shape);

}  // namespace autoscaler::consolidation
