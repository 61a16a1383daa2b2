#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "autoscaler/policy.h"

// The offerings of a family: their ids, and which of them a cluster file admits.
namespace autoscaler {

// As `markets` and offering ids spell it.
inline absl::string_view MarketName(bool spot) { return spot ? "spot" : "on_demand"; }

// "INSTANCE_TYPE/ZONE/MARKET", without the zone if it has none. Ids are kept in machines' tags.
std::string FamilyOfferingId(const Offering& offering);
bool IsFamilyOfferingId(absl::string_view id);
// An offering with only the fields that the id holds. Unset if it is no id of a family's offering.
std::optional<Offering> ParseFamilyOfferingId(absl::string_view id);
// The id of the offering that a node with these labels was launched as. Empty if they do not say.
std::string FamilyOfferingIdIn(const Labels& labels);

// The whole type, if the key is of a family's offering. All those run the same image and commands,
// so a node that does not work for some work speaks for them all.
OfferingKey FamilyAsOne(OfferingKey key);

// Ignores case. A pattern such as "m6i" also matches every size of it.
bool MatchesInstanceType(const std::string& pattern, const std::string& instance_type);
// Whether `instance_types` includes the name.
bool NamesInstanceType(const Family& family, const std::string& instance_type);
// Whether the family has the offering's instance type, in some market. Unlike NamesInstanceType it
// applies the bounds, and admits unusual machines, such as burstable ones, only if a pattern asks
// for them.
bool AdmitsMachine(const Family& family, const Offering& offering);
inline bool AdmitsMarket(const Family& family, bool spot) {
  return spot ? family.spot : family.on_demand;
}

// Whether the type's family has been edited to leave out a machine that was launched as this
// offering. An offering that the provider has merely stopped listing is not left out.
bool LeavesOut(const NodeType& type, absl::string_view offering_id);

// The model in the resource "accelerator_type:MODEL". Empty if there is none.
absl::string_view AcceleratorModelIn(const Resources& resources);

}  // namespace autoscaler
