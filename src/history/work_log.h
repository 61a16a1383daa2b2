#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "absl/time/time.h"
#include "history/work_kind.h"

namespace autoscaler::history {

// Equal tasks or actors that started together on one node, or one placement group.
struct Piece {
  const WorkKind* kind = nullptr;
  int64_t count = 1;
  absl::Time submitted;
  absl::Time started;
  // Until then it is not written, since a survey may still show it to be something else.
  absl::Time settles_at;
  // A hash of its id in surveys. Zero for what was only inferred from the resources in use.
  uint64_t id = 0;
  // Queues::Turns at its start. Infinite once two surveys have shown that it is still the same.
  double turns_before = 0;
  // Its number in the current segment. Zero until it is written.
  int64_t run = 0;
};

struct EndedPiece : Piece {
  absl::Time ended;
  // How many ran one after the other in the place of each.
  int64_t turns = 1;
};

// What the trackers share, and the recorder writes out.
struct WorkLog {
  const WorkKind* Intern(WorkKind kind) { return &*kinds.insert(std::move(kind)).first; }

  std::set<WorkKind> kinds;
  std::vector<EndedPiece> ended;
};

}  // namespace autoscaler::history
