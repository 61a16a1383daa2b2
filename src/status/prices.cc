#include "status/prices.h"

#include <algorithm>
#include <cstdint>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "status/summary.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

// Prices are decimal, so a sum that is exactly the budget may come out just above it.
constexpr double kPriceRounding = 1e-6;

bool IsLaunchableButUnpriced(const Value& type) {
  return type["price_per_hour"].IsNull() && type["max_workers"].AsInt() > 0;
}

std::string CountOfNodes(int64_t count) {
  return absl::StrCat(count, count == 1 ? " node" : " nodes");
}

void AddShortMinimums(const Value& status, double budget, std::vector<std::string>& problems) {
  for (const Value& type : status["node_types"].AsList()) {
    const double price = type["price_per_hour"].AsDouble();
    const int64_t workers = type["running"].AsInt() + PendingCount(type);
    if (workers >= type["min_workers"].AsInt() || price <= 0 ||
        status["price_per_hour"].AsDouble() + price <= budget) {
      continue;
    }
    problems.push_back(absl::StrCat(
        type["name"].AsString(), " has ", workers, " of its ", type["min_workers"].AsInt(),
        " min_workers, because another would cost more than max_price_per_hour (", budget,
        ") leaves."));
  }
}

void AddUnknownPrices(const Value& status, std::vector<std::string>& problems) {
  const absl::string_view fix = status["provider"] == "kuberay"
                                    ? "Set the annotation autoscaler/price-per-hour."
                                    : "Set price_per_hour.";
  std::set<std::string> names;
  for (const Value& type : status["node_types"].AsList()) {
    if (IsLaunchableButUnpriced(type)) names.insert(type["name"].AsString());
  }
  if (!names.empty()) {
    problems.push_back(
        absl::StrCat("Under max_price_per_hour, a type whose price is unknown is "
                     "not launched: ",
                     absl::StrJoin(names, ", "), ". ", fix));
  }
  const int64_t unpriced = status["unpriced_nodes"].AsInt();
  if (unpriced == 0) return;
  names.clear();
  for (const Value& node : status["nodes"].AsList()) {
    if (node["price_per_hour"].IsNull()) names.insert(node["node_type"].AsString());
  }
  problems.push_back(absl::StrCat("max_price_per_hour leaves out ", CountOfNodes(unpriced),
                                  " whose price is unknown (", absl::StrJoin(names, ", "), "). ",
                                  fix));
}

}  // namespace

bool HasPrices(const Value& status) {
  const auto has_price = [](const Value& entry) { return entry["price_per_hour"].IsNumber(); };
  return std::ranges::any_of(status["node_types"].AsList(), has_price) ||
         std::ranges::any_of(status["nodes"].AsList(), has_price);
}

std::string PriceOfCluster(const Value& status) {
  return DollarsOrMore(status["price_per_hour"].AsDouble(), status["unpriced_nodes"].AsInt() == 0);
}

std::string PriceOfType(const Value& status, const Value& type) {
  double known = 0;
  int64_t nodes = 0;
  bool is_whole = true;
  for (const Value& node : status["nodes"].AsList()) {
    if (node["node_type"] != type["name"]) continue;
    const Value& price = (node["price_per_hour"].IsNull() ? type : node)["price_per_hour"];
    known += price.AsDouble();
    is_whole &= price.IsNumber();
    ++nodes;
  }
  return DollarsOrMore(known, nodes > 0 ? is_whole : type["price_per_hour"].IsNumber());
}

std::string SpendOfCluster(const Value& status) {
  // Nodes of an unpriced type may have come and gone.
  return DollarsOrMore(
      status["spend"].AsDouble(),
      status["unpriced_nodes"].AsInt() == 0 &&
          std::ranges::none_of(status["node_types"].AsList(), IsLaunchableButUnpriced));
}

std::string UnpricedNote(const Value& status) {
  const int64_t unpriced = status["unpriced_nodes"].AsInt();
  return unpriced == 0 ? "" : absl::StrCat(" (", CountOfNodes(unpriced), " unpriced)");
}

std::vector<std::string> BudgetProblems(const Value& status) {
  std::vector<std::string> problems;
  if (status["max_price_per_hour"].IsNull()) return problems;
  const double budget = status["max_price_per_hour"].AsDouble();
  if (status["price_per_hour"].AsDouble() > budget + kPriceRounding) {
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
