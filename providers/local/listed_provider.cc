#include "providers/local/listed_provider.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/container.h"
#include "node_setup/hashes.h"
#include "node_setup/head_files.h"
#include "node_setup/ray_processes.h"
#include "providers/local/host.h"

namespace autoscaler::local {
namespace {

constexpr char kBootTag[] = "autoscaler-boot-id";

bool IsInUse(const HostTable& table, const std::string& id) {
  const auto entry = table.find(id);
  return entry != table.end() && entry->second.in_use;
}

bool WasSetUp(const HostTable& table, const std::string& id) {
  return IsInUse(table, id) &&
         Instance{.tags = table.at(id).tags}.Tag(tag::kNodeStatus) != tag::kUninitialized;
}

}  // namespace

std::vector<std::string> ListedWorkers(const Value& config) {
  std::vector<std::string> hosts;
  for (const std::string& host : config["provider"]["worker_ips"].AsStrings()) {
    if (config["provider"]["head_ip"] != host && std::ranges::count(hosts, host) == 0) {
      hosts.push_back(host);
    }
  }
  return hosts;
}

ListedProvider::ListedProvider(const ProviderContext& context)
    : context_(context),
      head_(context.config["provider"]["head_ip"].AsString()),
      type_per_host_(context.config["provider"][kTypePerHostKey].AsBool()),
      store_(context) {}

ProviderInfo ListedProvider::Describe() const { return LocalInfo(); }

Instance ListedProvider::ToInstance(const std::string& id, Tags tags) const {
  tags[tag::kClusterName] = context_.cluster_name;
  tags[tag::kNodeKind] = id == head_ ? tag::kHead : tag::kWorker;
  tags[tag::kNodeType] =
      type_per_host_ && id != head_ ? id : context_.config["head_node_type"].AsString();
  return HostInstance(context_.config, id, std::move(tags));
}

absl::StatusOr<std::vector<Instance>> ListedProvider::List(absl::Time deadline) {
  ASSIGN_OR_RETURN(HostTable table, store_.Read(deadline));
  // The daemon runs on the head, even if it was started by hand.
  if (type_per_host_) table[head_].in_use = true;
  std::vector<Instance> instances;
  for (const auto& [id, entry] : table) {
    if (entry.in_use) instances.push_back(ToInstance(id, entry.tags));
  }
  return instances;
}

std::vector<std::string> ListedProvider::Candidates(const LaunchRequest& request) const {
  if (Instance{.tags = request.tags}.IsHead()) return {head_};
  std::vector<std::string> hosts = ListedWorkers(context_.config);
  if (type_per_host_) {
    std::erase_if(hosts, [&](const std::string& host) { return host != request.node_type.name; });
  }
  return hosts;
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
  tags[tag::kNodeType] = context_.config["head_node_type"].AsString();
  tags[kBootTag] = boot_id;
  // A host that has been up since its set-up still has it.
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

  std::vector<std::string> hosts = Candidates(request);
  std::erase_if(hosts, [&](const std::string& id) { return IsInUse(table, id); });
  std::vector<absl::StatusOr<std::string>> boot_ids(hosts.size());
  const absl::Status silence = node_setup::InParallel(hosts.size(), [&](size_t index) {
    boot_ids[index] =
        ProbeHost({context_.config, context_.state_dir}, ToInstance(hosts[index], {}), deadline);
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
                                   silence.ok() ? "no listed host is free" : silence.message());
  if (result.instances.empty()) return result.shortfall;
  return result;
}

node_setup::RemoteHost ListedProvider::Open(const std::string& id, absl::Time deadline) const {
  return node_setup::Access{context_.config, context_.state_dir}.Open(ToInstance(id, {}), 0,
                                                                      {deadline});
}

absl::StatusOr<Sighting> ListedProvider::Inspect(const std::string& id, absl::Time deadline) const {
  return LookAt(Open(id, deadline), head_, std::string(ListedHead(context_.config).InternalIp()));
}

absl::StatusOr<Tenant> ListedProvider::FindTenantOfHead(const HostTable& table,
                                                        absl::Time deadline) const {
  if (node_setup::Access{context_.config}.OnHead()) return Tenant::kOurs;
  ASSIGN_OR_RETURN(const Sighting sighting, Inspect(head_, deadline));
  ASSIGN_OR_RETURN(const std::string name, node_setup::InstalledClusterName(Open(head_, deadline)));
  return TenantOfHead(sighting, name, context_.cluster_name, WasSetUp(table, head_));
}

absl::Status ListedProvider::StopOurRay(const HostTable& table, const std::string& id,
                                        const absl::StatusOr<Tenant>& of_head,
                                        absl::Time deadline) const {
  const bool was_set_up = WasSetUp(table, id);
  Tenant tenant = Tenant::kUnknown;
  if (id == head_) {
    ASSIGN_OR_RETURN(tenant, of_head);
  } else {
    ASSIGN_OR_RETURN(const Sighting sighting, Inspect(id, deadline));
    const Tenant by_table = WasSetUp(table, head_) ? Tenant::kOurs : Tenant::kUnknown;
    tenant = TenantOfWorker(sighting, of_head.value_or(by_table), was_set_up);
  }
  // A host without Ray may still have our container.
  if (tenant == Tenant::kOurs || (tenant == Tenant::kNobody && was_set_up)) {
    return node_setup::StopRayAndContainer(Open(id, deadline));
  }
  if (tenant == Tenant::kNobody) return RemoveLeftoverContainer(id, deadline);
  context_.log(absl::StrCat("warning: left Ray running on ", id, ": ",
                            tenant == Tenant::kOtherCluster
                                ? "it is another cluster's"
                                : "nothing shows that this cluster started it"));
  return absl::OkStatus();
}

absl::Status ListedProvider::RemoveLeftoverContainer(const std::string& id,
                                                     absl::Time deadline) const {
  const node_setup::RemoteHost host = Open(id, deadline);
  if (!host.container()) return absl::OkStatus();
  const node_setup::Recipe recipe =
      node_setup::Access{context_.config, context_.state_dir}.RecipeFor(ToInstance(id, {}));
  ASSIGN_OR_RETURN(const auto state, node_setup::InspectContainer(host, recipe));
  if (state == node_setup::ContainerState::kCurrent) return node_setup::RemoveContainer(host);
  if (state == node_setup::ContainerState::kOutdated) {
    context_.log(absl::StrCat("warning: left the container ", host.container()->name, " on ", id,
                              ": it runs no Ray, and is not as this file would start it"));
  }
  return absl::OkStatus();
}

absl::Status ListedProvider::Terminate(const std::vector<std::string>& instance_ids,
                                       absl::Time deadline) {
  ASSIGN_OR_RETURN(const HostTable table, store_.Read(deadline));
  const absl::StatusOr<Tenant> of_head = FindTenantOfHead(table, deadline);
  return node_setup::InParallel(instance_ids.size(), [&](size_t index) {
    const std::string& id = instance_ids[index];
    if (!IsInUse(table, id)) return absl::OkStatus();
    RETURN_IF_ERROR(AsTermination(context_, id, StopOurRay(table, id, of_head, deadline)));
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

absl::Status ListedProvider::ReleaseAll(absl::Time deadline) {
  ASSIGN_OR_RETURN(HostTable table, store_.Read(deadline));
  for (const std::string& id : ListedWorkers(context_.config)) table.try_emplace(id);
  const absl::StatusOr<Tenant> of_head = FindTenantOfHead(table, deadline);
  const auto visit = [&](const std::string& id) {
    const absl::Status vacated = StopOurRay(table, id, of_head, deadline);
    if (!node_setup::IsFailedLogin(vacated) || IsInUse(table, id)) {
      return WithContext(vacated, "Ray may still be running on " + id);
    }
    context_.log(absl::StrCat("warning: skipped a host that was not in use: ", vacated.message()));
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
  const std::vector<std::string> listed = ListedWorkers(context_.config);
  const auto release = [&](HostTable& current) {
    for (auto& [id, entry] : current) {
      // The next `down` must try again, unless the user has given the host up.
      const bool is_listed = id == head_ || std::ranges::count(listed, id) > 0;
      if (visits[id].ok() || !is_listed) entry.in_use = false;
      // Without its boot id, a host is set up anew by the next `up`.
      entry.tags.erase(kBootTag);
    }
  };
  RETURN_IF_ERROR(store_.Update(release, deadline).status());
  return visited;
}

}  // namespace autoscaler::local
