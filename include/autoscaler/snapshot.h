#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/resources.h"

namespace autoscaler {

struct LabelConstraint {
  std::string key;
  // NOT_IN, which a node without the label also meets.
  bool negated = false;
  std::vector<std::string> values;

  auto operator<=>(const LabelConstraint&) const = default;
};

// All of its constraints must hold, so an empty selector matches every node.
using LabelSelector = std::vector<LabelConstraint>;

bool Matches(const LabelSelector& selector, const Labels& labels);

// What one task, actor or bundle asks of the node it runs on.
struct Shape {
  Resources resources;
  // In order of preference. None means any node.
  std::vector<LabelSelector> selectors;

  // "{CPU: 1} where zone in (a, b)"
  std::string ToString() const;

  auto operator<=>(const Shape&) const = default;
};

struct Request {
  Shape shape;
  int64_t count = 0;
  // Its position in the list that the GCS sent, counting malformed entries that were dropped.
  int index = 0;
};

enum class Strategy : uint8_t { kPack, kSpread, kStrictPack, kStrictSpread };

// The bundles of a placement group that have no node yet. They are placed all or not at all.
struct Group {
  std::string id;
  Strategy strategy = Strategy::kPack;
  // Sets of bundles in order of preference; one set is enough.
  std::vector<std::vector<Request>> alternatives;
  // Its place in the list that the GCS sent.
  int index = 0;
  // If set, all its nodes must have the same value of this label, such as one rack's. That must be
  // among `domains`, if there are any.
  std::string domain_label;
  std::vector<std::string> domains;
};

struct Demand {
  std::vector<Request> requests;
  std::vector<Group> groups;
  // The `request_resources` constraint: a minimum of total capacity, whether in use or not.
  std::vector<Request> floor;
};

enum class NodeStatus : uint8_t { kBusy, kIdle, kDraining, kDead };

// A raylet. Dead ones stay listed for a while, so an instance id can appear more than once.
struct RayNode {
  // Raw bytes.
  std::string node_id;
  // Empty on a node started without RAY_CLOUD_INSTANCE_ID.
  std::string instance_id;
  std::string node_type;
  std::string ip;
  NodeStatus status = NodeStatus::kBusy;
  absl::Duration idle_for;
  Resources total;
  Resources available;
  Labels labels;
  // The placement groups that have a bundle here.
  std::vector<std::string> group_ids;
  // What keeps it busy, in Ray's words.
  std::vector<std::string> activity;
  // The autoscaler holds its free CPUs, to keep new work off it. The fields above leave that out.
  bool is_cordoned = false;
  // If it is dead: whether a drain ended it, and Ray's words for what did. They may be unknown.
  bool was_drained = false;
  std::string death_reason;
  // If it is draining: when whoever drains it means to end it.
  std::optional<absl::Time> drain_deadline;

  bool IsAlive() const { return status != NodeStatus::kDead; }
  bool IsHead() const { return total.Has("node:__internal_head__"); }
};

// Load and demand as the GCS reported them at one instant.
struct Snapshot {
  // Changes when Ray is started anew.
  std::string session_name;
  std::vector<RayNode> nodes;
  Demand demand;
  // One message for each entry that was left out, or kept only in part, as malformed.
  std::vector<std::string> problems;
};

}  // namespace autoscaler
