#pragma once

#include <span>

#include "ledger/run.h"
#include "status/cost.h"

namespace autoscaler::ledger {

// Sums up the runs, which are oldest first. There must be at least one.
status::CostReport ReportOn(std::span<const Run> runs);

}  // namespace autoscaler::ledger
