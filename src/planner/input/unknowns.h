#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "autoscaler/policy.h"
#include "autoscaler/snapshot.h"

// What Ray detects when a node starts, such as its memory and the model of its GPUs, is unknown for
// a node type until one of its nodes has been seen. Unknown is not zero.
namespace autoscaler::planner {

// Whether no node of the type has shown its resources yet.
inline bool IsUnseen(const NodeType& type) { return type.learned_resources.empty(); }

// Whether the first node of the type may turn out to have some of a resource that is not declared.
bool IsResourceUnknown(const NodeType& type, absl::string_view resource);

// Whether it asks for an accelerator, or for a resource or label that Ray adds only for one.
bool AsksForAccelerator(const Resources& resources);
bool AsksForAccelerator(const LabelSelector& selector);

enum class SelectorMatch : uint8_t { kNo, kUnknown, kYes };

// Whether a new node of the type will meet the selector. `labels` are those it is sure to have.
SelectorMatch MatchOfNewNode(const NodeType& type, const Labels& labels,
                             const LabelSelector& selector);

}  // namespace autoscaler::planner
