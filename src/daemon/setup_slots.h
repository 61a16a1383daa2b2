#pragma once

#include <cstdint>

namespace autoscaler::daemon {

// What this process may use.
struct ProcessLimits {
  uint64_t memory_bytes = 0;
  uint64_t open_files = 0;
  // Threads count too.
  uint64_t processes = 0;
};

// First raises the soft limit on open files, as far as setups could need and the hard limit allows.
ProcessLimits RaiseAndReadLimits();

// How many hosts can be set up at once: from 64 to 1,024 by memory, and fewer only where the limit
// on files or on processes would be broken.
int64_t SetupSlots(const ProcessLimits& limits);

}  // namespace autoscaler::daemon
