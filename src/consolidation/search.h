#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "consolidation/free_room.h"
#include "consolidation/market.h"

// Finds which nodes to empty, and where their work goes: into the free room of nodes that stay, and
// onto new nodes. It decides nothing; see reconciler/proposals.cc.
namespace autoscaler::consolidation {

// An actor, or with no id the room that a stream of short tasks needs.
struct Piece {
  std::string actor_id;
  Shape shape;
};

// A running node of one host.
struct Worker {
  std::string instance_id;
  OfferingKey offering;
  int priority = 0;
  // Set if the node stays anyway, so that its room costs nothing.
  std::optional<FreeRoom> room;
  // Set if all its work can go elsewhere.
  std::optional<std::vector<Piece>> work;
  // It must go, whatever that costs.
  bool is_due = false;
  // A minimum needs it, so its work may go only to new nodes of its type.
  bool is_needed = false;
  // Work was moved here, and has not shrunk since.
  bool is_settled = false;
  // Of its youngest work, which is expected to run for as long again.
  absl::Duration age;
};

struct Move {
  Piece piece;
  // Instance ids. If `to` is empty, the piece goes to Option::purchases[new_node].
  std::string from;
  std::string to;
  size_t new_node = 0;
};

// One way to do without some nodes.
struct Option {
  std::vector<std::string> nodes;
  // One for each new node.
  std::vector<OfferingKey> purchases;
  std::vector<Move> moves;
  bool raises_priority = false;
  // How much older the work must get until the saving over its expected life exceeds the cost of
  // acting. Zero if it does now.
  absl::Duration pays_in;
};

struct SearchLimits {
  // No further option is added once this many nodes are in those that pay now.
  int64_t nodes = 1;
  // By node type, and of all types: how many workers may go without falling below a minimum.
  std::map<std::string, int64_t> above_minimum;
  int64_t above_cluster_minimum = 0;
  // For how long a new node and an old one are both paid for.
  absl::Duration boot_time;
  // How many more actors have been restarted than those that started have earned.
  double excess_moves = 0;
};

// Options that can all be taken together: first for the nodes that are due, then the best savings.
std::vector<Option> FindOptions(std::vector<Worker> workers, SearchLimits limits, Market& market);

}  // namespace autoscaler::consolidation
