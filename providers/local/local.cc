#include "providers/local/local.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/launched_as.h"
#include "providers/local/coordinator_provider.h"
#include "providers/local/listed_hosts.h"
#include "providers/local/listed_provider.h"

namespace autoscaler::local {
namespace {

void SplitTypeByHost(std::vector<ListedWorker>& workers, Policy& policy) {
  NodeType common = *policy.FindType(policy.head_node_type);
  policy.min_workers = std::max(policy.min_workers, common.min_workers);
  policy.max_workers = std::min(policy.max_workers, common.max_workers);
  common.min_workers = common.max_workers = 0;
  policy.node_types = {common};
  for (ListedWorker& worker : workers) {
    NodeType& type = policy.node_types.emplace_back(common);
    type.name = worker.node_type = worker.host;
    type.max_workers = 1;
    // Or a host that takes another's place in the list would look like a rename.
    type.spec_hash = SpecHash(common) + "-" + worker.host;
  }
  std::ranges::sort(policy.node_types, {}, &NodeType::name);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  if (ListsHosts(context.config)) return std::make_unique<ListedProvider>(context);
  return std::make_unique<CoordinatorProvider>(context);
}

bool ListsHosts(const Value& config) {
  return config["provider"]["type"] == "local" && !config["provider"].Has("coordinator_address");
}

void AssignHostsToTypes(Value& config, Policy& policy) {
  std::vector<ListedWorker> workers = ListedWorkers(config);
  if (HasOneNodeType(config)) SplitTypeByHost(workers, policy);
  Value::Map host_types;
  for (const auto& [host, node_type] : workers) host_types.emplace_back(host, node_type);
  config.Edit("provider").Set(kHostTypesKey, std::move(host_types));
}

absl::Status ReleaseAllHosts(Provider& provider, absl::Time deadline) {
  return dynamic_cast<ListedProvider&>(provider).ReleaseAll(deadline);
}

}  // namespace autoscaler::local
