#pragma once

#include "autoscaler/value.h"
#include "providers/kuberay/findings.h"

namespace autoscaler::kuberay {

// Warns of what a RayCluster asks of its autoscaler and does not get. A field that is newer than
// this program may be such a request, so it gets a warning too.
void WarnOfIgnoredFields(const Value& ray_cluster, Findings& findings);

}  // namespace autoscaler::kuberay
