#pragma once

#include "absl/strings/string_view.h"
#include "autoscaler/resources.h"
#include "autoscaler/snapshot.h"

namespace autoscaler {

// Only the head has it.
inline constexpr char kHeadResource[] = "node:__internal_head__";

// GPU, TPU and the other resources that Ray counts device by device.
bool IsAccelerator(absl::string_view resource);
bool HasAccelerator(const Resources& resources);
// "accelerator_type:L4", which Ray adds for the model that it detects.
bool IsAcceleratorModel(absl::string_view resource);
// "TPU-v4-16-head", which only the first host of a TPU slice has.
bool IsTpuPodHead(absl::string_view resource);

// A resource that Ray adds for a placed bundle: "CPU_group_<id>", "bundle_group_0_<id>".
bool IsGroupResource(absl::string_view resource);
// A resource of which every node has 1 without listing it. Serve's max_replicas_per_node uses them.
bool IsImplicitResource(absl::string_view resource);

// A resource that the next node of the same type will have too: not a placement group's, and not a
// "node:" resource, by which Ray names a single node.
bool IsTypeResource(absl::string_view resource);

// Whether an empty host with `total` has enough for `wanted`. Only IsTypeResource entries count.
bool Covers(const Resources& total, const Resources& wanted);

// The resources that work holds on the raylet. Omits the object store, and what is inside bundles.
Resources HeldByWork(const RayNode& raylet);

// Adds `count` times each of `more` to `sum`.
void AddTo(Resources& sum, const Resources& more, int64_t count = 1);
// Raises each amount in `most` to at least that in `other`.
void RaiseTo(Resources& most, const Resources& other);

// The largest share of any of its resources that is in use.
double LoadOf(const RayNode& node);

}  // namespace autoscaler
