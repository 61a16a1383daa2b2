#include "daemon/setup_slots.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "support/files.h"

namespace autoscaler::daemon {
namespace {

constexpr uint64_t kFewestSlots = 64;
constexpr uint64_t kMostSlots = 1024;
// A setup has two threads, two ssh processes and at times an rsync. They take a few megabytes,
// and most of the head's memory must be left to Ray.
constexpr uint64_t kMemoryPerSlot = uint64_t{16} << 20;
constexpr uint64_t kProcessesPerSlot = 8;
// A setup's log, and the pipes of a child process while that is being started.
constexpr uint64_t kFilesPerSlot = 8;
constexpr uint64_t kFilesForTheRest = 256;

uint64_t UsableMemory() {
  auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // A container's limit, under cgroup v2 and v1.
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    uint64_t limit = 0;
    if (absl::SimpleAtoi(ReadFile(file).value_or(""), &limit)) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

ProcessLimits RaiseAndReadLimits() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t wanted =
      std::min<rlim_t>(files.rlim_max, kFilesForTheRest + kMostSlots * kFilesPerSlot);
  const rlimit raised = {.rlim_cur = std::max(files.rlim_cur, wanted), .rlim_max = files.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  rlimit processes{};
  getrlimit(RLIMIT_NPROC, &processes);
  return {.memory_bytes = UsableMemory(),
          .open_files = files.rlim_cur,
          .processes = processes.rlim_cur};
}

int64_t SetupSlots(const ProcessLimits& limits) {
  const uint64_t spare_files = limits.open_files - std::min(limits.open_files, kFilesForTheRest);
  const uint64_t slots =
      std::min({std::clamp(limits.memory_bytes / kMemoryPerSlot, kFewestSlots, kMostSlots),
                spare_files / kFilesPerSlot, limits.processes / kProcessesPerSlot});
  return std::max<int64_t>(1, static_cast<int64_t>(slots));
}

}  // namespace autoscaler::daemon
