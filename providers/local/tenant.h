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
// be lost, and users or other clusters may use the same hosts without recording it.
namespace autoscaler::local {

enum class Tenant : uint8_t { kNobody, kOurs, kOtherCluster, kUnknown };

// The Ray processes found by one inspection of a host, and whose they are.
class Tenancy {
 public:
  // Inspects the present or future head. Its tags say whether this cluster started Ray there.
  static absl::StatusOr<Tenancy> OfHead(const node_setup::RemoteHost& host, const Value& config,
                                        const Instance& head);
  // `of_head` is the tenant of `head`. Raylets that joined that head have the same tenant.
  static absl::StatusOr<Tenancy> OfWorker(const node_setup::RemoteHost& host, const Value& config,
                                          const std::optional<Instance>& head, Tenant of_head);

  // The tenant of the head's GCS or, on a worker, of the raylets that joined the head.
  Tenant tenant() const { return tenant_; }

  // Fails as "no capacity", naming the host and a process, unless every process is this cluster's.
  absl::Status CheckAllOurs() const;
  // Ends this cluster's Ray, and no other.
  absl::Status StopOurs() const;
  // Ends this cluster's Ray, and removes the container unless another Ray runs in it. Any other Ray
  // is left running, with a warning and no error.
  absl::Status Release(const ProviderContext& context, const Instance& instance) const;

 private:
  Tenancy(node_setup::RemoteHost host, RayProcessList processes, bool is_head)
      : host_(std::move(host)), processes_(std::move(processes)), is_head_(is_head) {}

  bool BelongsToHead(const RayProcess& process) const;
  Tenant TenantOf(const RayProcess& process) const;

  node_setup::RemoteHost host_;
  RayProcessList processes_;
  bool is_head_;
  Tenant tenant_ = Tenant::kNobody;
};

// From the tags of a host in use: whether its setup has begun, and whether setup has reached the
// head's start commands.
bool WasSetUp(const Instance& instance);
bool WasStartedAsHead(const Instance& instance);

// The tenant of the raylets on `worker` that joined the head, even if the head now runs no Ray.
Tenant TenantOfJoinedRaylets(Tenant of_head, const Instance& worker);

}  // namespace autoscaler::local
