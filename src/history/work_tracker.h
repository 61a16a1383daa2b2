#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "history/node_work.h"
#include "reconciler/state.h"

namespace autoscaler::history {

// Follows the work of a whole cluster from one state of the reconciler to the next.
class WorkTracker {
 public:
  // The state must have a fresh snapshot.
  void Observe(const reconciler::State& state, absl::Time now);

  void ForEachRunning(const std::function<void(Piece&)>& visit);
  std::vector<EndedPiece> TakeEnded() { return std::exchange(log_.ended, {}); }
  int64_t TakeUnseen() { return queues_.TakeUnseen(); }
  // Frees the kinds that no piece has.
  void ForgetUnusedKinds();

 private:
  struct Machine {
    NodeWork work;
    // Of the last look: a hash of what was in use, and the time of the latest survey.
    uint64_t usage = 0;
    absl::Time surveyed_at = absl::InfinitePast();
    std::vector<std::string> group_ids;
  };
  struct GroupWatch {
    // As it waited. A group that never did is taken to be PACK.
    Strategy strategy = Strategy::kPack;
    std::vector<Shape> requested;
    absl::Time waited_at = absl::InfinitePast();
    // By index. Nodes may report their bundles in different snapshots.
    std::map<int, Resources> bundles;
    int machines = 0;
    // It has no kind until the group is placed.
    Piece piece;
  };

  void Look(const reconciler::State& state, const reconciler::Node& node, absl::Time now,
            Machine& machine);
  // Returns the sum of the raylet's bundles.
  Resources NoteBundles(const RayNode& raylet, absl::Time now, Machine& machine);
  void LeaveGroups(Machine& machine);
  GroupWatch& WatchOf(const std::string& group_id, absl::Time now);
  void FollowGroups(const std::vector<Group>& pending, absl::Time now);

  Queues queues_;
  WorkLog log_;
  // By instance id, and by the group's id in hexadecimal.
  std::map<std::string, Machine> machines_;
  std::map<std::string, GroupWatch> groups_;
};

}  // namespace autoscaler::history
