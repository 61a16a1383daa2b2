#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/provider.h"
#include "http/client.h"
#include "node_setup/setup.h"
#include "providers/local/tenant.h"

namespace autoscaler::local {

// The hosts that Ray's coordinator server shares out among clusters.
class CoordinatorProvider : public Provider, public node_setup::SharedHosts {
 public:
  explicit CoordinatorProvider(ProviderContext context) : context_(std::move(context)) {}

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

 private:
  absl::StatusOr<Value> Call(absl::string_view method, Value::List arguments,
                             absl::Time deadline) const;
  // This cluster's hosts that have all these tags.
  absl::StatusOr<std::vector<Instance>> Find(Tags filter, absl::Time deadline) const;
  absl::StatusOr<std::optional<Instance>> FindHead(absl::Time deadline) const;
  absl::StatusOr<LaunchResult> ClaimUsableHosts(const LaunchRequest& request,
                                                absl::Time deadline) const;

  node_setup::RemoteHost Open(const Instance& instance, absl::Time deadline) const;
  absl::StatusOr<Tenancy> Inspect(const Instance& instance, const node_setup::RemoteHost& host,
                                  const std::optional<Instance>& head,
                                  Tenant of_head = Tenant::kOurs) const;

  const ProviderContext context_;
  http::Client client_;
  // The coordinator knows no request ids, so launches take turns.
  std::mutex launching_;
  std::mutex mutex_;
  // The request whose hosts are being tried. Some may be given back, so List leaves them out.
  std::string unsettled_request_;
};

}  // namespace autoscaler::local
