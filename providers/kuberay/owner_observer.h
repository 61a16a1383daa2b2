#pragma once

#include <memory>

#include "autoscaler/provider.h"
#include "providers/kuberay/api.h"
#include "providers/kuberay/owner.h"

namespace autoscaler::kuberay {

// A read-only provider for the RayJob or RayService that `api` names. Each listing is of the
// RayCluster that the object then has in use, tagged with the object's own name.
std::unique_ptr<Provider> MakeOwnerObserver(Api api, const OwnerKind& owner);

}  // namespace autoscaler::kuberay
