#include "simulator/harness/rig/driver.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace autoscaler::harness {
namespace {

namespace core = ::autoscaler::reconciler;

constexpr absl::Duration kPollIntervalPerNode = absl::Milliseconds(10);
constexpr absl::Duration kLongestPollInterval = absl::Seconds(10);
// While no work waits and no machine comes or goes, a look could only find an idle node sooner.
constexpr int kPollsSkippedAtRest = 5;

enum class Fate : uint8_t { kAnswered, kLost, kReplyLost, kSlowThere, kSlowBack };

Fate DrawFate(Stage& stage) {
  if (stage.troubles.calls_flaky == 0 || stage.random.Chance(0.6)) return Fate::kAnswered;
  return static_cast<Fate>(stage.random.Between(1, static_cast<int>(Fate::kSlowBack)));
}

}  // namespace

Driver::Driver(Stage& stage, Peers& peers, Observer& observer, DriverOptions options, Policy policy)
    : stage_(stage),
      peers_(peers),
      observer_(observer),
      options_(std::move(options)),
      policy_(std::move(policy)) {}

void Driver::Start() {
  if (reconciler_) return;
  const core::Settings settings{.cluster_name = kClusterName,
                                .run_id = absl::StrCat("run", life_),
                                .provider = options_.provider};
  observer_.OnStarted(peers_.disk());
  reconciler_.emplace(settings, policy_, peers_.disk(), stage_.now());
  polled_at_ = listed_at_ = absl::InfinitePast();
  Poll();
}

void Driver::Kill() {
  reconciler_.reset();
  inbox_.clear();
  awaits_snapshot_ = false;
  ++life_;
}

void Driver::LoadPolicy(Policy policy) {
  policy_ = std::move(policy);
  if (reconciler_) Deliver(core::PolicyLoaded{policy_});
}

// `effect` acts on the world and gives a Result, of which `wrap` makes an event.
template <typename Result, typename Effect, typename Wrap>
void Driver::Call(absl::Duration timeout, const Effect& effect, const Wrap& wrap) {
  const Fate fate = DrawFate(stage_);
  const auto stall = [&](Fate when) {
    return fate == when ? stage_.random.Between(absl::ZeroDuration(), timeout * 0.9)
                        : absl::ZeroDuration();
  };
  if (fate == Fate::kLost || fate == Fate::kReplyLost) {
    Later(stall(fate) + 2 * options_.latency,
          [this, wrap] { Deliver(wrap(Result(absl::DeadlineExceededError("no answer")))); });
    if (fate == Fate::kLost) return;
  }
  const absl::Duration way_back = Latency() + stall(Fate::kSlowBack);
  auto arrive = [this, effect, wrap, fate, way_back, life = life_] {
    Result result = effect();
    if (life != life_ || fate == Fate::kReplyLost) return;
    Later(way_back,
          [this, event = wrap(std::move(result))]() mutable { Deliver(std::move(event)); });
  };
  Later(stall(Fate::kSlowThere),
        [this, arrive = std::move(arrive)] { stage_.agenda.After(Latency(), arrive); });
}

void Driver::Later(absl::Duration delay, std::function<void()> action) {
  stage_.agenda.After(delay, [this, life = life_, action = std::move(action)] {
    if (life == life_) action();
  });
}

// Never zero, so that time passes between an action and the look that shows its effect.
absl::Duration Driver::Latency() {
  if (stage_.troubles.calls_flaky == 0) return options_.latency;
  return stage_.random.Between(options_.latency / 10, options_.latency);
}

void Driver::Poll() {
  const absl::Time now = stage_.now();
  const absl::Duration interval = std::clamp(kPollIntervalPerNode * stage_.ray.raylets().size(),
                                             options_.poll_interval, kLongestPollInterval);
  Later(interval, [this] { Poll(); });
  const bool awaits_listing = reconciler_->AwaitsListing();
  const bool at_rest = !awaits_listing && stage_.ray.scheduler().progress().waiting == 0;
  if (at_rest && now - polled_at_ <= interval * kPollsSkippedAtRest) return;
  polled_at_ = now;

  if (!std::exchange(awaits_snapshot_, true)) {
    Call<absl::StatusOr<Snapshot>>(
        timing_.gcs_call, [this] { return peers_.TakeSnapshot(); },
        [now](auto snapshot) { return core::SnapshotTaken{now, std::move(snapshot)}; });
  }
  const absl::Duration listing_interval = options_.provider.listing_interval;
  const bool hurries = awaits_listing && interval < kLongestPollInterval / 2;
  if (now - listed_at_ < listing_interval / (hurries ? 2 : 1)) return;
  listed_at_ = now;
  Call<absl::StatusOr<std::vector<Instance>>>(
      timing_.provider_call, [this] { return peers_.List(); },
      [now](auto instances) { return core::ListingTaken{now, std::move(instances)}; });
}

void Driver::Deliver(core::Event event) {
  if (std::holds_alternative<core::SnapshotTaken>(event)) awaits_snapshot_ = false;
  if (inbox_.empty()) Later(absl::ZeroDuration(), [this] { Step(); });
  inbox_.push_back(std::move(event));
}

void Driver::Step() {
  for (const core::Event& event : inbox_) observer_.OnEvent(event);
  core::StepResult result = reconciler_->Step(std::exchange(inbox_, {}), stage_.now());
  for (const core::Notice& notice : result.notices) observer_.OnNotice(notice);
  for (core::Command& command : result.commands) {
    observer_.OnCommand(command);
    std::visit([this](auto&& order) { Run(std::forward<decltype(order)>(order)); },
               std::move(command));
  }
  if (after_ambush_ && !result.notices.empty() && !result.commands.empty()) {
    // Long enough for a save, the launch that waits for it, and that launch's answer.
    stage_.agenda.After(stage_.random.Between(absl::ZeroDuration(), 4 * options_.latency),
                        [this, then = std::exchange(after_ambush_, nullptr)] {
                          Kill();
                          then();
                        });
  }
}

void Driver::Run(core::Save command) {
  Later(options_.latency / 2, [this, records = std::move(command.records)]() mutable {
    Later(options_.latency / 2, [this, status = peers_.Save(std::move(records))] {
      Deliver(core::SaveFinished{status});
    });
  });
}

void Driver::Run(const core::Launch& command) {
  const LaunchRequest& request = command.request;
  Call<absl::StatusOr<LaunchResult>>(
      timing_.provider_call,
      [this, request, now = stage_.now()] { return peers_.Launch(request, now); },
      [id = request.request_id](auto result) {
        return core::LaunchFinished{id, std::move(result)};
      });
}

void Driver::Run(core::SetUp command) {
  Later(stage_.random.Between(absl::Seconds(2), absl::Seconds(20)),
        [this, id = std::move(command.worker.id), job = command.job] {
          const auto& machines = reconciler_->state().machines;
          // Terminating a machine ends its set-up.
          const auto machine = machines.find(id);
          if (machine == machines.end() || machine->second.record.phase == Phase::kTerminating) {
            Deliver(core::SetupFinished{id, job, absl::CancelledError("it was stopped")});
          } else {
            Deliver(core::SetupFinished{id, job, peers_.SetUp(id)});
          }
        });
}

void Driver::Run(const core::Drain& command) {
  Call<absl::StatusOr<DrainReply>>(
      timing_.gcs_call, [this, request = command.request] { return peers_.Drain(request); },
      [id = command.instance_id, node = command.request.node_id](auto reply) {
        return core::DrainFinished{id, node, std::move(reply)};
      });
}

void Driver::Run(const core::Terminate& command) {
  const std::vector<std::string>& ids = command.instance_ids;
  Call<absl::Status>(
      timing_.provider_call, [this, ids] { return peers_.Terminate(ids); },
      [ids](auto status) { return core::TerminateFinished{ids, std::move(status)}; });
}

}  // namespace autoscaler::harness
