#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "autoscaler/policy.h"
#include "reconciler/pending_work.h"

namespace autoscaler::reconciler {

// Work that did not land on a node that the plan had for it. The cause is unknown: Ray may hide a
// constraint, or the node may lack a label.
struct Miss {
  // How many units are set aside. More of the same shape may be other work, and is planned as
  // usual.
  int64_t count = 0;
  // The nodes plainly cannot hold this shape, so no unit of it is planned on their offerings.
  bool is_certain = false;
  // Until a node takes some, only one of them is planned for.
  bool is_on_trial = true;
  // The queue has moved since an earlier miss. A second one shows that it moves on other nodes.
  bool was_forgiven = false;
  // The offerings that it missed.
  std::set<OfferingKey> offerings;
  // The latest miss, in words.
  std::string reason;
  absl::Time since;
  // When those offerings are tried again, and how often that has happened.
  absl::Time retry_at;
  int retries = 0;
  absl::Time last_pending_at;
};

struct LandingWatch {
  std::map<WorkKey, Miss> misses;
  // By offering: the work that the last plan had on its booting and new nodes.
  std::map<OfferingKey, std::set<WorkKey>> awaited;
  // Since when plans have had the work on an idle node of that offering.
  std::map<std::pair<WorkKey, OfferingKey>, absl::Time> idle_since;
};

}  // namespace autoscaler::reconciler
