#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::history {

// Tells when work that starts was submitted. Ray gives only the length of each shape's queue, so
// this takes each queue to be first in, first out.
class Queues {
 public:
  struct Batch {
    absl::Time submitted;
    int64_t count = 0;
  };

  // Call it with each snapshot, before Start and End.
  void Observe(const std::vector<Request>& pending, absl::Time now);

  // The counts add up to `count`. What never waited was submitted `at` its start.
  std::vector<Batch> Start(const Resources& each, int64_t count, absl::Time at, absl::Time now);
  void End(const Resources& each, int64_t count);
  // Ends work that was wrongly guessed to have started `at`, and gives it back its place.
  void Withdraw(const Resources& each, Batch batch, absl::Time at);
  // A survey has shown work of this size.
  void Confirm(const Resources& each) { queues_[each].is_confirmed = true; }

  // A queue that shrinks while the same number run shows that each gave way to another unseen. This
  // counts how often so far.
  double Turns(const Resources& each) const;
  // Some sizes that work is known to have, the likeliest to start first. Valid until Observe.
  const std::vector<const Resources*>& likely() const { return likely_; }
  // How many have just left the queue and not been seen to start, or else how many are in it.
  int64_t Expected(const Resources& each) const;
  // The selectors with which such work has waited, if the node meets them.
  std::vector<LabelSelector> SelectorsOf(const Resources& each, const Labels& node) const;
  // How many have left a queue since the last call, while none of their size ran. Less those
  // that a survey has shown to have started after all.
  int64_t TakeUnseen() { return std::exchange(unseen_, 0); }

 private:
  struct Departure : Batch {
    absl::Time left_at;
  };
  // A start and the shorter queue may show in different snapshots, in either order.
  struct Queue {
    // As Ray last listed it, and as it lists it in the snapshot at hand.
    int64_t listed = 0;
    int64_t now_listed = 0;
    // Those that have left and were not yet seen to start.
    std::list<Departure> left;
    // The last of those that was counted as unseen.
    Departure missed;
    // The last that was taken to have started after a wait, perhaps on the wrong node.
    Departure claimed;
    // Those that have started and are still listed.
    int64_t ahead = 0;
    absl::Time ahead_since;
    // The others that are listed, oldest first.
    std::list<Batch> waiting;

    int64_t running = 0;
    double turns = 0;
    bool is_confirmed = false;
    absl::Time active_at;
    std::set<std::vector<LabelSelector>> selectors;
  };

  void Advance(Queue& queue, absl::Time now);
  void ChooseLikely();

  std::map<Resources, Queue> queues_;
  std::vector<const Resources*> likely_;
  int64_t unseen_ = 0;
};

}  // namespace autoscaler::history
