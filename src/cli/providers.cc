#include "cli/providers.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "cli/console.h"
#include "cli/kubernetes.h"
#include "providers/aws/aws_provider.h"
#include "providers/local/local.h"
#include "providers/plugin_host/plugin_provider.h"
#include "providers/process/process_provider.h"
#include "providers/ray_bridge/ray_bridge.h"
#include "providers/readonly/readonly_provider.h"
#include "providers/sandbox/sandbox_provider.h"
#include "support/cluster_paths.h"

namespace autoscaler::cli {

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  // clang-format off
  const std::map<std::string, ProviderFactory> factories = {
      {"aws", aws::MakeProvider},
      {"sandbox", sandbox::MakeProvider},
      {"fake_multinode", process::MakeProvider},
      {"local", local::MakeProvider},
      {"process", process::MakeProvider},
      {"kuberay", MakeKubeRayObserver},
      {"aliyun", ray_bridge::MakeRayBridge},
      {"azure", ray_bridge::MakeRayBridge},
      {"external", ray_bridge::MakeRayBridge},
      {"gcp", ray_bridge::MakeRayBridge},
      {"vsphere", ray_bridge::MakeRayBridge},
      {"plugin", plugin::MakePluginProvider},
      {"readonly", readonly::MakeProvider},
  };
  // clang-format on
  const std::string type = context.config["provider"]["type"].AsString();
  const auto factory = factories.find(type);
  if (factory == factories.end()) {
    return absl::InvalidArgumentError(absl::StrCat("there is no provider of type '", type, "'"));
  }
  return factory->second(context);
}

absl::StatusOr<std::unique_ptr<Provider>> OpenProvider(const config::ClusterConfig& config) {
  return MakeProvider({
      .cluster_name = config.cluster_name,
      .config = config.resolved,
      .state_dir = ClusterPaths(config.cluster_name).dir(),
      .log = Tell,
  });
}

}  // namespace autoscaler::cli
