#include "simulator/harness/rig/peers.h"

#include "model/status_macros.h"

namespace autoscaler::harness {

template <typename Effect>
auto Peers::Serve(const absl::Status& refused, const Effect& effect) const -> decltype(effect()) {
  if (!stage_.call.is_lost) {
    RETURN_IF_ERROR(refused);
    auto result = effect();
    if (!stage_.call.reply_is_lost) return result;
  }
  return absl::DeadlineExceededError("no answer");
}

absl::StatusOr<std::vector<Instance>> Peers::List(absl::Time /*deadline*/) {
  return Serve(ReachProvider(),
               [&] { return absl::StatusOr<std::vector<Instance>>(stage_.cloud.List()); });
}

absl::StatusOr<LaunchResult> Peers::Launch(const LaunchRequest& request, absl::Time /*deadline*/) {
  return Serve(ReachProvider(), [&] {
    const int64_t before = stage_.cloud.machines_created();
    absl::StatusOr<LaunchResult> result =
        stage_.cloud.Launch(request.tags, hardware_(request.node_type), request.count);
    const int64_t created = stage_.cloud.machines_created() - before;
    if (created > 0) observer_.OnLaunched(request, created, stage_.call.sent_at);
    return result;
  });
}

absl::Status Peers::Terminate(const std::vector<std::string>& instance_ids,
                              absl::Time /*deadline*/) {
  return Serve(ReachProvider(), [&] {
    absl::Status status;
    for (const std::string& id : instance_ids) {
      if (Flakes()) {
        status = ProviderError(ErrorKind::kDenied, id + " is protected");
      } else {
        stage_.cloud.Terminate(id);
      }
    }
    return status;
  });
}

Peers::Reply Peers::TakeSnapshot() {
  return {{stage_.call.sent_at,
           Serve(ReachGcs(), [&] { return absl::StatusOr<Snapshot>(stage_.ray.Observe()); })}};
}

absl::StatusOr<DrainReply> Peers::Drain(const DrainRequest& request, absl::Time /*deadline*/) {
  return Serve(ReachGcs(), [&]() -> absl::StatusOr<DrainReply> {
    if (stage_.ray.Drain(request.node_id, request.kind)) return DrainReply{.accepted = true};
    return DrainReply{.refusal = "the node is busy"};
  });
}

absl::Status Peers::Save(const Records& records) {
  if (stage_.troubles.disk_full > 0) return absl::ResourceExhaustedError("the disk is full");
  observer_.OnSaved(records);
  disk_ = records;
  return absl::OkStatus();
}

absl::Status Peers::SetUpWorker(const std::string& instance_id) {
  if (stage_.cloud.Find(instance_id) == nullptr || Flakes())
    return absl::UnknownError("a setup command failed");
  stage_.cloud.RestartRay(instance_id);
  return absl::OkStatus();
}

absl::Status Peers::UpdateWorker() const {
  return Flakes() ? absl::UnknownError("a file sync failed") : absl::OkStatus();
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
