#include "planner/input/unknowns.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "model/labels.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

constexpr absl::string_view kTpuLabelPrefix = "ray.io/tpu-";

bool DeclaresAny(const OfferingRef& offering, bool (*is_of_kind)(absl::string_view)) {
  const auto is_such = [&](const Resources::Entry& entry) {
    return is_of_kind(entry.first.text());
  };
  return std::ranges::any_of(offering.resources(), is_such) ||
         std::ranges::any_of(offering.type().first_host_resources, is_such);
}

// A type that lists its CPUs is taken to list its accelerators too, unless its provider would have
// added them.
bool MayHaveUnlistedAccelerators(const OfferingRef& offering) {
  return (offering.type().undescribed || !offering.resources().Has("CPU")) &&
         !HasAccelerator(offering.resources());
}

bool MayHaveAccelerators(const OfferingRef& offering) {
  return HasAccelerator(offering.resources()) || MayHaveUnlistedAccelerators(offering);
}

bool MayHaveTpus(const OfferingRef& offering) {
  return !offering.resources().Get("TPU").IsZero() || IsResourceUnknown(offering, "TPU");
}

bool IsLabelUnknown(const OfferingRef& offering, absl::string_view key) {
  if (offering.type().family) return offering.type().offerings.empty();
  if (offering.IsSeen()) return false;
  if (key == kAcceleratorLabel) return MayHaveAccelerators(offering);
  if (absl::StartsWith(key, kTpuLabelPrefix)) return MayHaveTpus(offering);
  // Ray reads these from the node's environment, which KubeRay fills in.
  return key == kMarketLabel || key == kRegionLabel || key == kZoneLabel;
}

}  // namespace

bool IsResourceUnknown(const OfferingRef& offering, absl::string_view resource) {
  if (offering.IsSeen() || !IsTypeResource(resource) || offering.resources().Has(resource) ||
      offering.type().first_host_resources.Has(resource)) {
    return false;
  }
  // The provider knows a family's machines, and there are too many to try one by one.
  if (offering.type().family) return offering.type().offerings.empty();
  // The start commands of a type that declares nothing may give it custom resources too.
  if (offering.resources().empty()) return true;
  if (IsAccelerator(resource)) return MayHaveUnlistedAccelerators(offering);
  // A machine has one accelerator model, so an offering that declares a model has no other.
  if (IsAcceleratorModel(resource)) {
    const std::string pod_type =
        TpuPodTypeOf(offering.resources().OverriddenBy(offering.type().first_host_resources));
    return MayHaveAccelerators(offering) && !DeclaresAny(offering, IsAcceleratorModel) &&
           (pod_type.empty() || resource == "accelerator_type:" + TpuModelOf(pod_type));
  }
  if (IsTpuPodHead(resource)) return MayHaveTpus(offering) && !DeclaresAny(offering, IsTpuPodHead);
  return resource == "CPU" || resource == "memory" || resource == "object_store_memory";
}

bool AsksForAccelerator(const Resources& resources) {
  return std::ranges::any_of(resources, [](const Resources::Entry& entry) {
    const std::string& name = entry.first.text();
    return !entry.second.IsZero() &&
           (IsAccelerator(name) || IsAcceleratorModel(name) || IsTpuPodHead(name));
  });
}

bool AsksForAccelerator(const LabelSelector& selector) {
  return std::ranges::any_of(selector, [](const LabelConstraint& constraint) {
    return !constraint.negated && (constraint.key == kAcceleratorLabel ||
                                   absl::StartsWith(constraint.key, kTpuLabelPrefix));
  });
}

SelectorMatch MatchOfNewNode(const OfferingRef& offering, const Labels& labels,
                             const LabelSelector& selector) {
  LabelSelector known = selector;
  const size_t unknown = std::erase_if(known, [&](const LabelConstraint& constraint) {
    return !labels.contains(constraint.key) && IsLabelUnknown(offering, constraint.key);
  });
  if (!Matches(known, labels)) return SelectorMatch::kNo;
  return unknown > 0 ? SelectorMatch::kUnknown : SelectorMatch::kYes;
}

}  // namespace autoscaler::planner
