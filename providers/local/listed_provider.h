#pragma once

#include <map>
#include <string>
#include <vector>

#include "autoscaler/provider.h"
#include "node_setup/setup.h"
#include "providers/local/host_table.h"
#include "providers/local/tenant.h"

namespace autoscaler::local {

// The hosts that `head_ip` and `worker_ips` name.
class ListedProvider : public Provider, public node_setup::SharedHosts {
 public:
  explicit ListedProvider(const ProviderContext& context);

  ProviderInfo Describe() const override;
  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override;
  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override;
  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override;
  absl::Status SetTags(const std::string& instance_id, const Tags& tags,
                       absl::Time deadline) override;
  absl::Status CheckNoOtherRay(const Instance& instance, const node_setup::RemoteHost& machine,
                               absl::Time deadline) const override;
  absl::Status StopOurRay(const Instance& worker, absl::Time deadline) const override;

  std::optional<Instance> FixedHead() const override;
  absl::Status ReleaseAll(absl::Time deadline) override;

 private:
  Instance ToInstance(const std::string& id, Tags tags) const;
  // The host as an instance, with the table's tags only if the host is in use.
  Instance FromTable(const HostTable& table, const std::string& id) const;
  // The free hosts that could serve the request.
  std::vector<std::string> Candidates(const HostTable& table, const LaunchRequest& request) const;
  // After an edit of a host's name or port, starting it anew would end the work of the old entry.
  absl::Status CheckNotInUseUnderOldName(const HostTable& table, const std::string& id) const;
  std::vector<Instance> LaunchedBy(const HostTable& table, const LaunchRequest& request) const;
  void Claim(HostTable& table, const std::string& id, const std::string& boot_id,
             const LaunchRequest& request) const;

  node_setup::RemoteHost Open(const Instance& instance, absl::Time deadline) const;
  // The boot id of a free host, or why it cannot be claimed.
  absl::StatusOr<std::string> Probe(const std::string& id, Tenant of_head,
                                    absl::Time deadline) const;
  absl::StatusOr<Tenancy> InspectWorker(const node_setup::RemoteHost& host, Tenant of_head) const;
  // Whose Ray runs on the head. Falls back on the table's tags if the head does not answer.
  Tenant FindTenantOfHead(const HostTable& table, absl::Time deadline) const;
  absl::Status Release(const Instance& instance, Tenant of_head, absl::Time deadline) const;

  const ProviderContext context_;
  const std::string head_;
  // Node type names by host id.
  std::map<std::string, std::string> type_of_worker_;
  HostTableStore store_;
};

}  // namespace autoscaler::local
