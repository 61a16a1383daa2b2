#include "simulator/harness/rig/peers.h"

#include "model/status_macros.h"

namespace autoscaler::harness {

absl::StatusOr<Snapshot> Peers::TakeSnapshot() const {
  RETURN_IF_ERROR(ReachGcs());
  return stage_.ray.Observe();
}

absl::StatusOr<std::vector<Instance>> Peers::List() const {
  RETURN_IF_ERROR(ReachProvider());
  return stage_.cloud.List();
}

absl::Status Peers::Save(Records records) {
  if (stage_.troubles.disk_full > 0) return absl::ResourceExhaustedError("the disk is full");
  observer_.OnSaved(records);
  disk_ = std::move(records);
  return absl::OkStatus();
}

absl::StatusOr<LaunchResult> Peers::Launch(const LaunchRequest& request, absl::Time commanded_at) {
  RETURN_IF_ERROR(ReachProvider());
  const int64_t before = stage_.cloud.machines_created();
  absl::StatusOr<LaunchResult> result =
      stage_.cloud.Launch(request.tags, hardware_(request.node_type), request.count);
  const int64_t created = stage_.cloud.machines_created() - before;
  if (created > 0) observer_.OnLaunched(request, created, commanded_at);
  return result;
}

absl::Status Peers::SetUp(const std::string& instance_id) {
  if (stage_.cloud.Find(instance_id) == nullptr || Flakes()) {
    return absl::UnknownError("a set-up command failed");
  }
  stage_.cloud.RestartRay(instance_id);
  return absl::OkStatus();
}

absl::StatusOr<DrainReply> Peers::Drain(const DrainRequest& request) {
  RETURN_IF_ERROR(ReachGcs());
  if (stage_.ray.Drain(request.node_id, request.kind)) return DrainReply{.accepted = true};
  return DrainReply{.refusal = "the node is busy"};
}

absl::Status Peers::Terminate(const std::vector<std::string>& instance_ids) {
  RETURN_IF_ERROR(ReachProvider());
  absl::Status status;
  for (const std::string& id : instance_ids) {
    if (Flakes()) {
      status = ProviderError(ErrorKind::kDenied, id + " is protected");
    } else {
      stage_.cloud.Terminate(id);
    }
  }
  return status;
}

absl::Status Peers::ReachGcs() const {
  return stage_.troubles.gcs_down > 0 ? absl::UnavailableError("cannot reach Ray's GCS")
                                      : absl::OkStatus();
}

absl::Status Peers::ReachProvider() const {
  if (stage_.troubles.provider_down > 0) {
    return ProviderError(ErrorKind::kTransient, "the provider refuses connections");
  }
  return Flakes() ? ProviderError(ErrorKind::kTransient, "throttled") : absl::OkStatus();
}

bool Peers::Flakes() const { return stage_.troubles.calls_flaky > 0 && stage_.random.Chance(0.2); }

}  // namespace autoscaler::harness
