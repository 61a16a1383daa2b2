#include "simulator/harness/rig/driver.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace autoscaler::harness {
namespace {

constexpr absl::Duration kPollIntervalPerNode = absl::Milliseconds(10);
constexpr absl::Duration kLongestPollInterval = absl::Seconds(10);
// While no work waits and no machine comes or goes, skipping polls only delays seeing an idle node.
constexpr int kPollsSkippedAtRest = 5;

enum class Fate : uint8_t { kAnswered, kLost, kReplyLost, kSlowThere, kSlowBack };

Fate DrawFate(Stage& stage) {
  if (stage.troubles.calls_flaky == 0 || stage.random.Chance(0.6)) return Fate::kAnswered;
  return static_cast<Fate>(stage.random.Between(1, static_cast<int>(Fate::kSlowBack)));
}

}  // namespace

Driver::Driver(Stage& stage, Peers& peers, Observer& observer, DriverOptions options, Policy policy)
    : stage_(stage),
      peers_(&peers, [](Peers* /*not_owned*/) {}),
      observer_(observer),
      options_(std::move(options)) {
  EditConfig(std::move(policy));
}

void Driver::Start() {
  if (loop_) return;
  observer_.OnStarted(peers_->disk());
  reconciler::Settings settings{.cluster_name = kClusterName, .run_id = absl::StrCat("run", life_)};
  if (options_.plan_time) settings.background_plans_from = 0;
  loop_.emplace(static_cast<Environment&>(*this), observer_, settings,
                loop::ConfigSource::Accepted{config_, peers_}, peers_->disk());
  polled_at_ = absl::InfinitePast();
  Wake();
}

void Driver::Kill() {
  loop_.reset();
  is_step_due_ = false;
  ++life_;
}

void Driver::Suspend(absl::Duration duration) {
  if (stage_.wakes_at < stage_.now()) stage_.suspended_at = stage_.now();
  stage_.wakes_at = std::max(stage_.wakes_at, stage_.now() + duration);
}

void Driver::EditConfig(Policy policy) {
  config_ = std::make_shared<config::ClusterConfig>(
      config::ClusterConfig{.cluster_name = kClusterName, .policy = std::move(policy)});
  if (!loop_) return;
  // The loop accepts an edit after two equal readings a second apart. Wake may skip those polls.
  constexpr absl::Duration kReadingPause = absl::Milliseconds(1050);
  Later(kReadingPause, [this, kReadingPause] {
    loop_->Poll();
    Later(kReadingPause, [this] { loop_->Poll(); });
  });
}

void Driver::Submit(loop::Lane lane, Call call) {
  const auto run_here = [&](absl::Duration before, absl::Duration after) {
    Later(before, [this, after, call = std::move(call)] { Deliver(after, call()); });
  };
  switch (lane) {
    case loop::Lane::kConfig:
    case loop::Lane::kLookup:
      return run_here(absl::ZeroDuration(), absl::ZeroDuration());
    case loop::Lane::kSave:
      has_saved_ = true;
      return run_here(options_.latency / 2, options_.latency / 2);
    case loop::Lane::kPlan:
      return run_here(absl::ZeroDuration(),
                      stage_.random.Between(absl::ZeroDuration(), *options_.plan_time));
    case loop::Lane::kSetup:
    case loop::Lane::kUpdate:
      return run_here(stage_.random.Between(absl::Seconds(2), absl::Seconds(20)),
                      absl::ZeroDuration());
    case loop::Lane::kSnapshot:
    case loop::Lane::kDrain:
    case loop::Lane::kSurvey:
    case loop::Lane::kRestart:
      return SendOverNetwork(std::move(call), reconciler::Timing().gcs_call);
    case loop::Lane::kCordon:
      return SendOverNetwork(std::move(call), absl::Seconds(3));
    case loop::Lane::kListing:
    case loop::Lane::kLaunch:
    case loop::Lane::kTerminate:
      return SendOverNetwork(std::move(call), reconciler::Timing().provider_call);
  }
}

absl::StatusOr<std::shared_ptr<loop::Gcs>> Driver::Connect(
    const Instance* /*head*/, const config::ClusterConfig& /*config*/) {
  return peers_;
}

void Driver::SendOverNetwork(Call call, absl::Duration timeout) {
  const Fate fate = DrawFate(stage_);
  const absl::Duration stall = fate == Fate::kAnswered
                                   ? absl::ZeroDuration()
                                   : stage_.random.Between(absl::ZeroDuration(), timeout * 0.9);
  const absl::Duration stall_there = fate == Fate::kSlowThere ? stall : absl::ZeroDuration();
  const CallInFlight in_flight{stage_.now(), fate == Fate::kLost, fate == Fate::kReplyLost};
  auto arrive = [this, in_flight, call = std::move(call),
                 way_back = Latency() + stall - stall_there, life = life_] {
    stage_.call = in_flight;
    Answer answer = call();
    if (life == life_) Deliver(way_back, std::move(answer));
  };
  Later(stall_there, [this, arrive = std::move(arrive)]() mutable {
    stage_.agenda.After(Latency(), std::move(arrive));
  });
}

void Driver::Later(absl::Duration delay, std::function<void()> action) {
  stage_.agenda.After(delay, [this, life = life_, action = std::move(action)]() mutable {
    if (life != life_) return;
    if (stage_.now() < stage_.wakes_at)
      return Later(stage_.wakes_at - stage_.now(), std::move(action));
    action();
  });
}

// Never zero, so that time passes between an action and the poll that shows its effect.
absl::Duration Driver::Latency() {
  if (stage_.troubles.calls_flaky == 0) return options_.latency;
  return stage_.random.Between(options_.latency / 10, options_.latency);
}

void Driver::Deliver(absl::Duration delay, Answer answer) {
  Later(delay, [this, answer = std::move(answer)] {
    answer();
    StepSoon();
  });
}

// Schedules one step, to run after all the answers that arrive at this instant.
void Driver::StepSoon() {
  if (!loop_->HasAnswers() || std::exchange(is_step_due_, true)) return;
  Later(absl::ZeroDuration(), [this] {
    is_step_due_ = false;
    const bool was_scaling = loop_->reconciler().AwaitsListing();
    has_saved_ = false;
    loop_->Step();
    if (!after_kill_ || !has_saved_ || !(was_scaling || loop_->reconciler().AwaitsListing())) {
      return;
    }
    // Long enough for a save, the launch that waits for it, and that launch's answer.
    stage_.agenda.After(stage_.random.Between(absl::ZeroDuration(), 4 * options_.latency),
                        [this, then = std::exchange(after_kill_, nullptr)] {
                          Kill();
                          then();
                        });
  });
}

void Driver::Wake() {
  const absl::Duration interval = std::clamp(kPollIntervalPerNode * stage_.ray.raylets().size(),
                                             options_.poll_interval, kLongestPollInterval);
  Later(interval, [this] { Wake(); });
  const bool at_rest = stage_.ray.scheduler().progress().waiting == 0 &&
                       !loop_->reconciler().AwaitsListing() &&
                       loop_->reconciler().state().replacements.empty();
  if (at_rest && stage_.now() - polled_at_ <= interval * kPollsSkippedAtRest) return;
  polled_at_ = stage_.now();
  loop_->Poll();
  StepSoon();
}

}  // namespace autoscaler::harness
