#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "history/work_kind.h"

namespace autoscaler::history {

// What ran on a cluster, and what its machines cost. Its spans count from its beginning, and leave
// out the gaps in which nothing was recorded.
struct History {
  struct Run {
    // An index into `kinds`.
    size_t kind = 0;
    int64_t count = 0;
    // How many ran one after the other in the place of each.
    int64_t turns = 1;
    absl::Duration submitted;
    absl::Duration started;
    // Infinite if it still ran at the end.
    absl::Duration ended = absl::InfiniteDuration();
  };
  // Each of these two holds until the next.
  struct Fleet {
    absl::Duration at;
    int64_t workers = 0;
    double price_per_hour = 0;
    int64_t unpriced = 0;
  };
  struct Floor {
    absl::Duration at;
    std::vector<Request> requests;
  };
  struct SeenType {
    std::string spec_hash;
    Resources resources;
    std::vector<absl::Duration> boot_times;
  };

  std::string cluster_name;
  // On the system's clock.
  absl::Time from;
  absl::Time to;
  absl::Duration length;
  absl::Duration minimum_billed_time;
  std::vector<WorkKind> kinds;
  std::vector<Run> runs;
  std::vector<Fleet> fleet;
  std::vector<Floor> floors;
  std::map<std::string, SeenType> node_types;

  // What is missing from it. See format.h for `unseen` and `coarse`.
  int64_t gaps = 0;
  absl::Duration gap_time;
  int64_t damaged_lines = 0;
  int64_t unseen = 0;
  absl::Duration coarse;
};

bool LooksLikeHistory(absl::string_view text);

// The latest part of a history, of at most the length `most`. The text may be several files one
// after the other; of a segment that comes twice, the longer copy counts. Damaged lines are
// skipped. Fails if nothing was recorded, or by a later release.
absl::StatusOr<History> ReadHistory(absl::string_view text, absl::Duration most);

}  // namespace autoscaler::history
