#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "providers/kuberay/api.h"

namespace autoscaler::kuberay {

// The API of one RayCluster, reached through `kubeconfig` if given, else the Pod's service account,
// else kubectl's files. An empty namespace means the default namespace of that source.
absl::StatusOr<Api> OpenRayClusterApi(const std::string& name, const std::string& kube_namespace,
                                      const std::string& kubeconfig = "");

// The read-only provider that every command but `kuberay-autoscaler` uses: the live RayCluster, not
// the command's file, says what the cluster should be.
absl::StatusOr<std::unique_ptr<Provider>> MakeKubeRayObserver(const ProviderContext& context);

}  // namespace autoscaler::kuberay
