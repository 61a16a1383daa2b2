#pragma once

#include <vector>

#include "history/queues.h"
#include "history/work_log.h"
#include "model/survey.h"

namespace autoscaler::history {

// One look at a node.
struct NodeView {
  absl::Time now;
  // What tasks and actors hold, outside of placement groups.
  Resources held;
  const Labels& labels;
  // A worker that has no bundles and is not idle. Work that holds nothing keeps only such a node.
  bool is_kept_busy = false;
  // Null unless a survey has come since the last look.
  const std::vector<Occupant>* survey = nullptr;
  // Whether the next change will be surveyed, as far as is known.
  bool is_surveyed = false;
  // The CPUs in `held` may then be a second old, or those of the cordon itself.
  bool is_cordoned = false;
};

// The tasks and actors of one node. Snapshots come often but give only sums; surveys name the work
// but come seconds late. So a change of the sums is put down to the likeliest work at once, and the
// next survey corrects that.
class NodeWork {
 public:
  void Update(const NodeView& view, Queues& queues, WorkLog& log);

  std::vector<Piece>& pieces() { return pieces_; }

 private:
  std::vector<Piece> pieces_;
  absl::Time surveyed_at_ = absl::InfinitePast();
};

}  // namespace autoscaler::history
