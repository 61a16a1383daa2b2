#pragma once

#include <array>
#include <string>

#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"
#include "model/family.h"

namespace autoscaler {

// The label in which Ray gives a node's type.
inline constexpr char kNodeGroupLabel[] = "ray.io/node-group";
inline constexpr char kAcceleratorLabel[] = "ray.io/accelerator-type";
inline constexpr char kMarketLabel[] = "ray.io/market-type";
inline constexpr char kRegionLabel[] = "ray.io/availability-region";
inline constexpr char kZoneLabel[] = "ray.io/availability-zone";
inline constexpr char kTpuPodTypeLabel[] = "ray.io/tpu-pod-type";
inline constexpr char kTpuWorkerIdLabel[] = "ray.io/tpu-worker-id";
// Ray has no label for this, so the name is ours.
inline constexpr char kInstanceTypeLabel[] = "ray.io/instance-type";

inline absl::string_view MarketLabelValue(bool spot) { return spot ? "spot" : "on-demand"; }

// Exists only inside the planner. The reconciler selects on it to keep work off an offering.
inline constexpr char kOfferingLabel[] = "autoscaler/offering";
inline std::string OfferingLabelOf(const OfferingKey& key) {
  return key.node_type + "/" + FamilyAsOne(key).id;
}

// The labels that Ray adds to a node by itself, and that the next node of its type will have too.
inline constexpr auto kDetectedTypeLabels = std::to_array<const char*>(
    {kAcceleratorLabel, kRegionLabel, kMarketLabel, kTpuPodTypeLabel, "ray.io/tpu-topology"});

// "v4-16" if the type's first host has the resource TPU-v4-16-head. Otherwise empty.
std::string TpuPodTypeOf(const Resources& first_host);
// "TPU-V4": the accelerator model that Ray gives the hosts of such a slice.
std::string TpuModelOf(absl::string_view pod_type);

// Whether a node with these labels meets one of a shape's selectors. True if there are none.
bool MeetsSelectors(const Labels& labels, const std::vector<LabelSelector>& selectors);

// Adds the constraint to each of the shape's selectors.
void Restrict(Shape& shape, const LabelConstraint& constraint);

// Ray's syntax for the value of a label selector: "a", "!a", "in(a,b)" or "!in(a,b)".
LabelConstraint ParseConstraint(const std::string& key, absl::string_view text);
std::string ConstraintText(const LabelConstraint& constraint);

}  // namespace autoscaler
