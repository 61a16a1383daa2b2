#include "catalog/looked_up_prices.h"

#include <cmath>

#include "model/launched_as.h"

namespace autoscaler::catalog {
namespace {

void AddEntry(const NodeType& type, std::optional<double> price, const PriceList& list,
              Value& prices) {
  if (type.price_per_hour || (!price && list.empty())) return;
  Value& entry = prices.Edit(type.name) = Value::Map{{"spec", SpecHash(type)}};
  if (price) entry.Set("price_per_hour", *price);
  if (!list.empty()) entry.Set("instance_types", Value::Map(list.begin(), list.end()));
}

std::optional<double> StoredPrice(const Value& value) {
  const double price = value.AsDouble(-1);
  return std::isfinite(price) && price >= 0 ? std::optional(price) : std::nullopt;
}

}  // namespace

void AddLookedUpPrices(const NodeType& type, const TypeFacts& facts, Value& prices) {
  PriceList list;
  for (const Offering& offering : facts.offerings) {
    if (!offering.spot && offering.price_per_hour) {
      list[offering.instance_type] = *offering.price_per_hour;
    }
  }
  AddEntry(type, facts.price_per_hour, list, prices);
}

std::optional<double> LookedUpPrice(const Value& prices, const NodeType& type) {
  if (prices.AsMap().empty()) return std::nullopt;
  const std::string spec = SpecHash(type);
  for (const auto& [name, entry] : prices.AsMap()) {
    const std::optional<double> price = StoredPrice(entry["price_per_hour"]);
    if (entry["spec"].AsString() == spec && price) return price;
  }
  return std::nullopt;
}

PriceList LookedUpPriceList(const Value& prices, const NodeType& type) {
  PriceList list;
  for (const auto& [name, entry] : prices.AsMap()) {
    if (entry["spec"].AsString() != SpecHash(type)) continue;
    for (const auto& [instance_type, value] : entry["instance_types"].AsMap()) {
      if (const std::optional<double> price = StoredPrice(value)) list[instance_type] = *price;
    }
  }
  return list;
}

Value MergeLookedUpPrices(Value latest, const Value& earlier, const Policy& policy) {
  for (const NodeType& type : policy.node_types) {
    if (latest.Has(type.name)) continue;
    if (earlier[type.name]["spec"].AsString() == SpecHash(type) && !type.price_per_hour) {
      latest.Set(type.name, earlier[type.name]);
    } else {
      AddEntry(type, LookedUpPrice(earlier, type), LookedUpPriceList(earlier, type), latest);
    }
  }
  return latest;
}

}  // namespace autoscaler::catalog
