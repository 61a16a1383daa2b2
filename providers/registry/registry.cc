#include "providers/registry/registry.h"

#include "providers/aws/aws_provider.h"
#include "providers/kuberay/kuberay_provider.h"
#include "providers/local/local.h"
#include "providers/plugin_host/plugin_provider.h"
#include "providers/process/process_provider.h"
#include "providers/ray_bridge/ray_bridge.h"
#include "providers/readonly/readonly_provider.h"
#include "providers/sandbox/sandbox_provider.h"
#include "providers/slurm/slurm_provider.h"

namespace autoscaler::registry {

void RegisterAll() {
  // Messages and the schema list them in this order.
  std::vector all = {sandbox::Descriptor(), process::Descriptor(), local::Descriptor(),
                     aws::Descriptor(),     kuberay::Descriptor(), slurm::Descriptor(),
                     plugin::Descriptor()};
  for (config::ProviderDescriptor& bridged : ray_bridge::Descriptors())
    all.push_back(std::move(bridged));
  all.push_back(readonly::Descriptor());
  config::RegisterProviders(std::move(all));
}

}  // namespace autoscaler::registry
