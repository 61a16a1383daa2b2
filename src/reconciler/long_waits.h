#pragma once

#include <functional>

#include "reconciler/round.h"

// Instances that wait in their provider's queue. One that is overdue keeps its place, and other
// offerings are tried beside it. Whichever starts first takes the work, and the rest is cancelled.
namespace autoscaler::reconciler {

// Sets each node's `queued_until` and `is_overdue`, and updates `slow_offerings`.
void NoteLongWaits(Round& round, Inventory& inventory, Backoffs& backoffs);

// Amends a plan that counts on overdue nodes. `make_plan` plans with `fleet` as it then is. On
// return, `fleet` is the one that `plan` was made with.
void PlanAroundLongWaits(const State& state, const std::function<Plan()>& make_plan, Fleet& fleet,
                         Plan& plan);

}  // namespace autoscaler::reconciler
