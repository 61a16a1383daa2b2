#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"
#include "status/status.h"

namespace autoscaler::status {

// `node` narrows the answer to one node, by any name that IsNamed takes, or else is empty.

// NotFound if the status has no such node.
absl::Status CheckHasNode(const Status& status, const std::string& node);

// What `why` prints: the reasons in the status, each with what to change.
std::string WhyText(const Status& status, const std::string& node);
Value WhyValue(const Status& status, const std::string& node);

// One pending demand, or the nodes that stay for the same cause.
struct WhyItem {
  std::string title;
  std::vector<std::string> reasons;
  std::vector<std::string> advice;
};

// The lists stay short on a cluster of any size.
std::vector<WhyItem> DemandItems(const Status& status);
std::vector<WhyItem> NodeItems(const Status& status, const std::string& node = "");
// The ideal price, the wasteful nodes and the replacements.
std::vector<WhyItem> CostItems(const Status& status, const std::string& node = "");

}  // namespace autoscaler::status
