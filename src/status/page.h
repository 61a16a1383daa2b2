#pragma once

#include <string>
#include <vector>

#include "status/cost.h"
#include "status/history.h"
#include "status/status.h"

namespace autoscaler::status {

// What the page shows of the time since `up`, across restarts of the daemon.
struct Past {
  History history;
  // Oldest first.
  std::vector<Event> events;
  CostReport cost;
};

// The status page. It has no script and loads nothing.
std::string PageHtml(const Status& status, const Past& past);

}  // namespace autoscaler::status
