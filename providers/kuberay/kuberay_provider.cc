#include "providers/kuberay/kuberay_provider.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "providers/kuberay/cluster_view.h"
#include "providers/kuberay/scale_patch.h"
#include "support/clock.h"

namespace autoscaler::kuberay {
namespace {

constexpr int kMaxPatchAttempts = 8;

// Ignores findings: they are reported when the RayCluster is read as the config.
RayCluster ReadLeniently(const Value& object) {
  Findings unused;
  return ReadRayCluster(object, unused);
}

// Calls are serialised: concurrent patches of the one RayCluster would only conflict, and a listing
// must not mix a RayCluster from before a patch with Pods from after it.
class KubeRayProvider : public Provider {
 public:
  KubeRayProvider(Api api, ProviderOptions options)
      : api_(std::move(api)), options_(std::move(options)) {}

  ProviderInfo Describe() const override {
    return {.name = "kuberay", .read_only = options_.read_only};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(const auto turn, TakeTurn(deadline));
    RETURN_IF_ERROR(Look(deadline));
    if (!options_.read_only) PruneDeletions(deadline);
    std::vector<Instance> instances = view_.HeadAndUnmanaged(options_.head_pod);
    std::ranges::move(view_.Workers(options_.now()), std::back_inserter(instances));
    view_.MarkReported();
    return instances;
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    ASSIGN_OR_RETURN(const auto turn, TakeTurn(deadline));
    RETURN_IF_ERROR(Change([&](ScalePatch& patch) { return Grow(request, patch); }, deadline));
    LaunchResult result{.instances = view_.Workers(options_.now())};
    std::erase_if(result.instances, [&](const Instance& instance) {
      return instance.Tag(tag::kLaunchRequest) != request.request_id;
    });
    if (std::ssize(result.instances) < request.count) {
      result.shortfall = ExplainShortfall(request, result.instances.empty());
    }
    if (result.instances.empty()) return result.shortfall;
    return result;
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    ASSIGN_OR_RETURN(const auto turn, TakeTurn(deadline));
    const std::set<std::string> ids(instance_ids.begin(), instance_ids.end());
    return Change([&](ScalePatch& patch) { return Shrink(ids, patch); }, deadline);
  }

 private:
  absl::StatusOr<std::unique_lock<std::timed_mutex>> TakeTurn(absl::Time deadline) {
    // An infinite deadline would overflow std::chrono.
    std::unique_lock turn(mutex_, TimeLeft(deadline));
    if (turn) return turn;
    return ProviderError(ErrorKind::kTransient, "an earlier call to the API server has not ended");
  }

  absl::Status Look(absl::Time deadline) {
    ASSIGN_OR_RETURN(const Value object, api_.GetCluster(deadline));
    ASSIGN_OR_RETURN(std::vector<Pod> pods, api_.ListPods(deadline));
    view_.Update(ReadLeniently(object), std::move(pods), options_.now());
    return absl::OkStatus();
  }

  absl::Status Apply(const ScalePatch& patch, absl::Time deadline) {
    if (patch.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Value object, api_.PatchCluster(patch.Operations(), deadline));
    view_.Update(ReadLeniently(object), options_.now());
    return absl::OkStatus();
  }

  // Reads the cluster, lets `decide` fill in a patch, and applies it. Retries on a conflict.
  absl::Status Change(const std::function<absl::Status(ScalePatch&)>& decide, absl::Time deadline) {
    if (options_.read_only) return RefuseToScale();
    absl::Status outcome;
    for (int attempt = 0; attempt < kMaxPatchAttempts; ++attempt) {
      const std::string version = view_.cluster().resource_version;
      RETURN_IF_ERROR(Look(deadline));
      if (attempt > 0 && view_.cluster().resource_version == version) {
        return ProviderError(ErrorKind::kInvalidConfig,
                             absl::StrCat("cannot patch the RayCluster: ", outcome.message()));
      }
      ScalePatch patch(view_.cluster());
      RETURN_IF_ERROR(decide(patch));
      outcome = Apply(patch, deadline);
      if (!absl::IsAborted(outcome)) return outcome;
    }
    return ProviderError(ErrorKind::kTransient,
                         absl::StrCat("the RayCluster keeps changing: ", outcome.message()));
  }

  absl::Status ExplainShortfall(const LaunchRequest& request, bool got_none) const {
    if (got_none && view_.HasRecorded(request.request_id)) {
      return ProviderError(ErrorKind::kTransient, "the replicas of this request are gone");
    }
    const WorkerGroup* group = view_.cluster().FindGroup(request.node_type.name);
    if (group != nullptr && !group->scale_gates.empty()) return group->GateError();
    return ProviderError(ErrorKind::kTransient, "the group has reached its maxReplicas");
  }

  absl::Status Grow(const LaunchRequest& request, ScalePatch& patch) {
    const std::string& id = request.request_id;
    if (view_.HasRecorded(id)) return absl::OkStatus();
    const WorkerGroup* group = view_.cluster().FindGroup(request.node_type.name);
    if (group == nullptr) {
      return ProviderError(
          ErrorKind::kInvalidConfig,
          absl::StrCat("the RayCluster has no worker group '", request.node_type.name, "'"));
    }
    GroupLedger& ledger = view_.LedgerOf(*group);
    ledger.Claim(*group, id, request.count - ledger.CountOf(id), options_.now());
    // Count the actual replicas, which may be more than `replicas` says.
    const int64_t size = ledger.CountWithout({});
    const int64_t more = std::min(request.count - ledger.CountOf(id), group->max_replicas - size);
    if (more > 0 && group->scale_gates.empty()) {
      patch.SetReplicas(*group, size + more);
      patch.Record({.request_id = id, .group = group->name, .count = more});
    }
    return absl::OkStatus();
  }

  // `workersToDelete` alone would have the Pod replaced, and a lower `replicas` alone would delete
  // nothing, so both go in one patch.
  absl::Status Shrink(const std::set<std::string>& ids, ScalePatch& patch) {
    for (const WorkerGroup& group : view_.cluster().groups) {
      GroupLedger& ledger = view_.LedgerOf(group);
      const auto named = [&](const Replica& replica) { return ids.contains(replica.id); };
      if (std::ranges::none_of(ledger.replicas(), named)) continue;
      std::vector<std::string> doomed = view_.PendingDeletions(group, options_.now());
      std::ranges::move(ledger.Withdraw(ids), std::back_inserter(doomed));
      patch.SetReplicas(group, group.Bounded(ledger.CountWithout(ids)));
      patch.SetWorkersToDelete(group, doomed);
    }
    return absl::OkStatus();
  }

  // Prunes `workersToDelete`, which the operator never clears. Also lowers `replicas` for withdrawn
  // orders whose patch failed, as the caller no longer sees them. The next List retries a failure.
  void PruneDeletions(absl::Time deadline) {
    ScalePatch patch(view_.cluster());
    for (const WorkerGroup& group : view_.cluster().groups) {
      patch.SetWorkersToDelete(group, view_.PendingDeletions(group, options_.now()));
      const GroupLedger& ledger = view_.LedgerOf(group);
      if (std::ranges::any_of(ledger.replicas(), &Replica::withdrawn)) {
        patch.SetReplicas(group, group.Bounded(ledger.CountWithout({})));
      }
    }
    const absl::Status outcome = Apply(patch, deadline);
    if (!outcome.ok() && !absl::IsAborted(outcome)) options_.log(outcome.message());
  }

  const Api api_;
  const ProviderOptions options_;
  std::timed_mutex mutex_;
  ClusterView view_;
};

}  // namespace

absl::Status RefuseToScale() {
  return ProviderError(ErrorKind::kDenied, "only `kuberay-autoscaler` scales a RayCluster");
}

std::unique_ptr<Provider> MakeProvider(Api api, ProviderOptions options) {
  return std::make_unique<KubeRayProvider>(std::move(api), std::move(options));
}

}  // namespace autoscaler::kuberay
