#include "model/offering_ref.h"

#include <algorithm>

namespace autoscaler {

const std::string& OfferingRef::id() const {
  static const std::string kNone;
  return offering_ ? offering_->id : kNone;
}

NodeType OfferingRef::AsLaunched() const {
  NodeType launched = *type_;
  launched.resources = resources();
  launched.learned_resources = learned_resources();
  launched.labels = labels();
  launched.price_per_hour = price_per_hour();
  launched.offerings.clear();
  return launched;
}

std::vector<OfferingRef> OfferingsOf(const Policy& policy) {
  std::vector<OfferingRef> offerings;
  for (const NodeType& type : policy.node_types) {
    if (type.offerings.empty()) offerings.emplace_back(type, nullptr);
    for (const Offering& offering : type.offerings) offerings.emplace_back(type, &offering);
  }
  return offerings;
}

std::optional<OfferingRef> FindOffering(const Policy& policy, const OfferingKey& key) {
  const NodeType* type = policy.FindType(key.node_type);
  if (type == nullptr) return std::nullopt;
  if (key.id.empty()) return OfferingRef(*type, nullptr);
  const auto found = std::ranges::find(type->offerings, key.id, &Offering::id);
  if (found == type->offerings.end()) return std::nullopt;
  return OfferingRef(*type, &*found);
}

}  // namespace autoscaler
