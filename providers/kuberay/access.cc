#include "providers/kuberay/access.h"

#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "config/yaml.h"
#include "model/status_macros.h"
#include "providers/kuberay/kubeconfig.h"
#include "providers/kuberay/kuberay_provider.h"
#include "providers/kuberay/owner_observer.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::kuberay {
namespace {

// A kubeconfig with many clusters and their certificates can exceed a cluster file's size limit.
constexpr size_t kMaxKubeconfigBytes = size_t{16} << 20;

absl::StatusOr<Access> FindKubernetesAccess(const std::string& kubeconfig) {
  if (kubeconfig.empty()) {
    if (std::optional<Access> own = InClusterAccess()) return *std::move(own);
  }
  const std::string paths =
      kubeconfig.empty() ? EnvVariable("KUBECONFIG", "~/.kube/config") : kubeconfig;
  std::vector<Kubeconfig> files;
  for (const absl::string_view entry : absl::StrSplit(paths, ':', absl::SkipEmpty())) {
    const std::filesystem::path path = ExpandHome(entry);
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) continue;
    ASSIGN_OR_RETURN(Value tree, config::ReadYamlFile(path, kMaxKubeconfigBytes));
    files.push_back({path, std::move(tree)});
  }
  if (!files.empty()) return AccessFromKubeconfigs(files);
  return absl::InvalidArgumentError(
      absl::StrCat("there is no kubeconfig at ", paths, ", which is needed outside a Pod"));
}

}  // namespace

absl::StatusOr<Api> OpenRayClusterApi(const std::string& name, const std::string& kube_namespace,
                                      const std::string& kubeconfig) {
  int timeout_seconds = 0;
  if (!absl::SimpleAtoi(EnvVariable("KUBERAY_REQUEST_TIMEOUT_S", "60"), &timeout_seconds) ||
      timeout_seconds < 1) {
    return absl::InvalidArgumentError("KUBERAY_REQUEST_TIMEOUT_S must be a whole number from 1 up");
  }
  ASSIGN_OR_RETURN(Access access, FindKubernetesAccess(kubeconfig));
  ClusterAddress address{
      .name = name,
      .kube_namespace = kube_namespace.empty() ? access.default_namespace : kube_namespace,
      // Ray's default is v1alpha1, which lacks `numOfHosts` and would drop it in a patch.
      .crd_version = EnvVariable("KUBERAY_CRD_VER", "v1")};
  return Api(Connect(std::move(access), absl::Seconds(timeout_seconds)), std::move(address));
}

absl::StatusOr<std::unique_ptr<Provider>> MakeKubeRayObserver(const ProviderContext& context) {
  absl::StatusOr<Api> api =
      OpenRayClusterApi(context.cluster_name, context.config["provider"]["namespace"].AsString());
  if (!api.ok()) {
    // Only a command that goes on to ask Kubernetes should fail for want of a kubeconfig.
    const absl::Status error = ProviderError(ErrorKind::kInvalidConfig, api.status().message());
    api = Api([error](const http::Request&, absl::Time) { return error; },
              {.name = context.cluster_name});
  }
  const std::string kind = context.config["provider"]["kind"].AsString("RayCluster");
  if (const OwnerKind* owner = FindOwnerKind(kind))
    return MakeOwnerObserver(*std::move(api), *owner);
  if (kind != "RayCluster") {
    return absl::InvalidArgumentError("provider.kind must be RayCluster, RayJob or RayService");
  }
  return MakeProvider(*std::move(api), {.read_only = true, .log = context.log});
}

}  // namespace autoscaler::kuberay
