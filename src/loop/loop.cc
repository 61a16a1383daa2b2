#include "loop/loop.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "catalog/family_offerings.h"
#include "config/provider_descriptor.h"
#include "model/offering_ref.h"

namespace autoscaler::loop {

namespace {

constexpr absl::Duration kListingTimeout = absl::Seconds(60);
// While nodes come and go, listings are this many times as frequent.
constexpr int kListingSpeedUp = 5;
// A listing costs time for each machine, so a large cluster is listed no more often than this.
constexpr absl::Duration kListingPausePerNode = absl::Microseconds(500);
constexpr absl::Duration kLongestPauseForSize = absl::Seconds(5);
constexpr absl::Duration kLongPollInterval = absl::Milliseconds(500);
constexpr int kPausePerReplyTime = 4;
constexpr absl::Duration kShortestSurveyPause = absl::Milliseconds(500);
constexpr absl::Duration kSurveyTimeout = absl::Seconds(10);

ProviderInfo InfoOf(const ConfigSource::Accepted& accepted) {
  ProviderInfo info = accepted.provider->Describe();
  if (config::WorkersStartRayThemselves(accepted.config->resolved)) info.needs_bootstrap = false;
  return info;
}

reconciler::Settings WithProvider(reconciler::Settings settings,
                                  const ConfigSource::Accepted& accepted) {
  settings.provider = InfoOf(accepted);
  settings.observe_only |= settings.provider.read_only;
  return settings;
}

void WarnOfUnusableTypes(const Policy& policy, Observer& observer) {
  for (const NodeType& type : policy.node_types) {
    for (const std::string& warning : catalog::FamilyWarnings(type)) {
      observer.OnWarning(absl::StrCat(type.name, ": ", warning));
    }
    if (const std::string why = catalog::WhyFamilyIsEmpty(type); !why.empty()) {
      if (!type.undescribed) observer.OnWarning(absl::StrCat(type.name, " is not launched: ", why));
      continue;
    }
    if (!policy.max_price_per_hour || HasSomePrice(type) || type.max_workers == 0) continue;
    observer.OnWarning(type.name +
                       " is not launched: its price is unknown, so max_price_per_hour cannot count "
                       "it; set its price_per_hour");
  }
}

}  // namespace

absl::Duration PollInterval(size_t reply_bytes, absl::Duration reply_time) {
  constexpr double kBytesPerSecond = 500'000;
  const absl::Duration by_size = absl::Seconds(static_cast<double>(reply_bytes) / kBytesPerSecond);
  return std::clamp(std::max(by_size, reply_time * kPausePerReplyTime), absl::Milliseconds(100),
                    absl::Seconds(5));
}

bool Loop::Repeated::TryStart(absl::Duration pause, absl::Time now) {
  if (under_way || now - ended_at < pause) return false;
  under_way = true;
  started_at = now;
  return true;
}

void Loop::Repeated::End(absl::Time now) {
  under_way = false;
  ended_at = now;
}

Loop::Loop(Environment& environment, Observer& observer, const reconciler::Settings& settings,
           const ConfigSource::Accepted& first, std::optional<Records> records)
    : environment_(environment),
      observer_(observer),
      config_source_(std::make_shared<ConfigSource>(environment, first)),
      accepted_(first),
      lookups_(environment, observer, [this] { config_may_have_changed_ = true; }),
      reconciler_(WithProvider(settings, first), Activate(), std::move(records), environment.Now()),
      facts_{.started_at = environment.Now()} {
  for (const std::string& warning : first.config->warnings) observer_.OnWarning(warning);
}

reconciler::PolicyLoaded Loop::Activate() {
  const Policy& declared = accepted_.config->policy;
  lookups_.Refresh(declared, accepted_.provider);
  catalog::Facts facts = accepted_.config->StoredFacts();
  lookups_.AddTo(declared, facts);
  active_ = std::make_shared<ActiveConfig>(
      ActiveConfig{accepted_.config, accepted_.provider, catalog::PolicyInForce(declared, facts)});
  return {declared, std::move(facts), lookups_.AwaitsFirstAnswer(), InfoOf(accepted_)};
}

void Loop::Poll() {
  const absl::Time now = environment_.Now();
  PollConfig(now);
  PollListing(now);
  PollGcs(now);
  PollSurvey(now);
  KeepCordons(now);
  node_updater_.Poll(reconciler_.state(), active_, now);
}

bool Loop::HasAnswers() const {
  if (config_may_have_changed_ || has_new_notice_ || inputs_.size() > 1) return true;
  if (inputs_.empty()) return false;
  // Every Step plans. Where that is costly, a routine listing shares the next snapshot's plan.
  const reconciler::State& state = reconciler_.state();
  const bool is_routine = std::holds_alternative<reconciler::ListingTaken>(inputs_.front()) &&
                          !reconciler_.AwaitsListing() && state.listing_view.asked_at &&
                          state.snapshot_view.error.ok();
  return !is_routine || facts_.poll_interval < kLongPollInterval;
}

void Loop::Step() {
  const reconciler::State& state = reconciler_.state();
  if (std::exchange(config_may_have_changed_, false)) {
    reconciler::PolicyLoaded loaded = Activate();
    if (loaded.policy != state.declared || loaded.facts != state.facts ||
        loaded.awaits_type_facts != state.awaits_type_facts ||
        loaded.provider != state.settings.provider) {
      if (!loaded.awaits_type_facts) WarnOfUnusableTypes(active_->policy, observer_);
      inputs_.emplace_back(std::move(loaded));
    }
    if (std::exchange(has_confirmation_, false)) inputs_.emplace_back(reconciler::EditConfirmed{});
  }
  has_new_notice_ = false;
  if (Controls controls = environment_.CurrentControls(); controls != state.controls) {
    inputs_.emplace_back(reconciler::ControlsChanged{std::move(controls)});
  }
  if (const absl::Duration offset = environment_.WallClockOffset();
      offset != state.wall_clock_offset) {
    inputs_.emplace_back(reconciler::WallClockSet{offset});
  }
  bool has_snapshot = false;
  for (const reconciler::Input& input : inputs_) {
    observer_.OnInput(input);
    has_snapshot |= std::holds_alternative<reconciler::SnapshotTaken>(input);
  }

  const absl::Time now = environment_.Now();
  reconciler::StepResult result = reconciler_.Step(std::exchange(inputs_, {}), now);
  if (gcs_) gcs_->Recycle(std::move(result.replaced_raylets));
  for (const Event& event : result.events) observer_.OnEvent(event);
  for (reconciler::Command& command : result.commands) {
    observer_.OnCommand(command);
    commands_.Run(std::move(command), active_, gcs_);
  }
  commands_.CancelAbandonedSetups(state);
  KeepCordons(now);
  if (has_snapshot) facts_.round_time = environment_.Now() - gcs_poll_.started_at;
  observer_.OnStep(state, now);
}

void Loop::Cancel() {
  commands_.CancelAllSetups();
  node_updater_.Cancel();
}

void Loop::PollConfig(absl::Time now) {
  if (!config_poll_.TryStart(absl::Seconds(1), now)) return;
  if (now >= lookups_.next_expiry()) lookups_.Refresh(accepted_.config->policy, accepted_.provider);
  // Recheck on every poll: the wait for the provider's type facts can time out with no answer.
  config_may_have_changed_ |= reconciler_.state().awaits_type_facts;
  environment_.Submit(Lane::kConfig, [this, &environment = environment_, source = config_source_] {
    const absl::StatusOr<ConfigSource::Accepted> read = source->Refresh();
    const bool is_confirmed = read.ok() && environment.TakeEditConfirmation(*read->config);
    return [this, read, is_confirmed] { OnConfigRead(read, is_confirmed); };
  });
}

void Loop::OnConfigRead(const absl::StatusOr<ConfigSource::Accepted>& read, bool is_confirmed) {
  config_poll_.End(environment_.Now());
  const std::string error(read.status().message());
  if (std::exchange(facts_.config_error, error) != error && !read.ok()) {
    observer_.OnCallEnded(Lane::kConfig, absl::ZeroDuration(), /*ok=*/false);
    observer_.OnEvent(
        {.at = environment_.Now(), .message = "Keeping the last good config: " + error});
  }
  if (read.ok() && read->config != accepted_.config) {
    accepted_ = *read;
    config_may_have_changed_ = true;
    observer_.OnInfo("Reloaded the config");
    for (const std::string& warning : accepted_.config->warnings) observer_.OnWarning(warning);
  }
  if (is_confirmed) has_confirmation_ = config_may_have_changed_ = true;
}

void Loop::PollListing(absl::Time now) {
  // Stop waiting for a listing that is far past its deadline, and start another beside it.
  if (listing_poll_.under_way && now - listing_poll_.started_at > 2 * kListingTimeout) {
    listing_poll_.End(now);
  }
  const reconciler::State& state = reconciler_.state();
  const bool hurries = state.listing_view.error.ok() && (!gcs_ || reconciler_.AwaitsListing());
  const absl::Duration for_size =
      std::min(kListingPausePerNode * state.nodes.size(), kLongestPauseForSize);
  const absl::Duration pause = std::max(state.settings.provider.listing_interval, for_size) /
                               (hurries ? kListingSpeedUp : 1);
  if (!listing_poll_.TryStart(pause, now)) return;
  environment_.Submit(Lane::kListing, [this, &environment = environment_, now,
                                       provider = active_->provider,
                                       settled = state.settled_listing] {
    reconciler::ListingTaken listing = environment.List(*provider, settled, now + kListingTimeout);
    listing.asked_at = now;
    return [this, taken = std::move(listing)]() mutable {
      listing_poll_.End(environment_.Now());
      if (taken.instances.ok()) NoteNotices(*taken.instances);
      inputs_.emplace_back(std::move(taken));
    };
  });
}

void Loop::NoteNotices(const std::vector<Instance>& instances) {
  const auto& nodes = reconciler_.state().nodes;
  has_new_notice_ |= std::ranges::any_of(instances, [&](const Instance& instance) {
    const auto known = instance.interruption ? nodes.find(instance.id) : nodes.end();
    return known != nodes.end() && known->second.instance.interruption != instance.interruption;
  });
}

void Loop::PollGcs(absl::Time now) {
  const reconciler::State& state = reconciler_.state();
  if (!gcs_poll_.TryStart(facts_.poll_interval, now)) return;
  const reconciler::Node* head = state.Head();
  absl::StatusOr<std::shared_ptr<Gcs>> gcs =
      environment_.Connect(head ? &head->instance : nullptr, *active_->config);
  if (!gcs.ok()) {
    gcs_poll_.End(now);
    // Before the first listing, it is no failure that the head is unknown.
    if (!state.listing_view.asked_at) return;
    facts_.poll_interval = absl::Milliseconds(250);
    inputs_.emplace_back(reconciler::SnapshotTaken{now, gcs.status()});
    return;
  }
  // A report costs the GCS as much as a snapshot, so send at most one for every two polls.
  const bool is_new = std::exchange(gcs_, *gcs) != *gcs;
  if (is_new || now - reported_at_ >= std::max(absl::Seconds(1), 2 * facts_.poll_interval)) {
    gcs_->PrepareReport(state, now);
    reported_at_ = now;
  }
  environment_.Submit(Lane::kSnapshot, [this, &environment = environment_, link = gcs_] {
    Gcs::Reply reply = link->TakeSnapshot();
    const absl::Duration pause =
        PollInterval(reply.bytes, environment.Now() - reply.taken.asked_at);
    return [this, pause, taken = std::move(reply.taken),
            request = environment.LoadRequest()]() mutable {
      gcs_poll_.End(environment_.Now());
      facts_.poll_interval = taken.snapshot.ok() ? pause : std::max(pause, absl::Milliseconds(500));
      facts_.standing_request.Update(std::move(request), reconciler_.state(), environment_.Now(),
                                     observer_);
      if (taken.snapshot.ok()) {
        facts_.standing_request.AddTo(*taken.snapshot, reconciler_.state());
        cordons_.Hide(taken.asked_at, *taken.snapshot);
      }
      inputs_.emplace_back(std::move(taken));
      if (survey_) inputs_.emplace_back(*std::exchange(survey_, std::nullopt));
    };
  });
}

void Loop::PollSurvey(absl::Time now) {
  if (!gcs_ || survey_ || !survey_poll_.TryStart(survey_pause_, now)) return;
  std::vector<std::string> node_ids = RayletsToSurvey(reconciler_.state(), now);
  survey_pause_ = kShortestSurveyPause;
  if (node_ids.empty()) {
    survey_pause_ = std::max(survey_pause_, facts_.poll_interval / 2);
    return survey_poll_.End(now);
  }
  environment_.Submit(Lane::kSurvey, [this, now, link = gcs_, node_ids = std::move(node_ids)] {
    return [this, now, survey = link->TakeSurvey(node_ids, now + kSurveyTimeout)]() mutable {
      survey_poll_.End(environment_.Now());
      // A survey lists every actor, which is slow on a GCS that has many.
      survey_pause_ =
          std::clamp((environment_.Now() - now) * kPausePerReplyTime,
                     survey.ok() ? kShortestSurveyPause : kSurveyTimeout, kSurveyTimeout);
      survey_ = {now, std::move(survey)};
    };
  });
}

void Loop::KeepCordons(absl::Time now) {
  const reconciler::State& state = reconciler_.state();
  if (!gcs_ || state.settings.observe_only || !state.snapshot_view.asked_at) return;
  // A cordon is safe only while we would see work wait, and are the ones to remove the node.
  const bool is_safe = RemovalHold(state, now).empty();
  cordons_.Keep(is_safe ? state.cordons : std::set<std::string>(), gcs_);
  facts_.cordon_error = std::string(cordons_.error().message());
}

}  // namespace autoscaler::loop
