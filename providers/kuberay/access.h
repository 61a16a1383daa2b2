#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "providers/kuberay/api.h"

namespace autoscaler::kuberay {

// The API of one RayCluster, reached through `kubeconfig` if that is given, else through the Pod's
// service account, else through kubectl's own files. An empty namespace stands for their default.
absl::StatusOr<Api> OpenRayClusterApi(const std::string& name, const std::string& kube_namespace,
                                      const std::string& kubeconfig = "");

// For every command but `kuberay-autoscaler`. It only observes, since the RayCluster, and not the
// file that such a command is given, says what the cluster should be.
absl::StatusOr<std::unique_ptr<Provider>> MakeKubeRayObserver(const ProviderContext& context);

}  // namespace autoscaler::kuberay
