#include "model/offering_ref.h"

#include <algorithm>
#include <iterator>

#include "model/family.h"
#include "model/labels.h"

namespace autoscaler {

const std::string& OfferingRef::id() const {
  static const std::string kNone;
  return offering_ ? offering_->id : kNone;
}

Labels OfferingRef::labels() const {
  if (!family_offering()) return Own(&Offering::labels, type_->labels);
  Labels labels = {{kInstanceTypeLabel, offering_->instance_type},
                   {kMarketLabel, std::string(MarketLabelValue(offering_->spot))}};
  if (!offering_->region.empty()) labels[kRegionLabel] = offering_->region;
  if (!offering_->zone.empty()) labels[kZoneLabel] = offering_->zone;
  labels.insert(type_->labels.begin(), type_->labels.end());
  labels.insert(offering_->labels.begin(), offering_->labels.end());
  return labels;
}

std::vector<OfferingKey> OfferingRef::Scopes() const {
  std::vector<OfferingKey> scopes = {key()};
  if (family_offering()) {
    scopes.push_back({type_->name, offering_->instance_type});
    scopes.push_back({type_->name, std::string(MarketName(offering_->spot))});
    scopes.push_back({type_->name});
  }
  if (!quota().empty()) scopes.push_back(QuotaScope(quota()));
  return scopes;
}

NodeType OfferingRef::AsLaunched() const {
  NodeType launched = *type_;
  launched.resources = resources();
  launched.learned_resources = learned_resources();
  launched.labels = labels();
  launched.price_per_hour = price_per_hour();
  launched.spot = spot();
  launched.offerings = std::vector<Offering>();
  launched.ruled_out.clear();
  return launched;
}

std::vector<OfferingRef> OfferingsOf(const NodeType& type) {
  std::vector<OfferingRef> offerings;
  offerings.reserve(type.offerings.size());
  if (type.offerings.empty()) offerings.emplace_back(type, nullptr);
  for (const Offering& offering : type.offerings) offerings.emplace_back(type, &offering);
  return offerings;
}

std::vector<OfferingRef> OfferingsOf(const Policy& policy) {
  std::vector<OfferingRef> offerings;
  for (const NodeType& type : policy.node_types) {
    std::ranges::copy(OfferingsOf(type), std::back_inserter(offerings));
  }
  return offerings;
}

bool HasSomePrice(const NodeType& type) {
  return type.price_per_hour || std::ranges::any_of(type.offerings, [](const Offering& offering) {
           return offering.price_per_hour.has_value();
         });
}

const Offering* FindOffering(const NodeType& type, absl::string_view id) {
  std::ranges::subrange candidates(type.offerings);
  if (type.family) {
    candidates = std::ranges::equal_range(
        type.offerings, id.substr(0, id.find('/')), {},
        [](const Offering& offering) { return absl::string_view(offering.instance_type); });
  }
  const auto found =
      std::ranges::find_if(candidates, [&](const Offering& offering) { return offering.id == id; });
  return found == candidates.end() ? nullptr : &*found;
}

std::optional<OfferingRef> FindOffering(const Policy& policy, const OfferingKey& key) {
  const NodeType* type = policy.FindType(key.node_type);
  if (type == nullptr) return std::nullopt;
  if (key.id.empty()) return OfferingRef(*type, nullptr);
  const Offering* offering = FindOffering(*type, key.id);
  return offering ? std::optional(OfferingRef(*type, offering)) : std::nullopt;
}

std::optional<OfferingRef> FindOfferingOrType(const Policy& policy, const OfferingKey& key) {
  const std::optional<OfferingRef> listed = FindOffering(policy, key);
  return listed ? listed : FindOffering(policy, FamilyAsOne(key));
}

NodeType TypeAsLaunched(const NodeType& type, absl::string_view offering_id) {
  const std::optional<Offering> named = ParseFamilyOfferingId(offering_id);
  if (!named || !type.family) return type;
  const Offering* listed = FindOffering(type, offering_id);
  return OfferingRef(type, listed ? listed : &*named).AsLaunched();
}

}  // namespace autoscaler
