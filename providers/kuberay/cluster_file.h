#pragma once

#include "autoscaler/value.h"
#include "providers/kuberay/findings.h"

namespace autoscaler::kuberay {

// Translates a RayCluster to a cluster file in Ray's modern form. The input may come from the API
// server, or from a manifest without the CRD's defaults. Discard the result if there are errors.
Value ToClusterFile(const Value& ray_cluster, Findings& findings);

}  // namespace autoscaler::kuberay
