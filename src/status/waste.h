#pragma once

#include <string>
#include <vector>

#include "status/status.h"

// What the status document says of the gap between the fleet and the cheapest one for its work.
namespace autoscaler::status {

// "The running work would cost $0.20 an hour on the cheapest fleet." Empty if that is unknown, or
// nothing runs.
std::string IdealSentence(const Status& status);

// The most wasteful first.
std::vector<const NodeStatus*> WastefulNodes(const Status& status);
// "i-1 (large) wastes $0.24 an hour, kept by actor Cache of job 01000000"
std::string WasteTitle(const NodeStatus& node);

// "Replacing a with 1 small, restarting 1 actor: ...", or "Would replace" if it has not begun.
std::string ReplacementTitle(const ReplacementStatus& replacement);

// "3 workers are outdated: ...". Empty if none is.
std::string OutdatedSentence(const Status& status);

}  // namespace autoscaler::status
