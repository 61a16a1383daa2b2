#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "node_setup/remote_host.h"
#include "providers/local/ray_on_host.h"

// Whose Ray runs on a host. Neither the host table nor the coordinator can say: their records may
// be lost, and people and other clusters may take the same hosts without a word.
namespace autoscaler::local {

enum class Tenant : uint8_t { kNobody, kOurs, kOtherCluster, kUnknown };

// What one look at a host has shown.
class Tenancy {
 public:
  // Of a host that is, or is to be, the head. Its tags say whether this cluster started Ray there.
  static absl::StatusOr<Tenancy> OfHead(const node_setup::RemoteHost& host, const Value& config,
                                        const Instance& head);
  // `of_head` is whose Ray runs on `head`, and so whose the raylets are that follow it.
  static absl::StatusOr<Tenancy> OfWorker(const node_setup::RemoteHost& host, const Value& config,
                                          const std::optional<Instance>& head, Tenant of_head);

  // Whose the Ray is that has the place of this cluster's: a head's GCS, or a worker's raylet.
  Tenant tenant() const { return tenant_; }

  // Fails as "no capacity", naming the host and a process, unless every process is this cluster's.
  absl::Status CheckAllOurs() const;
  // Ends this cluster's Ray, and no other.
  absl::Status StopOurs() const;
  // The same, and removes the container unless another Ray is in it. Any other Ray gets a warning,
  // and that is no error.
  absl::Status Release(const ProviderContext& context, const Instance& instance) const;

 private:
  Tenancy(node_setup::RemoteHost host, RayProcessList processes, bool is_head)
      : host_(std::move(host)), processes_(std::move(processes)), is_head_(is_head) {}

  bool HasOurPlace(const RayProcess& process) const;
  Tenant TenantOf(const RayProcess& process) const;

  node_setup::RemoteHost host_;
  RayProcessList processes_;
  bool is_head_;
  Tenant tenant_ = Tenant::kNobody;
};

// By the tags of a host that is in use: whether its setup was begun, and whether that has got as
// far as a head's start commands.
bool WasSetUp(const Instance& instance);
bool WasStartedAsHead(const Instance& instance);

// Whose the raylets on `worker` are that follow the head, even if the head has no Ray to judge by.
Tenant TenantOfFollowers(Tenant of_head, const Instance& worker);

}  // namespace autoscaler::local
