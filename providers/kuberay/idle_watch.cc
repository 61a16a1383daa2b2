#include "providers/kuberay/idle_watch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "autoscaler/instance.h"
#include "gcs/jobs.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "providers/kuberay/scale_patch.h"
#include "support/clock.h"

namespace autoscaler::kuberay {
namespace {

// For the look at Ray and the write that follows, so that the write never rests on an old look.
constexpr absl::Duration kIdleStepTimeout = absl::Seconds(10);
// Has the operator record why the RayCluster went. The operator then removes it.
constexpr char kIdleFinalizer[] = "ray.io/idle-termination-cleanup-finalizer";

absl::Status SuspendIdleCluster(const Api& api, const RayCluster& cluster, absl::Time deadline) {
  ScalePatch patch(cluster);
  patch.SetIdleSuspend();
  ASSIGN_OR_RETURN(const Value patched, api.PatchCluster(patch.Operations(), deadline));
  if (patched["spec"]["idleSuspend"].AsBool()) return absl::OkStatus();
  return absl::FailedPreconditionError("the API server dropped spec.idleSuspend; update the CRD");
}

absl::Status DeleteIdleCluster(const Api& api, const RayCluster& cluster, absl::Time deadline) {
  // An operator whose Role allows no deletion would not remove the finalizer either, and nobody
  // could then delete the RayCluster. So find that out first.
  RETURN_IF_ERROR(api.CheckMayDeleteCluster(deadline));
  ScalePatch patch(cluster);
  patch.AddFinalizer(kIdleFinalizer);
  ASSIGN_OR_RETURN(const Value patched, api.PatchCluster(patch.Operations(), deadline));
  return api.DeleteCluster(patched, deadline);
}

}  // namespace

void IdleWatch::Step(const absl::StatusOr<Value>& ray_cluster) {
  Findings unused;
  const RayCluster cluster = ReadRayCluster(ray_cluster.value_or(Value()), unused);
  if (!cluster.idle_termination || cluster.suspended || cluster.is_being_deleted) {
    lull_.reset();
    last_told_.clear();
    progress_.reset();
    return;
  }
  if (options_.uptime() < next_look_at_) return;
  next_look_at_ = options_.uptime() + gcs::PauseBetweenLooks(cluster.idle_termination->timeout);
  const absl::Status outcome = Watch(cluster);
  progress_ = {.timeout = cluster.idle_termination->timeout};
  if (lull_) {
    progress_->left = progress_->timeout - (options_.uptime() - lull_->since);
  } else {
    progress_->kept_by = "a job is running";
  }
  if (!outcome.ok()) {
    progress_->left.reset();
    progress_->kept_by = std::string(outcome.message());
    Tell(
        absl::StrCat("Keeping the RayCluster despite idleTerminationOptions: ", outcome.message()));
  }
}

absl::Status IdleWatch::Watch(const RayCluster& cluster) {
  const IdleTermination& rule = *cluster.idle_termination;
  const absl::string_view verb = rule.deletes ? "deleted" : "suspended";
  const absl::Time deadline = SteadyNow() + kIdleStepTimeout;
  const std::optional<Lull> before = std::exchange(lull_, std::nullopt);
  ASSIGN_OR_RETURN(const RayActivity activity, LookAtRay(cluster, deadline));
  if (const std::string hold = options_.hold(); !hold.empty()) return absl::AbortedError(hold);
  if (activity.has_job) {
    Tell("Ray has a job, so the RayCluster is not idle");
    return absl::OkStatus();
  }
  const absl::Duration now = options_.uptime();
  const bool goes_on = before && before->cluster_uid == cluster.uid && before->rule == rule &&
                       before->activity == activity;
  lull_ = Lull{cluster.uid, rule, activity, goes_on ? before->since : now};
  if (!goes_on) {
    Tell(absl::StrCat("Ray has no job; after ", BriefDuration(rule.timeout),
                      " of that, the RayCluster is ", verb));
  }
  if (!goes_on || now - lull_->since < rule.timeout) return absl::OkStatus();

  if (!options_.dry_run) {
    options_.before_ending(absl::StrCat("Autostop: Ray has had no job for ",
                                        BriefDuration(rule.timeout),
                                        ", so the RayCluster is being ", verb));
    RETURN_IF_ERROR(rule.deletes ? DeleteIdleCluster(api_, cluster, deadline)
                                 : SuspendIdleCluster(api_, cluster, deadline));
    // Someone may resume the RayCluster before its suspension is seen here.
    lull_.reset();
  }
  Tell(absl::StrCat("The RayCluster ", options_.dry_run ? "would be " : "was ", verb,
                    ": Ray has had no job for ", BriefDuration(rule.timeout)));
  return absl::OkStatus();
}

absl::StatusOr<RayActivity> IdleWatch::LookAtRay(const RayCluster& cluster,
                                                 absl::Time deadline) const {
  ASSIGN_OR_RETURN(const std::vector<Pod> heads, api_.ListPods(deadline, tag::kHead));
  // A standby head has no drivers, however busy the cluster is.
  if (heads.size() != 1) {
    return absl::FailedPreconditionError(absl::StrCat("it has ", heads.size(), " head Pods"));
  }
  const Pod& head = heads.front();
  if (!options_.head_pod.empty() && head.name != options_.head_pod) {
    return absl::FailedPreconditionError("its head is now another Pod, " + head.name);
  }
  if (head.deletion_timestamp || head.ip.empty()) {
    return absl::FailedPreconditionError("its head Pod is starting or ending");
  }
  return options_.ask_ray(
      options_.gcs_address.empty() ? head.Address(cluster.gcs_port) : options_.gcs_address,
      head.name, deadline);
}

void IdleWatch::Tell(const std::string& line) {
  if (std::exchange(last_told_, line) != line) options_.log(line);
}

}  // namespace autoscaler::kuberay
