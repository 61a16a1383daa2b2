#include "planner/input/unknowns.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

constexpr absl::string_view kModelLabel = "ray.io/accelerator-type";
constexpr absl::string_view kTpuLabelPrefix = "ray.io/tpu-";

bool DeclaresAny(const NodeType& type, bool (*is_of_kind)(absl::string_view)) {
  const auto is_such = [&](const Resources::Entry& entry) {
    return is_of_kind(entry.first.text());
  };
  return std::ranges::any_of(type.resources, is_such) ||
         std::ranges::any_of(type.first_host_resources, is_such);
}

// A type that lists its CPUs is taken to list its accelerators too, unless its provider would have
// added them.
bool MayHaveUnlistedAccelerators(const NodeType& type) {
  return (type.undescribed || !type.resources.Has("CPU")) && !HasAccelerator(type.resources);
}

bool MayHaveAccelerators(const NodeType& type) {
  return HasAccelerator(type.resources) || MayHaveUnlistedAccelerators(type);
}

bool MayHaveTpus(const NodeType& type) {
  return !type.resources.Get("TPU").IsZero() || IsResourceUnknown(type, "TPU");
}

bool IsLabelUnknown(const NodeType& type, absl::string_view key) {
  if (!IsUnseen(type)) return false;
  if (key == kModelLabel) return MayHaveAccelerators(type);
  if (absl::StartsWith(key, kTpuLabelPrefix)) return MayHaveTpus(type);
  // Ray reads these from the node's environment, which KubeRay fills in.
  return key == "ray.io/market-type" || key == "ray.io/availability-region" ||
         key == "ray.io/availability-zone";
}

}  // namespace

bool IsResourceUnknown(const NodeType& type, absl::string_view resource) {
  if (!IsUnseen(type) || !IsTypeResource(resource) || type.resources.Has(resource) ||
      type.first_host_resources.Has(resource)) {
    return false;
  }
  // The start commands of a type that declares nothing may give it custom resources too.
  if (type.resources.empty()) return true;
  if (IsAccelerator(resource)) return MayHaveUnlistedAccelerators(type);
  // A machine has one model, so a type that names its own has no other.
  if (IsAcceleratorModel(resource)) {
    return MayHaveAccelerators(type) && !DeclaresAny(type, IsAcceleratorModel);
  }
  if (IsTpuPodHead(resource)) return MayHaveTpus(type) && !DeclaresAny(type, IsTpuPodHead);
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
    return !constraint.negated &&
           (constraint.key == kModelLabel || absl::StartsWith(constraint.key, kTpuLabelPrefix));
  });
}

SelectorMatch MatchOfNewNode(const NodeType& type, const Labels& labels,
                             const LabelSelector& selector) {
  LabelSelector known = selector;
  const size_t unknown = std::erase_if(known, [&](const LabelConstraint& constraint) {
    return !labels.contains(constraint.key) && IsLabelUnknown(type, constraint.key);
  });
  if (!Matches(known, labels)) return SelectorMatch::kNo;
  return unknown > 0 ? SelectorMatch::kUnknown : SelectorMatch::kYes;
}

}  // namespace autoscaler::planner
