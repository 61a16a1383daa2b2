#pragma once

#include "simulator/harness/meter.h"
#include "simulator/harness/rig/rig.h"
#include "simulator/harness/workload.h"

// A workload in the simulated world, whichever autoscaler scales it.
namespace autoscaler::harness {

// `type` may be as launched, with the size and the price of one offering.
absl::StatusOr<world::Hardware> HardwareIn(const Workload& workload, const NodeType& type);

// The cloud that the workload describes. HardwareIn must succeed for every type that is launched.
RigOptions OptionsFor(const Workload& workload);

// Submits the work on time, and meters the cluster. Faults are left to the caller.
class WorkloadRun {
 public:
  WorkloadRun(Stage& stage, const Workload& workload);

  void RunUntil(absl::Duration elapsed);

  // When the last work known so far arrives or ends, or the last fault begins.
  absl::Duration busy_until() const { return busy_until_; }
  Meter& meter() { return meter_; }
  const Meter& meter() const { return meter_; }

 private:
  void Submit(const Arrival& arrival, int64_t times);

  Stage& stage_;
  Meter meter_;
  absl::Duration busy_until_;
};

}  // namespace autoscaler::harness
