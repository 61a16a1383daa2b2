#pragma once

#include <optional>

#include "ledger/meter.h"
#include "reconciler/state.h"
#include "status/status.h"

namespace autoscaler::daemon {

// The machines that are paid for at the time of `status`, and what for. Unset until the daemon
// knows which machines there are, and their prices.
std::optional<ledger::Reading> ReadMachines(const reconciler::State& state,
                                            const status::Status& status);

}  // namespace autoscaler::daemon
