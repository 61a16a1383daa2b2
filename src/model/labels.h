#pragma once

#include <array>
#include <string>

#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"

namespace autoscaler {

// The label in which Ray gives a node's type.
inline constexpr char kNodeGroupLabel[] = "ray.io/node-group";

// Exists only inside the planner. The reconciler selects on it to keep work off an offering.
inline constexpr char kOfferingLabel[] = "autoscaler/offering";
inline std::string OfferingLabelOf(const OfferingKey& key) { return key.node_type + "/" + key.id; }

// The labels that Ray adds to a node by itself, and that the next node of its type will have too.
inline constexpr std::array kDetectedTypeLabels = {
    "ray.io/accelerator-type", "ray.io/availability-region", "ray.io/market-type",
    "ray.io/tpu-pod-type", "ray.io/tpu-topology"};

// Ray's syntax for the value of a label selector: "a", "!a", "in(a,b)" or "!in(a,b)".
LabelConstraint ParseConstraint(const std::string& key, absl::string_view text);
std::string ConstraintText(const LabelConstraint& constraint);

}  // namespace autoscaler
