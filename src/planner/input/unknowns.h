#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"
#include "model/offering_ref.h"

// What Ray detects when a node starts, such as its memory and the model of its GPUs, is unknown for
// an offering until one of its nodes has been seen. Unknown is not zero.
namespace autoscaler::planner {

// Whether the offering's first node may turn out to have a resource that is not declared.
bool IsResourceUnknown(const OfferingRef& offering, absl::string_view resource);

// Whether work asks for an accelerator, or for a resource or label that comes only with one.
bool AsksForAccelerator(const Resources& resources);
bool AsksForAccelerator(const LabelSelector& selector);

enum class SelectorMatch : uint8_t { kNo, kUnknown, kYes };

// Whether a new node of the offering will meet the selector. `labels` are those it is sure to have.
SelectorMatch MatchOfNewNode(const OfferingRef& offering, const Labels& labels,
                             const LabelSelector& selector);

}  // namespace autoscaler::planner
