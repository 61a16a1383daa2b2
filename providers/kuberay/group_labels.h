#pragma once

#include "autoscaler/value.h"
#include "providers/kuberay/findings.h"

namespace autoscaler::kuberay {

// The Ray labels that every Pod of a group is known to get: its `labels`, and those `labelRefs`
// whose Kubernetes node label the Pod template holds to one value.
Value ReadGroupLabels(const Value& group, const Place& place);

}  // namespace autoscaler::kuberay
