#include "config/summary.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "support/terminal_text.h"

namespace autoscaler::config {
namespace {

// The price of the head, all min_workers, and the most expensive workers up to max_workers.
double HighestPrice(const Policy& policy) {
  double price = policy.FindType(policy.head_node_type)->price_per_hour.value_or(0);
  int64_t places = policy.max_workers;
  std::vector<const NodeType*> types;
  for (const NodeType& type : policy.node_types) {
    price += type.price_per_hour.value_or(0) * static_cast<double>(type.min_workers);
    places -= type.min_workers;
    types.push_back(&type);
  }
  std::sort(types.begin(), types.end(), [](const NodeType* a, const NodeType* b) {
    return a->price_per_hour > b->price_per_hour;
  });
  for (const NodeType* type : types) {
    const int64_t count = std::min(places, type->max_workers - type->min_workers);
    price += type->price_per_hour.value_or(0) * static_cast<double>(count);
    places -= count;
  }
  return price;
}

std::string DescribeHighestPrice(const Policy& policy) {
  std::vector<std::string> unpriced;
  bool any_priced = false;
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers == 0 && type.name != policy.head_node_type) continue;
    any_priced = any_priced || type.price_per_hour;
    if (!type.price_per_hour) unpriced.push_back(type.name);
  }
  if (!any_priced) return "unknown, since no type has a price_per_hour";
  const double price = HighestPrice(policy);
  if (price == 0 && !unpriced.empty()) {
    return absl::StrCat("unknown, for want of a price_per_hour for ",
                        absl::StrJoin(unpriced, ", "));
  }
  const double cap = policy.max_price_per_hour.value_or(price);
  std::string text = Dollars(std::min(price, cap)) + " an hour";
  if (cap < price) text += ", set by max_price_per_hour";
  if (!unpriced.empty()) {
    absl::StrAppend(&text, ", without ", absl::StrJoin(unpriced, ", "), " (no price_per_hour)");
  }
  return text;
}

std::string DescribeHosts(const NodeType& type) {
  return absl::StrCat(
      type.hosts_per_replica > 1 ? absl::StrCat(type.hosts_per_replica, " hosts of ") : "",
      type.resources.empty() ? "to be inferred" : type.resources.ToString());
}

}  // namespace

std::string Summarize(const ClusterConfig& config) {
  const Policy policy = catalog::PolicyInForce(config.policy, config.StoredFacts());
  int width = 4;
  int64_t least = 0;
  int64_t most = 0;
  for (const NodeType& type : policy.node_types) {
    width = std::max(width, static_cast<int>(type.name.size()));
    least += type.min_workers;
    most += type.max_workers;
  }
  std::string text =
      absl::StrFormat("Cluster %s on %s, with head %s\n  %-*s  %5s  %5s  %8s  %s\n",
                      config.cluster_name, config.provider_type, policy.head_node_type, width,
                      "TYPE", "MIN", "MAX", "PRICE", "RESOURCES");
  for (const NodeType& type : policy.node_types) {
    absl::StrAppendFormat(
        &text, "  %-*s  %5d  %5d  %8s  %s\n", width, type.name, type.min_workers, type.max_workers,
        type.price_per_hour ? Dollars(*type.price_per_hour) : "?", DescribeHosts(type));
  }
  absl::StrAppend(&text, "Workers: ", least, " to ", std::min(most, policy.max_workers),
                  "\nHighest possible price: ", DescribeHighestPrice(policy), "\n");
  return text;
}

}  // namespace autoscaler::config
