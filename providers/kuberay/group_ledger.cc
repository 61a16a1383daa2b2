#include "providers/kuberay/group_ledger.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "support/digest.h"

namespace autoscaler::kuberay {
namespace {

// Bounds memory where someone sets `replicas` to an absurd number.
constexpr int64_t kMaxOrders = 100'000;
// The operator would keep replacing a Pod that cannot start, or the kubelet restarting it, and no
// other group would be tried.
constexpr int kMaxFalseStarts = 3;

Replica NewOrder(const WorkerGroup& group, const std::string& request_id, absl::Time now) {
  return {.id = absl::StrCat(group.name, "-ordered-", RandomHex(5)),
          .request_id = request_id,
          .since = now};
}

int64_t MostRestarts(const Replica& replica) {
  int64_t most = 0;
  for (const Pod& pod : replica.pods) most = std::max(most, pod.restarts);
  return most;
}

// Spares the replicas that make up minReplicas: the operator would replace each at once, for ever.
void MarkGated(const WorkerGroup& group, std::vector<Replica>& replicas) {
  const auto waits = [&](const Replica& replica) {
    return std::ssize(replica.pods) < group.hosts ||
           std::ranges::any_of(
               replica.pods, [](const Pod& pod) { return pod.unschedulable_since.has_value(); });
  };
  int64_t kept = std::ssize(replicas) - std::ranges::count_if(replicas, waits);
  for (Replica& replica : replicas) {
    replica.is_gated = !group.scale_gates.empty() && waits(replica) && ++kept > group.min_replicas;
  }
}

void CarryOver(const Replica& before, Replica& replica) {
  replica.request_id = before.request_id;
  replica.reported = before.reported;
  replica.settled = before.settled;
  replica.false_starts = before.false_starts;
  replica.earlier_restarts = before.earlier_restarts;
  if (replica.pods.size() == before.pods.size()) replica.since = before.since;
}

// The replica id for a multi-host Pod without a replica name: the first unnamed replica with room
// and the same `replica_index`, or else a new id.
std::string ChooseSlice(const std::map<std::string, std::vector<Pod>>& slices, const Pod& pod,
                        int64_t hosts) {
  for (const auto& [id, members] : slices) {
    if (std::ssize(members) < hosts && members.front().replica_name.empty() &&
        members.front().replica_index == pod.replica_index) {
      return id;
    }
  }
  return pod.name + "-slice";
}

}  // namespace

std::vector<Replica> GroupLedger::Assemble(const WorkerGroup& group, std::vector<Pod> pods) const {
  std::ranges::sort(pods, {}, [](const Pod& pod) { return std::tie(pod.created, pod.name); });
  std::map<std::string, std::string> former_ids;
  for (const Replica& replica : replicas_) {
    for (const Pod& pod : replica.pods) former_ids[pod.name] = replica.id;
  }
  std::map<std::string, std::vector<Pod>> members;
  std::vector<Pod> unassigned;
  for (Pod& pod : pods) {
    std::string id = former_ids[pod.name];
    if (id.empty()) id = group.hosts == 1 ? pod.name : pod.replica_name;
    (id.empty() ? unassigned : members[id]).push_back(std::move(pod));
  }
  for (const Pod& pod : unassigned) members[ChooseSlice(members, pod, group.hosts)].push_back(pod);

  std::vector<Replica> replicas;
  replicas.reserve(members.size());
  for (auto& [id, own] : members) replicas.push_back({.id = id, .pods = std::move(own)});
  return replicas;
}

void GroupLedger::Sync(const WorkerGroup& group, std::vector<Pod> pods, absl::Time now) {
  std::vector<Replica> current = Assemble(group, std::move(pods));
  std::map<std::string, Replica> former;
  std::deque<Replica> orders;
  for (Replica& replica : replicas_) {
    Replica& slot = replica.IsOrder() ? orders.emplace_back() : former[replica.id];
    slot = std::move(replica);
  }
  std::ranges::stable_sort(orders, {}, &Replica::withdrawn);

  // Indices in `current` of the replicas that we have neither seen before nor ordered.
  std::vector<size_t> unexpected;
  for (size_t i = 0; i < current.size(); ++i) {
    Replica& replica = current[i];
    replica.since = now;
    replica.earlier_restarts = MostRestarts(replica);
    if (const auto same = former.extract(replica.id)) {
      CarryOver(same.mapped(), replica);
    } else if (!orders.empty() && !orders.front().withdrawn) {
      CarryOver(orders.front(), replica);
      orders.pop_front();
    } else {
      unexpected.push_back(i);
    }
    replica.settled = replica.settled || std::ranges::all_of(replica.pods, &Pod::ready);
  }

  const int64_t wanted = std::min(group.Bounded(group.replicas), std::ssize(current) + kMaxOrders);
  for (; !orders.empty() && std::ssize(current) < wanted; orders.pop_front()) {
    current.push_back(std::move(orders.front()));
  }
  while (std::ssize(current) < wanted) {
    unexpected.push_back(current.size());
    current.push_back(NewOrder(group, "", now));
  }

  for (const auto& [id, lost] : former) {
    if (lost.settled || unexpected.empty()) continue;
    current[unexpected.back()].false_starts = lost.false_starts + 1;
    unexpected.pop_back();
  }
  MarkGated(group, current);
  replicas_ = std::move(current);
}

void GroupLedger::NoteRefusal(const std::string& refusal, absl::Time now) {
  refusal_ = refusal;
  refused_since_ = refusal.empty() ? std::nullopt : std::optional(refused_since_.value_or(now));
}

void GroupLedger::AddOrders(const WorkerGroup& group, const std::string& request_id, int64_t count,
                            absl::Time now) {
  for (int64_t i = 0; i < std::min(count, kMaxOrders); ++i) {
    replicas_.push_back(NewOrder(group, request_id, now));
  }
}

void GroupLedger::Claim(const WorkerGroup& group, const std::string& request_id, int64_t count,
                        absl::Time now) {
  for (Replica& replica : replicas_) {
    if (count <= 0) return;
    if (replica.withdrawn) {
      replica = NewOrder(group, request_id, now);
    } else if (!replica.reported && replica.request_id.empty()) {
      replica.request_id = request_id;
    } else {
      continue;
    }
    --count;
  }
}

std::vector<std::string> GroupLedger::Withdraw(const std::set<std::string>& ids) {
  std::vector<std::string> pod_names;
  for (Replica& replica : replicas_) {
    if (!ids.contains(replica.id)) continue;
    replica.withdrawn = replica.IsOrder();
    replica.settled = true;
    for (const Pod& pod : replica.pods) pod_names.push_back(pod.name);
  }
  return pod_names;
}

void GroupLedger::MarkReported() {
  for (Replica& replica : replicas_) replica.reported = true;
}

int64_t GroupLedger::CountWithout(const std::set<std::string>& ids) const {
  return std::ranges::count_if(replicas_, [&](const Replica& replica) {
    return !replica.withdrawn && !ids.contains(replica.id);
  });
}

int64_t GroupLedger::CountOf(const std::string& request_id) const {
  return std::ranges::count_if(replicas_, [&](const Replica& replica) {
    return !replica.withdrawn && replica.request_id == request_id;
  });
}

bool GroupLedger::IsShort(const WorkerGroup& group) const {
  return std::ranges::any_of(
      replicas_, [&](const Replica& replica) { return std::ssize(replica.pods) < group.hosts; });
}

absl::Status GroupLedger::Failure(const WorkerGroup& group, const Replica& replica,
                                  absl::Time now) const {
  if (!replica.settled && replica.false_starts >= kMaxFalseStarts) {
    return ProviderError(
        ErrorKind::kNoCapacity,
        absl::StrCat(replica.false_starts,
                     " Pods in a row ended before they were ready; see their logs"));
  }
  if (const int64_t restarts = MostRestarts(replica) - replica.earlier_restarts;
      !replica.settled && restarts >= kMaxFalseStarts) {
    return ProviderError(ErrorKind::kNoCapacity,
                         absl::StrCat("its Ray container ended ", restarts,
                                      " times before it was ready; see the Pod's logs"));
  }
  if (replica.is_gated) return group.GateError();
  const GroupSettings& settings = group.settings;
  for (const Pod& pod : replica.pods) {
    if (pod.unschedulable_since && now - *pod.unschedulable_since >= settings.unschedulable_wait) {
      return ProviderError(
          ErrorKind::kNoCapacity,
          absl::StrCat("Pod ", pod.name, " is unschedulable: ", pod.unschedulable_reason));
    }
  }
  if (std::ssize(replica.pods) >= group.hosts) return absl::OkStatus();
  if (refused_since_ && now - *refused_since_ >= settings.quota_wait) {
    return ProviderError(
        absl::StrContains(refusal_, "quota") ? ErrorKind::kQuota : ErrorKind::kNoCapacity,
        absl::StrCat("Kubernetes refuses the group's Pods: ", refusal_));
  }
  if (now - replica.since >= settings.unschedulable_wait) {
    return ProviderError(ErrorKind::kNoCapacity,
                         "the operator has not created its Pods; see the RayCluster's events");
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::kuberay
