#include "providers/local/coordinator_provider.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "providers/local/host.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::local {

ProviderInfo CoordinatorProvider::Describe() const { return LocalInfo(); }

absl::StatusOr<Value> CoordinatorProvider::Call(absl::string_view method, Value::List arguments,
                                                absl::Time deadline) const {
  const std::string address = context_.config["provider"]["coordinator_address"].AsString();
  const std::string who = "the coordinator at " + address;
  const absl::StatusOr<http::Response> response =
      client_.Send({.url = "http://" + address,
                    .headers = {{"Content-Type", "application/json"}},
                    .body = ToJson(Value::Map{{"type", method}, {"args", std::move(arguments)}})},
                   deadline);
  RETURN_IF_ERROR(WithContext(response.status(), who));
  absl::StatusOr<Value> reply = ParseJson(response->body);
  if (response->Succeeded() && reply.ok()) return reply;
  return ProviderError(
      ErrorKind::kOutcomeUnknown,
      absl::StrCat(who, " gave no proper answer to ", method, " (HTTP ", response->status, ")"));
}

absl::StatusOr<std::vector<Instance>> CoordinatorProvider::Find(Tags filter,
                                                                absl::Time deadline) const {
  filter[tag::kClusterName] = context_.cluster_name;
  ASSIGN_OR_RETURN(const Value ids, Call("non_terminated_nodes", {ToValue(filter)}, deadline));
  if (!ids.IsList()) {
    return ProviderError(ErrorKind::kOutcomeUnknown, "the coordinator gave no list of hosts");
  }
  std::vector<Instance> instances;
  for (const std::string& id : ids.AsStrings()) {
    ASSIGN_OR_RETURN(const Value tags, Call("node_tags", {id}, deadline));
    // The host may have gone to another cluster between the two calls.
    if (tags[tag::kClusterName] != context_.cluster_name) continue;
    instances.push_back(HostInstance(context_.config, id, LabelsFromValue(tags)));
  }
  return instances;
}

absl::StatusOr<std::optional<Instance>> CoordinatorProvider::FindHead(absl::Time deadline) const {
  ASSIGN_OR_RETURN(const std::vector<Instance> heads,
                   Find({{tag::kNodeKind, tag::kHead}}, deadline));
  return heads.empty() ? std::nullopt : std::optional(heads.front());
}

node_setup::RemoteHost CoordinatorProvider::Open(const Instance& instance,
                                                 absl::Time deadline) const {
  return node_setup::Access{context_.config, context_.state_dir}.Open(instance, 0, {deadline});
}

absl::StatusOr<Tenancy> CoordinatorProvider::Inspect(const Instance& instance,
                                                     const node_setup::RemoteHost& host,
                                                     const std::optional<Instance>& head,
                                                     Tenant of_head) const {
  if (instance.IsHead()) return Tenancy::OfHead(host, context_.config, instance);
  return Tenancy::OfWorker(host, context_.config, head, of_head);
}

absl::Status CoordinatorProvider::CheckNoOtherRay(const Instance& instance,
                                                  const node_setup::RemoteHost& machine,
                                                  absl::Time deadline) const {
  ASSIGN_OR_RETURN(const std::optional<Instance> head,
                   FindHead(std::min(deadline, SteadyNow() + absl::Minutes(1))));
  ASSIGN_OR_RETURN(const Tenancy tenancy, Inspect(instance, machine, head));
  return tenancy.CheckAllOurs();
}

absl::Status CoordinatorProvider::StopOurRay(const Instance& worker, absl::Time deadline) const {
  ASSIGN_OR_RETURN(const std::optional<Instance> head, FindHead(deadline));
  ASSIGN_OR_RETURN(const Tenancy tenancy, Inspect(worker, Open(worker, deadline), head));
  return tenancy.StopOurs();
}

absl::StatusOr<std::vector<Instance>> CoordinatorProvider::List(absl::Time deadline) {
  ASSIGN_OR_RETURN(std::vector<Instance> instances, Find({}, deadline));
  const std::lock_guard lock(mutex_);
  std::erase_if(instances, [&](const Instance& instance) {
    return !unsettled_request_.empty() && instance.Tag(tag::kLaunchRequest) == unsettled_request_;
  });
  return instances;
}

absl::StatusOr<LaunchResult> CoordinatorProvider::Launch(const LaunchRequest& request,
                                                         absl::Time deadline) {
  const std::lock_guard turn(launching_);
  ASSIGN_OR_RETURN(std::vector<Instance> earlier,
                   Find({{tag::kLaunchRequest, request.request_id}}, deadline));
  if (!earlier.empty()) return LaunchResult{.instances = std::move(earlier)};
  const auto unsettle = [this](const std::string& request_id) {
    const std::lock_guard lock(mutex_);
    unsettled_request_ = request_id;
  };
  unsettle(request.request_id);
  absl::StatusOr<LaunchResult> result = ClaimUsableHosts(request, deadline);
  unsettle("");
  if (!result.ok()) return ProviderError(ErrorKind::kOutcomeUnknown, result.status().message());
  if (result->instances.empty()) return result->shortfall;
  return result;
}

// The coordinator always hands out its first free hosts. So a host that is down or runs another Ray
// stays claimed until the search ends, or it would be handed out again.
absl::StatusOr<LaunchResult> CoordinatorProvider::ClaimUsableHosts(const LaunchRequest& request,
                                                                   absl::Time deadline) const {
  LaunchResult result;
  std::set<std::string> tried;
  std::vector<std::string> passed_over;
  ASSIGN_OR_RETURN(const std::optional<Instance> head, FindHead(deadline));
  std::string shortfall = "the coordinator has no free host";
  while (std::ssize(result.instances) < request.count) {
    const int64_t missing = request.count - std::ssize(result.instances);
    RETURN_IF_ERROR(
        Call("create_node", {Value::Map(), ToValue(request.tags), missing}, deadline).status());
    ASSIGN_OR_RETURN(std::vector<Instance> hosts,
                     Find({{tag::kLaunchRequest, request.request_id}}, deadline));
    std::erase_if(hosts, [&](const Instance& host) { return !tried.insert(host.id).second; });
    if (hosts.empty()) break;
    std::vector<absl::Status> answers(hosts.size());
    const absl::Status all = node_setup::InParallel(hosts.size(), [&](size_t index) {
      const absl::StatusOr<Tenancy> tenancy =
          Inspect(hosts[index], Open(hosts[index], deadline), head);
      return answers[index] = tenancy.ok() ? tenancy->CheckAllOurs() : tenancy.status();
    });
    if (!all.ok()) absl::StrAppend(&shortfall, "; ", all.message());
    for (size_t index = 0; index < hosts.size(); ++index) {
      if (answers[index].ok()) {
        result.instances.push_back(hosts[index]);
      } else {
        passed_over.push_back(hosts[index].id);
      }
    }
  }
  for (const std::string& id : passed_over)
    RETURN_IF_ERROR(Call("terminate_node", {id}, deadline).status());
  if (std::ssize(result.instances) < request.count) {
    result.shortfall = ProviderError(ErrorKind::kNoCapacity, shortfall);
  }
  return result;
}

absl::Status CoordinatorProvider::Terminate(const std::vector<std::string>& instance_ids,
                                            absl::Time deadline) {
  ASSIGN_OR_RETURN(std::vector<Instance> doomed, Find({}, deadline));
  std::erase_if(doomed, [&](const Instance& host) {
    return std::ranges::find(instance_ids, host.id) == instance_ids.end();
  });
  ASSIGN_OR_RETURN(const std::optional<Instance> head, FindHead(deadline));
  Tenant of_head = Tenant::kOurs;
  if (head && !node_setup::Access{context_.config}.OnHead()) {
    const absl::StatusOr<Tenancy> tenancy = Inspect(*head, Open(*head, deadline), head);
    if (tenancy.ok()) of_head = tenancy->tenant();
  }
  return node_setup::InParallel(doomed.size(), [&](size_t index) {
    const Instance& host = doomed[index];
    const absl::StatusOr<Tenancy> tenancy =
        Inspect(host, Open(host, deadline), head, TenantOfJoinedRaylets(of_head, host));
    const absl::Status stopped = tenancy.ok() ? tenancy->Release(context_, host) : tenancy.status();
    RETURN_IF_ERROR(AsTermination(context_, host.id, stopped));
    return Call("terminate_node", {host.id}, deadline).status();
  });
}

absl::Status CoordinatorProvider::SetTags(const std::string& instance_id, const Tags& tags,
                                          absl::Time deadline) {
  ASSIGN_OR_RETURN(const Value current, Call("node_tags", {instance_id}, deadline));
  if (current[tag::kClusterName] != context_.cluster_name) return absl::OkStatus();
  return Call("set_node_tags", {instance_id, ToValue(tags)}, deadline).status();
}

}  // namespace autoscaler::local
