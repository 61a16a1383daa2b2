#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "reconciler/pending_work.h"

namespace autoscaler::reconciler {

// Work that did not land on a node that the plan had for it. The cause is unknown: Ray may hide a
// constraint, or the node may lack a label.
struct Miss {
  // How many units are set aside. More of the same shape may be other work, and is planned as
  // usual.
  int64_t count = 0;
  // The nodes plainly cannot hold this shape, so no unit of it is planned on their types.
  bool is_certain = false;
  // Until a node takes some, only one of them is planned for.
  bool is_on_trial = true;
  // The queue has moved since an earlier miss. A second one shows that it moves on other nodes.
  bool was_forgiven = false;
  // The types that it missed, with the `ray.io/node-group` labels of their nodes.
  std::set<std::string> types;
  std::set<std::string> node_groups;
  // The latest miss, in words.
  std::string reason;
  absl::Time since;
  // When those types are tried again, and how often that has happened.
  absl::Time retry_at;
  int retries = 0;
  absl::Time last_pending_at;
};

struct LandingWatch {
  std::map<WorkKey, Miss> misses;
  // By node type: the work that the last plan had on its booting and new nodes.
  std::map<std::string, std::set<WorkKey>> awaited;
  // Since when plans have had the work on an idle node of that type.
  std::map<std::pair<WorkKey, std::string>, absl::Time> idle_since;
};

inline constexpr char kNodeGroupLabel[] = "ray.io/node-group";

// That label's value for a node or a type with these labels.
std::string NodeGroupOf(const Labels& labels, const std::string& node_type);

}  // namespace autoscaler::reconciler
