#pragma once

#include <string>

#include "status/history.h"
#include "status/status.h"

namespace autoscaler::status {

// The status page. It has no script and loads nothing.
std::string PageHtml(const Status& status, const History& history);

}  // namespace autoscaler::status
