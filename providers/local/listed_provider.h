#pragma once

#include <string>
#include <vector>

#include "autoscaler/provider.h"
#include "providers/local/host_table.h"
#include "providers/local/tenant.h"

namespace autoscaler::local {

// A key of `provider` that only the daemon sets, in memory.
inline constexpr char kTypePerHostKey[] = "type_per_host";

// `worker_ips`, without repeats and without the head.
std::vector<std::string> ListedWorkers(const Value& config);

// The hosts that `head_ip` and `worker_ips` name.
class ListedProvider : public Provider {
 public:
  explicit ListedProvider(const ProviderContext& context);

  ProviderInfo Describe() const override;
  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override;
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override;
  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override;
  absl::Status SetTags(const std::string& instance_id, const Tags& tags,
                       absl::Time deadline) override;

  // See ReleaseAllHosts.
  absl::Status ReleaseAll(absl::Time deadline);

 private:
  Instance ToInstance(const std::string& id, Tags tags) const;
  std::vector<std::string> Candidates(const LaunchRequest& request) const;
  std::vector<Instance> LaunchedBy(const HostTable& table, const LaunchRequest& request) const;
  void Claim(HostTable& table, const std::string& id, const std::string& boot_id,
             const LaunchRequest& request) const;

  node_setup::RemoteHost Open(const std::string& id, absl::Time deadline) const;
  absl::StatusOr<Sighting> Inspect(const std::string& id, absl::Time deadline) const;
  absl::StatusOr<Tenant> FindTenantOfHead(const HostTable& table, absl::Time deadline) const;
  // Any other Ray is left running, with a warning, and that is no error.
  absl::Status StopOurRay(const HostTable& table, const std::string& id,
                          const absl::StatusOr<Tenant>& of_head, absl::Time deadline) const;
  // For a host without Ray that the table, which may have been lost, does not have as ours.
  absl::Status RemoveLeftoverContainer(const std::string& id, absl::Time deadline) const;

  const ProviderContext context_;
  const std::string head_;
  const bool type_per_host_;
  HostTableStore store_;
};

}  // namespace autoscaler::local
