#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace autoscaler::node_setup {

// Calls `work` for each index below `count`, a bounded number at once. A failure does not stop the
// other calls. The result has the code and kind of the first failure, and the messages of all.
absl::Status InParallel(size_t count, const std::function<absl::Status(size_t)>& work);

// Sleeps, but not past a stop request.
void Pause(absl::Duration duration, std::stop_token stop);

}  // namespace autoscaler::node_setup
