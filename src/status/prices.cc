#include "status/prices.h"

#include <algorithm>
#include <cstdint>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "status/advice.h"
#include "status/summary.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

// Prices are decimal, so a sum that is exactly the budget may come out just above it.
constexpr double kPriceRounding = 1e-6;

std::optional<double> LowestPrice(const TypeStatus& type) {
  return type.price_per_hour ? type.price_per_hour : type.lowest_price_per_hour;
}

bool IsLaunchableButUnpriced(const TypeStatus& type) {
  return !LowestPrice(type) && type.max_workers > 0;
}

std::string CountOfNodes(int64_t count) {
  return absl::StrCat(count, count == 1 ? " node" : " nodes");
}

void AddShortMinimums(const Status& status, double budget, std::vector<std::string>& problems) {
  for (const TypeStatus& type : status.node_types) {
    const double price = LowestPrice(type).value_or(0);
    const int64_t workers = type.running + type.Pending();
    if (workers >= type.min_workers || price <= 0 ||
        status.price_per_hour.value_or(0) + price <= budget) {
      continue;
    }
    problems.push_back(
        absl::StrCat(type.name, " has ", workers, " of its ", type.min_workers,
                     " min_workers, because another would cost more than max_price_per_hour (",
                     budget, ") leaves."));
  }
}

void AddUnknownPrices(const Status& status, std::vector<std::string>& problems) {
  const std::string fix = AdviceOnUnknownPrices(status);
  std::set<std::string> names;
  for (const TypeStatus& type : status.node_types) {
    if (IsLaunchableButUnpriced(type)) names.insert(type.name);
  }
  if (!names.empty()) {
    problems.push_back(
        absl::StrCat("Under max_price_per_hour, a type whose price is unknown is "
                     "not launched: ",
                     absl::StrJoin(names, ", "), ". ", fix));
  }
  const int64_t unpriced = status.unpriced_nodes;
  if (unpriced == 0) return;
  names.clear();
  for (const NodeStatus& node : status.nodes) {
    if (!node.price_per_hour) names.insert(node.node_type);
  }
  problems.push_back(absl::StrCat("max_price_per_hour leaves out ", CountOfNodes(unpriced),
                                  " whose price is unknown (", absl::StrJoin(names, ", "), "). ",
                                  fix));
}

}  // namespace

bool HasPrices(const Status& status) {
  const auto has_price = [](const auto& entry) { return entry.price_per_hour.has_value(); };
  return std::ranges::any_of(
             status.node_types,
             [](const TypeStatus& type) { return LowestPrice(type).has_value(); }) ||
         std::ranges::any_of(status.nodes, has_price);
}

std::string PriceOfCluster(const Status& status) {
  return DollarsOrMore(status.price_per_hour.value_or(0), status.unpriced_nodes == 0);
}

std::string PriceOfType(const Status& status, const TypeStatus& type) {
  double known = 0;
  int64_t nodes = 0;
  bool is_whole = true;
  for (const NodeStatus& node : status.nodes) {
    if (node.node_type != type.name) continue;
    const std::optional<double> price =
        node.price_per_hour ? node.price_per_hour : type.price_per_hour;
    known += price.value_or(0);
    is_whole &= price.has_value();
    ++nodes;
  }
  return DollarsOrMore(known, nodes > 0 ? is_whole : LowestPrice(type).has_value());
}

std::string SpendOfCluster(const Status& status) {
  // Nodes of an unpriced type may have come and gone.
  return DollarsOrMore(status.spend.value_or(0),
                       status.unpriced_nodes == 0 &&
                           std::ranges::none_of(status.node_types, IsLaunchableButUnpriced));
}

std::string UnpricedNote(const Status& status) {
  const int64_t unpriced = status.unpriced_nodes;
  return unpriced == 0 ? "" : absl::StrCat(" (", CountOfNodes(unpriced), " unpriced)");
}

std::vector<std::string> BudgetProblems(const Status& status) {
  std::vector<std::string> problems;
  if (!status.max_price_per_hour) return problems;
  const double budget = status.max_price_per_hour.value_or(0);
  if (status.price_per_hour.value_or(0) > budget + kPriceRounding) {
    problems.push_back(absl::StrCat(
        "The cluster costs ", PriceOfCluster(status), " an hour, above its budget (",
        "max_price_per_hour: ", budget,
        "). The budget stops launches and ends no work: nodes go once they are idle, or when "
        "max_workers is lowered."));
  }
  AddShortMinimums(status, budget, problems);
  AddUnknownPrices(status, problems);
  return problems;
}

}  // namespace autoscaler::status
