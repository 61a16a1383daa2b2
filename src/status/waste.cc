#include "status/waste.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/dollars.h"

namespace autoscaler::status {

std::string IdealSentence(const Status& status) {
  const auto is_busy = [](const NodeStatus& node) { return node.work.has_value(); };
  if (!status.ideal_price_per_hour || std::ranges::none_of(status.nodes, is_busy)) return "";
  return absl::StrCat("The running work would cost ", Dollars(*status.ideal_price_per_hour),
                      " an hour on the cheapest fleet.");
}

std::vector<const NodeStatus*> WastefulNodes(const Status& status) {
  std::vector<const NodeStatus*> nodes;
  for (const NodeStatus& node : status.nodes) {
    if (node.work && node.work->wasted_per_hour) nodes.push_back(&node);
  }
  std::ranges::stable_sort(nodes, std::greater(),
                           [](const NodeStatus* node) { return *node->work->wasted_per_hour; });
  return nodes;
}

std::string WasteTitle(const NodeStatus& node) {
  const WorkStatus& work = *node.work;
  return absl::StrCat(NodeTitle(node), " wastes ", Dollars(*work.wasted_per_hour), " an hour, ",
                      work.kept_by.empty() ? work.description : "kept by " + work.kept_by);
}

std::string ReplacementTitle(const ReplacementStatus& replacement) {
  return absl::StrCat(replacement.has_begun ? "Replacing " : "Would replace ",
                      replacement.description, ": ", replacement.reason);
}

std::string OutdatedSentence(const Status& status) {
  int64_t all = 0;
  std::vector<std::string> types;
  for (const TypeStatus& type : status.node_types) {
    all += type.outdated;
    if (type.outdated > 0) types.push_back(type.name);
  }
  if (all == 0) return "";
  return absl::StrCat(all, all == 1 ? " worker is" : " workers are",
                      " outdated, launched before an edit of ", absl::StrJoin(types, ", "), ".");
}

}  // namespace autoscaler::status
