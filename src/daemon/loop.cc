#include "daemon/loop.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "config/node_updaters.h"
#include "daemon/edit_confirmation.h"
#include "daemon/ray/ray_report.h"
#include "daemon/setup_slots.h"
#include "gcs/address.h"
#include "model/status_macros.h"
#include "store/request_file.h"
#include "support/digest.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(50);
constexpr absl::Duration kListingTimeout = absl::Seconds(60);
// While machines come and go, listings are this many times as frequent.
constexpr int kListingSpeedUp = 5;

reconciler::Settings SettingsFor(const Options& options, const Deployment& deployment) {
  ProviderInfo provider = deployment.provider->Describe();
  if (config::WorkersStartRayThemselves(deployment.config.resolved)) {
    provider.needs_bootstrap = false;
  }
  reconciler::Timing timing;
  if (options.edits_are_deliberate) timing.edit_hold = absl::ZeroDuration();
  const int64_t setup_slots = provider.needs_bootstrap ? SetupSlots(RaiseAndReadLimits()) : 0;
  if (setup_slots > 0) spdlog::info("Up to {} hosts are set up at once", setup_slots);
  return {.cluster_name = deployment.config.cluster_name,
          .run_id = RandomHex(8),
          .provider = provider,
          .observe_only = options.dry_run || provider.read_only,
          .follows_renames = !options.edits_are_deliberate,
          .setup_slots = setup_slots,
          .timing = timing};
}

reconciler::PolicyLoaded PolicyOf(const Deployment& deployment) {
  return {deployment.config.policy, deployment.awaits_type_facts};
}

}  // namespace

bool Loop::Repeated::TryStart(absl::Duration pause, absl::Time now) {
  // The second test keeps a clock that was set back from stopping the calls.
  if (under_way || (now - ended_at < pause && now >= ended_at)) return false;
  under_way = true;
  started_at = now;
  return true;
}

void Loop::Repeated::End() {
  under_way = false;
  ended_at = absl::Now();
}

Loop::Loop(const Options& options, ConfigSource& config_source, Publisher& publisher,
           std::shared_ptr<const Deployment> deployment, std::optional<Records> records)
    : options_(options),
      config_source_(config_source),
      publisher_(publisher),
      deployment_(std::move(deployment)),
      paths_(deployment_->config.cluster_name),
      reconciler_(SettingsFor(options, *deployment_), deployment_->config.policy,
                  std::move(records), absl::Now()),
      facts_{.started_at = absl::Now()},
      journal_(options.dry_run || options.stateless ? std::nullopt
                                                    : std::optional(paths_.Events())),
      commands_(options, options.stateless ? std::nullopt : std::optional(paths_.State()),
                publisher.metrics(), [this](reconciler::Event event) { Post(std::move(event)); }),
      upkeep_(options, [this](reconciler::Event event) { Post(std::move(event)); }) {}

void Loop::Post(reconciler::Event event) {
  inbox_.Post([this, event = std::move(event)]() mutable { events_.push_back(std::move(event)); });
}

void Loop::RunUntil(const std::atomic<bool>& stop) {
  if (deployment_->awaits_type_facts) events_.emplace_back(PolicyOf(*deployment_));
  while (!stop) {
    const absl::Time now = absl::Now();
    if (!events_.empty() || absl::AbsDuration(now - stepped_at_) >= absl::Seconds(1)) Step(now);
    PollConfig(now);
    PollListing(now);
    PollGcs(now);
    upkeep_.Poll(reconciler_.state(), deployment_, now);
    PublishStatus(now);
    inbox_.RunPosted(now + kTick);
  }
}

bool Loop::Stop(absl::Time deadline) {
  const bool commands_stopped = commands_.Stop(deadline);
  const bool listings_stopped = listings_.Stop(deadline);
  const bool upkeep_stopped = upkeep_.Stop(deadline);
  return background_.Stop(deadline) && upkeep_stopped && commands_stopped && listings_stopped;
}

void Loop::Step(absl::Time now) {
  const bool has_snapshot = std::ranges::any_of(events_, [](const reconciler::Event& event) {
    return std::holds_alternative<reconciler::SnapshotTaken>(event);
  });
  stepped_at_ = now;
  reconciler::StepResult result = reconciler_.Step(std::exchange(events_, {}), now);
  const reconciler::State& state = reconciler_.state();
  const absl::Duration planning_time = absl::Now() - now;
  has_news_ = has_news_ || !result.commands.empty();
  for (reconciler::Command& command : result.commands) {
    commands_.Run(std::move(command), {deployment_, gcs_});
  }
  commands_.CancelAbandonedSetUps(state);
  for (const reconciler::Notice& notice : result.notices) Record(notice);
  for (const reconciler::Notice& notice : journal_.NewlyInfeasible(state, now)) Record(notice);
  if (options_.dry_run && RemovalHold(state, now).empty()) intent_log_.Update(state.plan);
  if (!has_snapshot) return;
  facts_.round_time = absl::Now() - gcs_poll_.started_at;
  publisher_.metrics().ObserveRound(facts_.round_time, planning_time);
}

void Loop::Record(const reconciler::Notice& notice) {
  journal_.Record(notice);
  driver_lines_.Add(notice);
  publisher_.metrics().Count(notice);
  has_news_ = true;
}

void Loop::PollConfig(absl::Time now) {
  if (!config_poll_.TryStart(absl::Seconds(1), now)) return;
  background_.Submit([this, provider = deployment_->provider] {
    const auto deployment = config_source_.Refresh(absl::Now());
    // A new provider may give machines other types, which the new limits are meant for.
    std::optional<reconciler::ListingTaken> listing;
    if (deployment.ok() && (*deployment)->provider != provider) {
      const absl::Time asked_at = absl::Now();
      listing = {asked_at, (*deployment)->provider->List(asked_at + kListingTimeout)};
    }
    const bool is_confirmed =
        deployment.ok() && !options_.dry_run && TakeEditConfirmation((*deployment)->config);
    inbox_.Post([this, deployment, is_confirmed, listing] {
      config_poll_.End();
      const std::string error(deployment.status().message());
      if (!error.empty() && error != facts_.config_error) {
        publisher_.metrics().CountConfigError();
        Record({.at = absl::Now(), .message = "Keeping the last good config: " + error});
      }
      facts_.config_error = error;
      if (deployment.ok() && *deployment != deployment_) {
        deployment_ = *deployment;
        events_.emplace_back(PolicyOf(*deployment_));
      }
      if (listing) events_.emplace_back(*listing);
      if (is_confirmed) events_.emplace_back(reconciler::EditConfirmed{});
    });
  });
}

void Loop::PollListing(absl::Time now) {
  // A provider that overruns its deadline is left to it, and asked again on another thread.
  if (listing_poll_.under_way && now - listing_poll_.started_at > 2 * kListingTimeout) {
    listing_poll_.End();
  }
  const reconciler::State& state = reconciler_.state();
  const bool hurries = state.listing_view.error.ok() && (!gcs_ || reconciler_.AwaitsListing());
  const absl::Duration pause =
      state.settings.provider.listing_interval / (hurries ? kListingSpeedUp : 1);
  if (!listing_poll_.TryStart(pause, now)) return;
  listings_.Submit([this, provider = deployment_->provider] {
    const absl::Time asked_at = absl::Now();
    inbox_.Post([this, asked_at, instances = provider->List(asked_at + kListingTimeout)]() mutable {
      listing_poll_.End();
      events_.emplace_back(reconciler::ListingTaken{asked_at, std::move(instances)});
    });
  });
}

absl::Status Loop::Connect() {
  const reconciler::State& state = reconciler_.state();
  std::string address = options_.gcs_address;
  if (const reconciler::Machine* head = state.Head(); address.empty() && head != nullptr) {
    address = gcs::AddressOf(head->instance, deployment_->config.resolved);
  }
  if (address.empty()) {
    return absl::NotFoundError(
        "the provider lists no head with an address; start one, or name a GCS with --address");
  }
  if (address == facts_.gcs_address) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::unique_ptr<gcs::Client> client, gcs::Client::Create(address));
  spdlog::info("Using Ray's GCS at {}", address);
  gcs_ = std::make_shared<GcsLink>(std::move(client), state.settings.observe_only);
  facts_.gcs_address = address;
  reported_at_ = absl::InfinitePast();
  return absl::OkStatus();
}

void Loop::PollGcs(absl::Time now) {
  const reconciler::State& state = reconciler_.state();
  if (options_.gcs_address.empty() && !state.listing_view.asked_at) return;
  if (!gcs_poll_.TryStart(facts_.poll_interval, now)) return;
  if (absl::Status connected = Connect(); !connected.ok()) {
    gcs_poll_.End();
    facts_.poll_interval = absl::Milliseconds(250);
    events_.emplace_back(reconciler::SnapshotTaken{now, std::move(connected)});
    return;
  }
  // A bulletin costs the GCS as much as a snapshot.
  std::optional<Bulletin> bulletin;
  if (absl::AbsDuration(now - reported_at_) >=
      std::max(absl::Seconds(1), 2 * facts_.poll_interval)) {
    bulletin = {MakeRayReport(state, now), publisher_.Latest(),
                publisher_.MetricsAddress(facts_.gcs_address), driver_lines_.Take(state.snapshot)};
    reported_at_ = now;
  }
  background_.Submit([this, gcs = gcs_, bulletin = std::move(bulletin)] {
    GcsLink::Polled answer = gcs->Poll(bulletin);
    inbox_.Post([this, polled = std::move(answer),
                 request = store::LoadRequest(paths_.Request())]() mutable {
      gcs_poll_.End();
      facts_.standing_request.Update(std::move(request), absl::Now());
      if (polled.event.snapshot.ok()) {
        facts_.standing_request.AddTo(*polled.event.snapshot, reconciler_.state());
      }
      facts_.poll_interval = polled.pause;
      events_.emplace_back(std::move(polled.event));
    });
  });
}

void Loop::PublishStatus(absl::Time now) {
  const absl::Duration pause = std::max(facts_.poll_interval / 2,
                                        has_news_ ? absl::ZeroDuration() : absl::Milliseconds(500));
  if (options_.dry_run || !status_write_.TryStart(pause, now)) return;
  has_news_ = false;
  Value status = MakeStatus(reconciler_.state(), facts_, now);
  status.Set("events", journal_.Recent());
  background_.Submit([this, status = std::move(status)]() mutable {
    publisher_.Publish(std::move(status));
    inbox_.Post([this] { status_write_.End(); });
  });
}

}  // namespace autoscaler::daemon
