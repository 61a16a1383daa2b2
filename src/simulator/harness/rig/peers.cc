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

reconciler::ListingTaken Peers::ListUnlessSettled(uint64_t settled) {
  const uint64_t version = stage_.cloud.ListingVersion();
  if (version == 0 || version != settled) {
    return {.instances = List(absl::InfiniteFuture()), .version = version};
  }
  const auto nothing = [] {
    return absl::StatusOr<std::vector<Instance>>(std::vector<Instance>());
  };
  return {.instances = Serve(ReachProvider(), nothing), .version = version, .is_unchanged = true};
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
  return {{stage_.call.sent_at, Serve(ReachGcs(), [&] {
             return absl::StatusOr<Snapshot>(stage_.ray.Observe(std::exchange(recycled_, {})));
           })}};
}

void Peers::Recycle(std::vector<RayNode>&& raylets) {
  if (!raylets.empty()) recycled_ = std::move(raylets);
}

absl::StatusOr<DrainReply> Peers::Drain(const DrainRequest& request, absl::Time /*deadline*/) {
  return Serve(ReachGcs(), [&]() -> absl::StatusOr<DrainReply> {
    if (stage_.ray.Drain(request.node_id, request.kind)) return DrainReply{.accepted = true};
    return DrainReply{.refusal = "the node is busy"};
  });
}

absl::StatusOr<Survey> Peers::TakeSurvey(const std::vector<std::string>& node_ids,
                                         absl::Time /*deadline*/) {
  return Serve(ReachGcs(), [&]() -> absl::StatusOr<Survey> {
    Survey survey;
    for (const std::string& id : node_ids) {
      if (const world::Raylet* raylet = stage_.ray.Find(id)) {
        survey.raylets[id] = stage_.ray.scheduler().OccupantsOf(*raylet);
      }
    }
    return survey;
  });
}

absl::Status Peers::RestartActor(const std::string& node_id, const std::string& actor_id,
                                 absl::Time deadline) {
  return Serve(ReachBy(deadline), [&] {
    const world::Raylet* raylet = stage_.ray.Find(node_id);
    if (raylet != nullptr && stage_.ray.scheduler().RestartActor(*raylet, actor_id)) {
      return absl::OkStatus();
    }
    return absl::NotFoundError("the actor is no longer there");
  });
}

absl::StatusOr<UncordonedView> Peers::Cordon(const std::string& node_id,
                                             std::optional<Amount> /*reserved*/,
                                             absl::Time deadline) {
  return Serve(ReachBy(deadline), [&]() -> absl::StatusOr<UncordonedView> {
    stage_.ray.Unreserve(node_id, 0);
    const world::Raylet* raylet = stage_.ray.Find(node_id);
    if (raylet == nullptr) return absl::NotFoundError("the raylet is dead");
    UncordonedView view{.free_cpus = raylet->node().available.Get(world::Cpu())};
    if (!raylet->IsBusy()) view.idle_for = raylet->View(stage_.now()).idle_for;
    if (!view.free_cpus.IsZero()) stage_.ray.Reserve(node_id, 0, view.free_cpus);
    return view;
  });
}

absl::Status Peers::Uncordon(const std::string& node_id, absl::Time deadline) {
  return Serve(ReachBy(deadline), [&] {
    stage_.ray.Unreserve(node_id, 0);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::set<std::string>> Peers::LoadCordons(absl::Time deadline) {
  return Serve(ReachBy(deadline),
               [&] { return absl::StatusOr<std::set<std::string>>(cordon_list_); });
}

absl::Status Peers::SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline) {
  return Serve(ReachBy(deadline), [&] {
    cordon_list_ = node_ids;
    return absl::OkStatus();
  });
}

absl::Status Peers::Save(const Records& records) {
  if (stage_.troubles.disk_full > 0) return absl::ResourceExhaustedError("the disk is full");
  observer_.OnSaved(records);
  disk_ = records;
  return absl::OkStatus();
}

absl::Status Peers::SetUpWorker(const std::string& instance_id) {
  if (stage_.cloud.Find(instance_id) == nullptr || Flakes()) {
    return absl::UnknownError("a setup command failed");
  }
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

absl::Status Peers::ReachBy(absl::Time deadline) const {
  return stage_.now() > deadline ? absl::DeadlineExceededError("no answer") : ReachGcs();
}

absl::Status Peers::ReachProvider() const {
  if (stage_.troubles.provider_down > 0) {
    return ProviderError(ErrorKind::kTransient, "the provider refuses connections");
  }
  return Flakes() ? ProviderError(ErrorKind::kTransient, "throttled") : absl::OkStatus();
}

bool Peers::Flakes() const { return stage_.troubles.calls_flaky > 0 && stage_.random.Chance(0.2); }

}  // namespace autoscaler::harness
