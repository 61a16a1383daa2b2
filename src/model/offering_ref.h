#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "autoscaler/policy.h"

namespace autoscaler {

// One offering of a node type, with its gaps filled from the type. Points into the policy.
class OfferingRef {
 public:
  // `offering` is null for a type that lists none.
  OfferingRef(const NodeType& type, const Offering* offering) : type_(&type), offering_(offering) {}

  const NodeType& type() const { return *type_; }
  const std::string& id() const;
  OfferingKey key() const { return {type_->name, id()}; }
  // As OfferingKey::Name.
  const std::string& Name() const { return offering_ ? offering_->id : type_->name; }

  const Resources& resources() const { return Own(&Offering::resources, type_->resources); }
  const Resources& learned_resources() const {
    const bool has_own_size = offering_ && (IsSeen() || !offering_->resources.empty());
    return has_own_size ? offering_->learned_resources : type_->learned_resources;
  }
  // Whether a node of this offering has been seen. If not, `learned_resources` are only a guess.
  bool IsSeen() const {
    return !(offering_ ? offering_->learned_resources : type_->learned_resources).empty();
  }
  Labels labels() const;
  std::optional<double> price_per_hour() const {
    return offering_ && offering_->price_per_hour ? offering_->price_per_hour
                                                  : type_->price_per_hour;
  }
  bool spot() const { return family_offering() ? offering_->spot : type_->spot; }
  const std::string& quota() const { return Own(&Offering::quota, type_->quota); }
  // Null unless this is one of a family's offerings.
  const Offering* family_offering() const { return type_->family ? offering_ : nullptr; }
  bool IsWithheld() const { return offering_ != nullptr && !offering_->withheld.empty(); }
  // The offering's own limit. The type's max_workers applies as well.
  std::optional<int64_t> own_limit() const { return offering_ ? offering_->limit : std::nullopt; }

  bool HasKnownResources() const { return !resources().empty() || !learned_resources().empty(); }
  Resources HostResources() const { return resources().OverriddenBy(learned_resources()); }
  Resources FirstHostResources() const {
    return HostResources().OverriddenBy(type_->first_host_resources);
  }

  // The keys under which a backoff holds it back, as in Fleet::unavailable_offerings. Its own key
  // comes first.
  std::vector<OfferingKey> Scopes() const;

  // The type as a provider is asked to launch it: with this offering's resources, labels and price.
  NodeType AsLaunched() const;

 private:
  template <typename T>
  const T& Own(T Offering::* field, const T& of_type) const {
    return offering_ && !(offering_->*field).empty() ? offering_->*field : of_type;
  }

  const NodeType* type_;
  const Offering* offering_;
};

// The scope of all offerings under a quota, whatever their type.
inline OfferingKey QuotaScope(std::string quota) { return {"", std::move(quota)}; }

// The entry for the first of the offering's scopes that has one, or null.
template <typename T>
const T* FindInScopes(const std::map<OfferingKey, T>& by_scope, const OfferingRef& offering) {
  if (by_scope.empty()) return nullptr;
  for (const OfferingKey& scope : offering.Scopes()) {
    if (const auto found = by_scope.find(scope); found != by_scope.end()) return &found->second;
  }
  return nullptr;
}

// The type itself if it lists none.
std::vector<OfferingRef> OfferingsOf(const NodeType& type);
// In the order of the policy's types.
std::vector<OfferingRef> OfferingsOf(const Policy& policy);

// Whether the type, or any of its offerings, has a price.
bool HasSomePrice(const NodeType& type);

// Unset if the policy lacks the offering. An empty id gives the type itself.
std::optional<OfferingRef> FindOffering(const Policy& policy, const OfferingKey& key);
const Offering* FindOffering(const NodeType& type, absl::string_view id);

// For a machine that exists. What a provider lists comes and goes, so where FindOffering lacks the
// offering of a family, this gives the type itself.
std::optional<OfferingRef> FindOfferingOrType(const Policy& policy, const OfferingKey& key);

// The type with the resources and labels that a machine launched as this offering must start with.
NodeType TypeAsLaunched(const NodeType& type, absl::string_view offering_id);

}  // namespace autoscaler
