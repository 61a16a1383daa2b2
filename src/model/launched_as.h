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
  // ImageHash of the type's image, or of none. Empty where it is not known.
  std::string image_hash;

  bool operator==(const LaunchedAs&) const = default;
};

// By node type.
using TypeSpecs = std::map<std::string, LaunchedAs, std::less<>>;

// The type's `spec_hash` if set, or else a hash of its node_config, resources, labels and hosts per
// replica, and of whether it is a family. Its name, limits, price and what the family admits are
// not hashed.
std::string SpecHash(const NodeType& type);

std::string ImageHash(absl::string_view image);

// Whether a machine is known to differ from one that is launched as `current`.
bool IsOutdated(const LaunchedAs& launched_as, const LaunchedAs& current);

// The record for a machine that is launched from this offering now.
LaunchedAs LaunchedAsOf(const OfferingRef& offering);

void AddToTags(const LaunchedAs& launched_as, Tags& tags);
// The spec hash is empty on a machine that something else launched.
LaunchedAs LaunchedAsInTags(const Instance& instance);

// In place of a spec hash, format 1 of the state file has a fingerprint of the type with its
// provider's facts. These make a stand-in hash from it, used until the type is recognised.
std::string Format1Spec(uint64_t fingerprint);
std::string Format1Spec(const NodeType& type_with_facts);

}  // namespace autoscaler
