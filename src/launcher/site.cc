#include "launcher/site.h"

#include "launcher/local_site.h"
#include "launcher/remote_site.h"
#include "launcher/shell_site.h"

namespace autoscaler::launcher {

std::unique_ptr<Site> OpenSite(const Cluster& cluster) {
  if (cluster.Shell() != nullptr) return std::make_unique<ShellSite>(cluster);
  if (cluster.provider->Describe().needs_bootstrap) return std::make_unique<RemoteSite>(cluster);
  return std::make_unique<LocalSite>(cluster);
}

bool IsBehindSsh(const Cluster& cluster) {
  return cluster.Shell() == nullptr && !OpenSite(cluster)->IsHere();
}

}  // namespace autoscaler::launcher
