#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "autoscaler/instance.h"
#include "autoscaler/policy.h"
#include "model/offering_ref.h"

namespace autoscaler {

// What a machine was bought as. It is in the machine's record and in its tags, so that it outlives
// the state file and any edit of the type.
struct LaunchedAs {
  std::string spec_hash;
  std::optional<double> price_per_hour;
  // Offering::id; empty for a type that lists no offerings.
  std::string offering;

  bool operator==(const LaunchedAs&) const = default;
};

// By node type.
using TypeSpecs = std::map<std::string, LaunchedAs, std::less<>>;

// The type's `spec_hash`, or else the hash of what it declares: node_config, resources, labels and
// hosts. Neither its name, its limits nor its price count.
std::string SpecHash(const NodeType& type);

// What a machine that is launched now would be.
LaunchedAs LaunchedAsOf(const OfferingRef& offering);

void AddToTags(const LaunchedAs& launched_as, Tags& tags);
// The spec hash is empty on a machine that something else launched.
LaunchedAs LaunchedAsInTags(const Instance& instance);

// Format 1 of the state file has a fingerprint of the type and its provider's facts where later
// formats have a spec hash. These give the stand-in for the hash, until the type is recognised.
std::string Format1Spec(uint64_t fingerprint);
std::string Format1Spec(const NodeType& type_with_facts);

}  // namespace autoscaler
