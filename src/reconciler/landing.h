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
  // How many units are set aside. Further units of the shape may be other work, and plan as usual.
  int64_t count = 0;
  // A new node lacked a label or resource of the shape, so all its units avoid `offerings`.
  bool is_certain = false;
  // Only one of the units is planned for, until a trial node takes work.
  bool is_on_trial = true;
  // An earlier miss was forgiven because the queue moved. A second miss is not forgiven.
  bool was_forgiven = false;
  // The offerings on whose nodes the work did not land. Here and below, a family counts as one.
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
