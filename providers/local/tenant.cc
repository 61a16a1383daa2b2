#include "providers/local/tenant.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/access.h"
#include "node_setup/container.h"
#include "node_setup/hashes.h"
#include "node_setup/head_files.h"
#include "node_setup/ray_processes.h"

namespace autoscaler::local {
namespace {

// A container that runs no Ray counts as this cluster's only if it matches the cluster file.
absl::Status RemoveContainerIfAsInFile(const ProviderContext& context, const Instance& instance,
                                       const node_setup::RemoteHost& host) {
  const node_setup::Recipe recipe = node_setup::Access{context.config}.RecipeFor(instance);
  ASSIGN_OR_RETURN(const auto state, node_setup::InspectContainer(host, recipe));
  if (state == node_setup::ContainerState::kCurrent) return node_setup::RemoveContainer(host);
  if (state == node_setup::ContainerState::kOutdated) {
    context.log(absl::StrCat("warning: left the container ", recipe.container->name, " on ",
                             instance.id,
                             ": it runs no Ray, and is not as this file would start it"));
  }
  return absl::OkStatus();
}

}  // namespace

bool WasSetUp(const Instance& instance) {
  const absl::string_view status = instance.Tag(tag::kNodeStatus);
  return !status.empty() && status != tag::kUninitialized;
}

bool WasStartedAsHead(const Instance& instance) {
  return instance.Tag(tag::kNodeStatus) == tag::kUpToDate ||
         !instance.Tag(node_setup::kStartedTag).empty();
}

Tenant TenantOfJoinedRaylets(Tenant of_head, const Instance& worker) {
  return of_head != Tenant::kOtherCluster && WasSetUp(worker) ? Tenant::kOurs : of_head;
}

absl::StatusOr<Tenancy> Tenancy::OfHead(const node_setup::RemoteHost& host, const Value& config,
                                        const Instance& head) {
  ASSIGN_OR_RETURN(RayProcessList processes, ListRayProcesses(host, config, head));
  Tenancy tenancy(host, std::move(processes), /*is_head=*/true);
  bool has_ray = false;
  bool was_launched = false;
  for (const RayProcess& process : tenancy.processes_) {
    has_ray |= tenancy.BelongsToHead(process);
    was_launched |= process.is_head && process.was_launched && process.pid;
  }
  if (!has_ray) return tenancy;
  ASSIGN_OR_RETURN(const std::string name, node_setup::InstalledClusterName(host));
  const bool is_named = config["cluster_name"] == name;
  // The name alone is not enough: the installed cluster file stays on the head after `down`.
  const bool has_evidence = WasStartedAsHead(head) || (is_named && was_launched);
  tenancy.tenant_ = !is_named && !name.empty() ? Tenant::kOtherCluster
                    : has_evidence             ? Tenant::kOurs
                                               : Tenant::kUnknown;
  return tenancy;
}

absl::StatusOr<Tenancy> Tenancy::OfWorker(const node_setup::RemoteHost& host, const Value& config,
                                          const std::optional<Instance>& head, Tenant of_head) {
  ASSIGN_OR_RETURN(RayProcessList processes, ListRayProcesses(host, config, head));
  Tenancy tenancy(host, std::move(processes), /*is_head=*/false);
  tenancy.tenant_ = of_head == Tenant::kNobody ? Tenant::kUnknown : of_head;
  return tenancy;
}

// Extra raylets that users start on the head belong to the head's cluster.
bool Tenancy::BelongsToHead(const RayProcess& process) const {
  return process.follows_head || (is_head_ && process.is_head);
}

Tenant Tenancy::TenantOf(const RayProcess& process) const {
  return BelongsToHead(process) ? tenant_ : Tenant::kOtherCluster;
}

absl::Status Tenancy::CheckAllOurs() const {
  for (const RayProcess& process : processes_) {
    if (TenantOf(process) == Tenant::kOurs) continue;
    return ProviderError(
        ErrorKind::kNoCapacity,
        absl::StrCat(host_.connection().identity(),
                     " runs a Ray that is not this cluster's: ", process.description));
  }
  return absl::OkStatus();
}

absl::Status Tenancy::StopOurs() const {
  if (CheckAllOurs().ok()) return node_setup::StopRay(host_);
  std::vector<int> ours;
  for (const RayProcess& process : processes_) {
    if (TenantOf(process) == Tenant::kOurs && process.pid) ours.push_back(*process.pid);
  }
  return node_setup::StopRayProcesses(host_, ours);
}

absl::Status Tenancy::Release(const ProviderContext& context, const Instance& instance) const {
  bool has_ours = false;
  bool keeps_container = false;
  std::optional<Tenant> other;
  for (const RayProcess& process : processes_) {
    const Tenant tenant = TenantOf(process);
    has_ours |= tenant == Tenant::kOurs;
    if (tenant == Tenant::kOurs) continue;
    other = tenant;
    keeps_container |= process.in_container;
  }
  if (other) {
    context.log(absl::StrCat("warning: left Ray running on ", instance.id, ": ",
                             other == Tenant::kOtherCluster
                                 ? "it is another cluster's"
                                 : "nothing shows that this cluster started it"));
  }
  // Ray's own monitor can outlive its GCS.
  if (has_ours || (is_head_ && WasSetUp(instance))) RETURN_IF_ERROR(StopOurs());
  if (!host_.container() || keeps_container) return absl::OkStatus();
  if (has_ours || WasSetUp(instance)) return node_setup::RemoveContainer(host_);
  return RemoveContainerIfAsInFile(context, instance, host_);
}

}  // namespace autoscaler::local
