#include "catalog/looked_up_prices.h"

#include <cmath>
#include <string>

#include "model/launched_as.h"

namespace autoscaler::catalog {

void AddLookedUpPrice(const NodeType& type, double price_per_hour, Value& prices) {
  prices.Set(type.name, Value::Map{{"spec", SpecHash(type)}, {"price_per_hour", price_per_hour}});
}

std::optional<double> LookedUpPrice(const Value& prices, const NodeType& type) {
  if (prices.AsMap().empty()) return std::nullopt;
  const std::string spec = SpecHash(type);
  for (const auto& [name, entry] : prices.AsMap()) {
    const double price = entry["price_per_hour"].AsDouble(-1);
    if (entry["spec"].AsString() == spec && std::isfinite(price) && price >= 0) return price;
  }
  return std::nullopt;
}

Value MergeLookedUpPrices(Value latest, const Value& earlier, const Policy& policy) {
  for (const NodeType& type : policy.node_types) {
    if (type.price_per_hour || latest.Has(type.name)) continue;
    if (const auto price = LookedUpPrice(earlier, type)) AddLookedUpPrice(type, *price, latest);
  }
  return latest;
}

}  // namespace autoscaler::catalog
