#pragma once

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
  const Labels& labels() const { return Own(&Offering::labels, type_->labels); }
  std::optional<double> price_per_hour() const {
    return offering_ && offering_->price_per_hour ? offering_->price_per_hour
                                                  : type_->price_per_hour;
  }
  // The offering's own limit. The type's max_workers applies as well.
  std::optional<int64_t> own_limit() const { return offering_ ? offering_->limit : std::nullopt; }

  bool HasKnownResources() const { return !resources().empty() || !learned_resources().empty(); }
  Resources HostResources() const { return resources().OverriddenBy(learned_resources()); }
  Resources FirstHostResources() const {
    return HostResources().OverriddenBy(type_->first_host_resources);
  }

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

// In the order of the policy's types, each of which has at least one.
std::vector<OfferingRef> OfferingsOf(const Policy& policy);

// Unset if the policy lacks the offering. An empty id gives the type itself.
std::optional<OfferingRef> FindOffering(const Policy& policy, const OfferingKey& key);

}  // namespace autoscaler
