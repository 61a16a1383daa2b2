#include "daemon/autostop/autostop.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "config/cloud_account.h"
#include "config/provider_descriptor.h"
#include "gcs/address.h"
#include "gcs/jobs.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "node_setup/setup.h"
#include "support/clock.h"
#include "support/files.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kRemovalTimeout = absl::Minutes(5);
// A longer gap between two looks, as in a suspension, counts only this much.
constexpr absl::Duration kLongestCountedGap = absl::Minutes(1);

std::string OwnBootId() {
  return std::string(
      absl::StripAsciiWhitespace(ReadFile("/proc/sys/kernel/random/boot_id").value_or("")));
}

// With the machines that the cloud has stopped, and would start again.
absl::StatusOr<std::vector<Instance>> ListAllMachines(Provider& provider) {
  const absl::Time deadline = SteadyNow() + kRemovalTimeout;
  auto* account = dynamic_cast<config::CloudAccount*>(&provider);
  return account != nullptr ? account->ListWithInterrupted(deadline) : provider.List(deadline);
}

// Why the loop's own view forbids a stop. Empty if it does not.
std::string DoubtIn(const reconciler::State& state, absl::Time now) {
  if (state.settings.provider.read_only) return "its provider only observes";
  if (std::string hold = reconciler::RemovalHold(state, now); !hold.empty()) {
    return hold == kPausedHold ? hold : "no node may be removed: " + hold;
  }
  return state.Head() == nullptr ? "its provider lists no head" : "";
}

}  // namespace

Autostop::Autostop(ClusterPaths paths, Inbox& inbox, Hooks hooks)
    : paths_(std::move(paths)),
      inbox_(inbox),
      hooks_(std::move(hooks)),
      probe_(paths_),
      record_(LoadAutostopRecord(paths_)) {
  if (record_.IsDone() || record_.boot_id != OwnBootId()) {
    DropAutostopRecord(paths_);
    record_ = {.boot_id = OwnBootId()};
  }
  saved_unused_for_ = record_.unused_for;
}

void Autostop::Poll(loop::Loop& loop, const loop::Environment& environment,
                    const std::string& gcs_address) {
  const absl::Time now = SteadyNow();
  if (is_busy_ || now < next_at_ || IsDone()) return;
  const absl::Duration before = std::exchange(
      timeout_, absl::Minutes(loop.active()->config->resolved["autostop_minutes"].AsDouble()));
  // A lower limit must not end the cluster the moment that it is saved.
  if (timeout_ == absl::ZeroDuration() || timeout_ < before) {
    if (HoldsLoop()) hooks_.record("Autostop is called off: autostop_minutes has changed");
    KeepUp("autostop_minutes has just been changed");
    if (timeout_ == absl::ZeroDuration()) return;
  }
  Scene scene = {.active = loop.active(),
                 .environment = &environment,
                 .gcs_address = gcs_address,
                 .record = record_,
                 .timeout = timeout_};
  if (!HoldsLoop()) return Watch(loop, std::move(scene));

  // After a restart, the last daemon's launches may still be on their way.
  if (!launches_listed_at_) {
    launches_listed_at_ = now + loop.reconciler().state().settings.provider.listing_lag;
  }
  scene.launches_listed_at = *launches_listed_at_;
  is_busy_ = true;
  executor_.Submit([this, scene = std::move(scene)] {
    inbox_.Post([this, progress = RemoveNext(scene)] { OnProgress(progress); });
  });
}

void Autostop::Watch(loop::Loop& loop, Scene scene) {
  const absl::Time now = SteadyNow();
  const reconciler::State& state = loop.reconciler().state();
  if (std::string doubt = DoubtIn(state, now); !doubt.empty()) {
    next_at_ = now + absl::Milliseconds(200);
    // A daemon that has just started has no views yet. That is no reason to forget the wait so far.
    if (now - loop.facts().started_at < absl::Seconds(30) && !unused_at_) {
      kept_by_ = std::move(doubt);
    } else {
      KeepUp(std::move(doubt));
    }
    return;
  }
  const bool is_last = record_.unused_for >= timeout_;
  if (state.settings.provider.needs_bootstrap) {
    scene.machines = {state.Head()->instance};
    // Logging in to every worker is too dear for each look.
    if (is_last && !config::WorkersStartRayThemselves(scene.active->config->resolved)) {
      for (const auto& [id, node] : state.nodes) {
        if (node.instance.IsWorker() && node.record.phase == Phase::kRunning) {
          scene.machines.push_back(node.instance);
        }
      }
    }
  }
  is_busy_ = true;
  executor_.Submit([this, &loop, is_last, scene = std::move(scene)] {
    inbox_.Post([this, &loop, is_last, usage = Look(scene)] { OnLook(loop, usage, is_last); });
  });
}

// The slowest look comes first, so that the others see what has happened during it.
absl::StatusOr<Usage> Autostop::Look(const Scene& scene) {
  const config::ClusterConfig& config = *scene.active->config;
  const absl::StatusOr<std::string> login = probe_.FindLoginOn(scene.machines, config);
  absl::StatusOr<Usage> usage = probe_.LookAtRay(scene.gcs_address);
  const std::string hold = OperatorsHold(scene.environment->CurrentControls(), config.policy);
  if (!hold.empty()) return Usage{.user = hold};
  ASSIGN_OR_RETURN(const bool has_request, probe_.HasStandingRequest());
  if (has_request) return Usage{.user = "a request of `autoscaler request` is in force"};
  if (usage.ok() && !usage->user.empty()) return usage;
  RETURN_IF_ERROR(login.status());
  return login->empty() ? usage : Usage{.user = *login};
}

void Autostop::OnLook(loop::Loop& loop, const absl::StatusOr<Usage>& usage, bool is_last) {
  const absl::Time now = SteadyNow();
  is_busy_ = false;
  next_at_ = now + gcs::PauseBetweenLooks(timeout_);
  if (!usage.ok()) {
    return KeepUp(absl::StrCat("it is not known whether it is in use: ", usage.status().message()));
  }
  if (!usage->user.empty()) return KeepUp(usage->user);
  if (usage->stamp != record_.stamp) {
    KeepUp("");
    record_.stamp = usage->stamp;
  }
  record_.unused_for += std::min(now - unused_at_.value_or(now), kLongestCountedGap);
  unused_at_ = now;
  kept_by_.clear();
  if (is_last && record_.unused_for >= timeout_) return Begin(loop);
  if (record_.unused_for - saved_unused_for_ >= std::min(timeout_ / 20, absl::Seconds(30))) Save();
}

void Autostop::Begin(loop::Loop& loop) {
  const absl::Time now = SteadyNow();
  const reconciler::State& state = loop.reconciler().state();
  if (std::string doubt = DoubtIn(state, now); !doubt.empty()) return KeepUp(std::move(doubt));
  // The config may have been edited during the look.
  if (absl::Minutes(loop.active()->config->resolved["autostop_minutes"].AsDouble()) != timeout_) {
    return;
  }
  record_.stage = Stage::kRemovingWorkers;
  record_.head_id = state.Head()->instance.id;
  // A full disk does not keep the cluster up. Without the record, a restart only begins a new wait.
  Save();
  loop.Cancel();
  absl::Time answered_at = now;
  for (const auto& [id, launch] : state.launches) {
    answered_at = std::max(answered_at, launch.attempts.answer_due.value_or(now));
  }
  launches_listed_at_ = answered_at + state.settings.provider.listing_lag;
  next_at_ = now;
  kept_by_ = "the workers are being removed";
  hooks_.record(absl::StrCat("Autostop: the cluster has been unused for ", BriefDuration(timeout_),
                             "; removing the workers, and then the head"));
}

void Autostop::KeepUp(std::string reason) {
  const bool is_saved = HoldsLoop() || saved_unused_for_ > absl::ZeroDuration();
  record_ = {.boot_id = record_.boot_id};
  kept_by_ = std::move(reason);
  unused_at_.reset();
  launches_listed_at_.reset();
  saved_unused_for_ = absl::ZeroDuration();
  // Deleting works on a full disk too.
  if (is_saved) DropAutostopRecord(paths_);
}

void Autostop::Save() {
  SaveAutostopRecord(paths_, record_).IgnoreError();
  saved_unused_for_ = record_.unused_for;
}

Autostop::Progress Autostop::RemoveNext(const Scene& given) {
  Scene scene = given;
  Provider& provider = *scene.active->provider;
  const absl::StatusOr<std::vector<Instance>> listing = ListAllMachines(provider);
  if (!listing.ok())
    return Failure(scene, WithContext(listing.status(), "cannot list the machines"));
  const auto head = std::ranges::find_if(*listing, &Instance::IsHead);
  if (head != listing->end()) {
    if (head->id != scene.record.head_id) return {Stage::kWatching, "the cluster has a new head"};
    if (scene.gcs_address.empty()) {
      scene.gcs_address = gcs::AddressOf(*head, scene.active->config->resolved);
    }
    if (provider.Describe().needs_bootstrap) scene.machines = {*head};
    const absl::StatusOr<Usage> usage = Look(scene);
    if (usage.ok() && !usage->user.empty()) return {Stage::kWatching, usage->user};
    if (usage.ok() && usage->stamp != scene.record.stamp) {
      return {Stage::kWatching, "the cluster has just been used"};
    }
    // Once the head's removal has begun, Ray is expected to be silent.
    if (!usage.ok() && scene.record.stage != Stage::kRemovingHead) {
      return Failure(scene, WithContext(usage.status(), "cannot tell whether it is in use"));
    }
  } else if (scene.record.stage != Stage::kRemovingHead && !listing->empty()) {
    return {Stage::kWatching, "the provider lists no head"};
  }

  std::vector<std::string> workers;
  for (const Instance& instance : *listing) {
    if (instance.IsWorker()) workers.push_back(instance.id);
  }
  if (!workers.empty()) {
    const absl::Status removed = provider.Terminate(workers, SteadyNow() + kRemovalTimeout);
    if (!removed.ok()) return Failure(scene, WithContext(removed, "cannot remove the workers"));
    return {scene.record.stage, "the workers are being removed"};
  }
  if (SteadyNow() < scene.launches_listed_at) {
    return {scene.record.stage, "it waits for any machine that the provider lists late"};
  }
  return head == listing->end() ? Progress{Stage::kDone} : RemoveHead(scene, *head);
}

Autostop::Progress Autostop::RemoveHead(const Scene& scene, const Instance& head) {
  Provider& provider = *scene.active->provider;
  if (scene.record.stage != Stage::kRemovingHead) {
    // This process may end with the head, so the message goes first. Another look follows it.
    hooks_.announce(
        "autostop " + scene.record.stamp,
        absl::StrCat("Autostop: the cluster has been unused for ", BriefDuration(scene.timeout),
                     ". Its workers are gone, and its head goes now. "
                     "`autoscaler up` starts it again."));
    return {Stage::kRemovingHead, "the head is being removed"};
  }
  const absl::Time deadline = SteadyNow() + kRemovalTimeout;
  auto* hosts = dynamic_cast<node_setup::SharedHosts*>(&provider);
  const absl::Status removed = hosts != nullptr && hosts->FixedHead()
                                   ? hosts->ReleaseAll(deadline)
                                   : provider.Terminate({head.id}, deadline);
  if (removed.ok()) return {Stage::kDone};
  return Failure(scene, WithContext(removed, "cannot remove the head"));
}

Autostop::Progress Autostop::Failure(const Scene& scene, const absl::Status& error) const {
  if (KindOf(error) != ErrorKind::kTransient) {
    hooks_.announce("autostop failed",
                    absl::StrCat("Autostop is stuck, and keeps trying: ", error.message()));
  }
  return {scene.record.stage, std::string(error.message()), /*has_failed=*/true};
}

void Autostop::OnProgress(const Progress& progress) {
  is_busy_ = false;
  if (progress.stage == Stage::kWatching) {
    hooks_.record("Autostop is called off: " + progress.note);
    return KeepUp(progress.note);
  }
  failures_ = progress.has_failed ? std::min(failures_ + 1, 5) : 0;
  const bool has_advanced = std::exchange(record_.stage, progress.stage) != progress.stage;
  if (has_advanced) Save();
  if (std::exchange(kept_by_, progress.note) != progress.note || has_advanced) {
    hooks_.record("Autostop: " + (IsDone() ? "the cluster is down" : progress.note));
  }
  const absl::Duration pause = std::max(gcs::PauseBetweenLooks(timeout_), absl::Milliseconds(500));
  next_at_ = has_advanced ? SteadyNow()
                          : SteadyNow() + std::min(pause * (1 << failures_), absl::Seconds(30));
}

std::optional<status::AutostopStatus> Autostop::Status() const {
  if (timeout_ == absl::ZeroDuration()) return std::nullopt;
  status::AutostopStatus status = {
      .after_s = absl::ToDoubleSeconds(timeout_), .kept_by = kept_by_, .has_begun = HoldsLoop()};
  if (unused_at_ && !HoldsLoop()) status.at = *unused_at_ + timeout_ - record_.unused_for;
  return status;
}

}  // namespace autoscaler::daemon
