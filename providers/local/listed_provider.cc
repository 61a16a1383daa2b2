#include "providers/local/listed_provider.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/hashes.h"
#include "providers/local/host.h"
#include "providers/local/node_types.h"

namespace autoscaler::local {
namespace {

constexpr char kBootTag[] = "autoscaler-boot-id";

bool IsInUse(const HostTable& table, const std::string& id) {
  const auto entry = table.find(id);
  return entry != table.end() && entry->second.in_use;
}

}  // namespace

ListedProvider::ListedProvider(const ProviderContext& context)
    : context_(context), head_(context.config["provider"]["head_ip"].AsString()), store_(context) {
  for (const auto& [name, type] : context.config["available_node_types"].AsMap()) {
    for (const Offering& host : HostsOfType(context.config, name)) type_of_worker_[host.id] = name;
  }
}

ProviderInfo ListedProvider::Describe() const { return LocalInfo(); }

Instance ListedProvider::ToInstance(const std::string& id, Tags tags) const {
  if (id == head_) {
    tags[tag::kNodeType] = context_.config["head_node_type"].AsString();
  } else {
    // A host that the file no longer lists keeps the type that it was claimed as.
    if (type_of_worker_.contains(id)) tags[tag::kNodeType] = type_of_worker_.at(id);
    tags[tag::kOffering] = id;
  }
  tags[tag::kClusterName] = context_.cluster_name;
  tags[tag::kNodeKind] = id == head_ ? tag::kHead : tag::kWorker;
  return HostInstance(context_.config, id, std::move(tags));
}

Instance ListedProvider::FromTable(const HostTable& table, const std::string& id) const {
  return ToInstance(id, IsInUse(table, id) ? table.at(id).tags : Tags());
}

absl::StatusOr<std::vector<Instance>> ListedProvider::List(absl::Time deadline) {
  ASSIGN_OR_RETURN(HostTable table, store_.Read(deadline));
  // The daemon runs on the head, even if it was started by hand.
  if (context_.is_daemon) table[head_].in_use = true;
  std::vector<Instance> instances;
  for (const auto& [id, entry] : table) {
    if (entry.in_use) instances.push_back(ToInstance(id, entry.tags));
  }
  return instances;
}

std::vector<std::string> ListedProvider::Candidates(const HostTable& table,
                                                    const LaunchRequest& request) const {
  std::vector<std::string> hosts;
  const Instance wanted{.tags = request.tags};
  if (wanted.IsHead()) {
    hosts.push_back(head_);
  } else if (!wanted.Tag(tag::kOffering).empty()) {
    hosts.emplace_back(wanted.Tag(tag::kOffering));
  } else {
    for (const Offering& host : request.node_type.offerings) hosts.push_back(host.id);
  }
  std::erase_if(hosts, [&](const std::string& id) { return IsInUse(table, id); });
  return hosts;
}

absl::Status ListedProvider::CheckNotInUseUnderOldName(const HostTable& table,
                                                       const std::string& id) const {
  const auto address_of = [&](const std::string& host) {
    return std::string(ToInstance(host, {}).InternalIp());
  };
  for (const auto& [other, entry] : table) {
    if (!entry.in_use || other == head_ || type_of_worker_.contains(other) || id == head_ ||
        address_of(other) != address_of(id)) {
      continue;
    }
    return absl::FailedPreconditionError(absl::StrCat(id, " is still in use as ", other));
  }
  return absl::OkStatus();
}

std::vector<Instance> ListedProvider::LaunchedBy(const HostTable& table,
                                                 const LaunchRequest& request) const {
  std::vector<Instance> instances;
  for (const auto& [id, entry] : table) {
    const auto launch = entry.tags.find(tag::kLaunchRequest);
    if (entry.in_use && launch != entry.tags.end() && launch->second == request.request_id) {
      instances.push_back(ToInstance(id, entry.tags));
    }
  }
  return instances;
}

void ListedProvider::Claim(HostTable& table, const std::string& id, const std::string& boot_id,
                           const LaunchRequest& request) const {
  Tags tags = request.tags;
  tags[kBootTag] = boot_id;
  // A host that has not rebooted keeps the tags that record its setup, so setup is not repeated.
  Tags& former = table[id].tags;
  for (const char* name : {tag::kRuntimeConfig, tag::kFileMountsContents, node_setup::kSetupTag}) {
    if (former[kBootTag] == boot_id && former.contains(name)) tags[name] = former[name];
  }
  table[id] = {.tags = std::move(tags), .in_use = true};
  // Ray would discard a table without a head.
  table[head_].tags[tag::kNodeKind] = tag::kHead;
}

absl::StatusOr<LaunchResult> ListedProvider::Launch(const LaunchRequest& request,
                                                    absl::Time deadline) {
  ASSIGN_OR_RETURN(HostTable table, store_.Read(deadline));
  LaunchResult result = {.instances = LaunchedBy(table, request)};
  if (!result.instances.empty()) return result;

  const std::vector<std::string> hosts = Candidates(table, request);
  std::vector<absl::StatusOr<std::string>> boot_ids(hosts.size());
  const Tenant of_head = Instance{.tags = request.tags}.IsHead()
                             ? Tenant::kUnknown
                             : FindTenantOfHead(table, deadline);
  const absl::Status refusals = node_setup::InParallel(hosts.size(), [&](size_t index) {
    const absl::Status is_free = CheckNotInUseUnderOldName(table, hosts[index]);
    boot_ids[index] = is_free.ok() ? Probe(hosts[index], of_head, deadline) : is_free;
    return boot_ids[index].status();
  });
  const auto claim = [&](HostTable& current) {
    int64_t missing = LaunchedBy(current, request).empty() ? request.count : 0;
    for (size_t index = 0; index < hosts.size() && missing > 0; ++index) {
      if (!boot_ids[index].ok() || IsInUse(current, hosts[index])) continue;
      Claim(current, hosts[index], *boot_ids[index], request);
      --missing;
    }
  };
  ASSIGN_OR_RETURN(table, store_.Update(claim, deadline));
  result.instances = LaunchedBy(table, request);
  if (std::ssize(result.instances) >= request.count) return result;
  result.shortfall = ProviderError(ErrorKind::kNoCapacity,
                                   refusals.ok() ? "no listed host is free" : refusals.message());
  if (result.instances.empty()) return result.shortfall;
  return result;
}

node_setup::RemoteHost ListedProvider::Open(const Instance& instance, absl::Time deadline) const {
  return node_setup::Access{context_.config, context_.state_dir}.Open(instance, 0, {deadline});
}

absl::StatusOr<Tenancy> ListedProvider::InspectWorker(const node_setup::RemoteHost& host,
                                                      Tenant of_head) const {
  return Tenancy::OfWorker(host, context_.config, ListedHead(context_.config), of_head);
}

// The head is not checked for another Ray: `up` may adopt that Ray, and has no other host to use.
absl::StatusOr<std::string> ListedProvider::Probe(const std::string& id, Tenant of_head,
                                                  absl::Time deadline) const {
  const node_setup::RemoteHost host = Open(ToInstance(id, {}), deadline);
  ASSIGN_OR_RETURN(std::string boot_id, ReadBootId(host));
  if (id == head_) return boot_id;
  ASSIGN_OR_RETURN(const Tenancy tenancy, InspectWorker(host, of_head));
  RETURN_IF_ERROR(tenancy.CheckAllOurs());
  return boot_id;
}

// Only the daemon sets up workers, so the Ray on the head is known to be this cluster's.
absl::Status ListedProvider::CheckNoOtherRay(const Instance& instance,
                                             const node_setup::RemoteHost& machine,
                                             absl::Time /*deadline*/) const {
  ASSIGN_OR_RETURN(const Tenancy tenancy, instance.IsHead()
                                              ? Tenancy::OfHead(machine, context_.config, instance)
                                              : InspectWorker(machine, Tenant::kOurs));
  return tenancy.CheckAllOurs();
}

absl::Status ListedProvider::StopOurRay(const Instance& worker, absl::Time deadline) const {
  ASSIGN_OR_RETURN(const Tenancy tenancy, InspectWorker(Open(worker, deadline), Tenant::kOurs));
  return tenancy.StopOurs();
}

Tenant ListedProvider::FindTenantOfHead(const HostTable& table, absl::Time deadline) const {
  if (node_setup::Access{context_.config}.OnHead()) return Tenant::kOurs;
  const Instance head = FromTable(table, head_);
  const absl::StatusOr<Tenancy> tenancy =
      Tenancy::OfHead(Open(head, deadline), context_.config, head);
  if (tenancy.ok()) return tenancy->tenant();
  return WasStartedAsHead(head) ? Tenant::kOurs : Tenant::kUnknown;
}

absl::Status ListedProvider::Release(const Instance& instance, Tenant of_head,
                                     absl::Time deadline) const {
  const node_setup::RemoteHost host = Open(instance, deadline);
  ASSIGN_OR_RETURN(const Tenancy tenancy,
                   instance.IsHead()
                       ? Tenancy::OfHead(host, context_.config, instance)
                       : InspectWorker(host, TenantOfJoinedRaylets(of_head, instance)));
  return tenancy.Release(context_, instance);
}

absl::Status ListedProvider::Terminate(const std::vector<std::string>& instance_ids,
                                       absl::Time deadline) {
  ASSIGN_OR_RETURN(const HostTable table, store_.Read(deadline));
  const Tenant of_head = FindTenantOfHead(table, deadline);
  return node_setup::InParallel(instance_ids.size(), [&](size_t index) {
    const std::string& id = instance_ids[index];
    if (!IsInUse(table, id)) return absl::OkStatus();
    RETURN_IF_ERROR(AsTermination(context_, id, Release(FromTable(table, id), of_head, deadline)));
    const auto release = [&](HostTable& current) {
      if (current.contains(id)) current[id].in_use = false;
    };
    return store_.Update(release, deadline).status();
  });
}

absl::Status ListedProvider::SetTags(const std::string& instance_id, const Tags& tags,
                                     absl::Time deadline) {
  const auto retag = [&](HostTable& table) {
    if (!IsInUse(table, instance_id)) return;
    for (const auto& [name, value] : tags) table[instance_id].tags[name] = value;
  };
  return store_.Update(retag, deadline).status();
}

std::optional<Instance> ListedProvider::FixedHead() const { return ListedHead(context_.config); }

absl::Status ListedProvider::ReleaseAll(absl::Time deadline) {
  ASSIGN_OR_RETURN(HostTable table, store_.Read(deadline));
  for (const auto& [host, type] : type_of_worker_) table.try_emplace(host);
  const Tenant of_head = FindTenantOfHead(table, deadline);
  const auto visit = [&](const std::string& id) {
    const absl::Status released = Release(FromTable(table, id), of_head, deadline);
    if (!node_setup::IsFailedLogin(released) || IsInUse(table, id)) {
      return WithContext(released, "Ray may still be running on " + id);
    }
    context_.log(absl::StrCat("warning: skipped a host that was not in use: ", released.message()));
    return absl::OkStatus();
  };
  std::vector<std::string> workers;
  for (const auto& [id, entry] : table) {
    if (id != head_) workers.push_back(id);
  }
  std::map<std::string, absl::Status> visits;
  for (const std::string& id : workers) visits[id] = absl::OkStatus();
  absl::Status visited = node_setup::InParallel(workers.size(), [&](size_t index) {
    return visits.at(workers[index]) = visit(workers[index]);
  });
  // Last, because this process may be running in the head's container.
  visits[head_] = visit(head_);
  visited.Update(visits[head_]);
  const auto release = [&](HostTable& current) {
    for (auto& [id, entry] : current) {
      // A failed host stays in use so that the next `down` retries it, if the file still lists it.
      const bool is_listed = id == head_ || type_of_worker_.contains(id);
      if (visits[id].ok() || !is_listed) entry.in_use = false;
      // Without its boot id, a host is set up anew by the next `up`.
      entry.tags.erase(kBootTag);
    }
  };
  RETURN_IF_ERROR(store_.Update(release, deadline).status());
  return visited;
}

}  // namespace autoscaler::local
