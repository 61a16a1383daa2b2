#pragma once

#include "loop/command_runner.h"
#include "loop/config_source.h"
#include "loop/node_updater.h"
#include "loop/standing_request.h"
#include "loop/type_lookups.h"

namespace autoscaler::loop {

// The pause after a snapshot: short on a small cluster, and longer as replies grow or slow down, so
// that the GCS spends little of its time on us.
absl::Duration PollInterval(size_t reply_bytes, absl::Duration reply_time);

// What the loop knows and the reconciler does not.
struct LoopFacts {
  absl::Time started_at;
  // Why the config on disk is not the one in force.
  std::string config_error;
  // From asking for the last snapshot to having acted on it, and the pause before the next.
  absl::Duration round_time;
  absl::Duration poll_interval;
  StandingRequest standing_request;
  // Why nodes cannot be cordoned.
  std::string cordon_error;
};

// Feeds the reconciler and carries out its commands. One thread calls it and runs the answers to
// its calls: Step after each batch of answers, and Poll as often as it likes.
class Loop {
 public:
  // Settings::provider is filled in here. `records` are as for the reconciler.
  Loop(Environment& environment, Observer& observer, const reconciler::Settings& settings,
       const ConfigSource::Accepted& first, std::optional<Records> records);

  // Starts the regular calls that are due: the config, the listing, the snapshot, the survey, the
  // cordons and the updates.
  void Poll();
  // Passes the answers so far to the reconciler. Call it without answers too, to notice timeouts.
  void Step();
  // Whether an answer calls for a Step now. Others wait for the next one.
  bool HasAnswers() const;
  // Has the next Step save the records, whether or not they have changed.
  void SaveAgain() { inputs_.emplace_back(reconciler::SaveLost{}); }
  // Asks the setups and updates that are under way to end.
  void Cancel();
  // If so, whoever ends the loop must open them.
  bool MayHaveCordons() const { return cordons_.MayHaveAny(); }

  const reconciler::Reconciler& reconciler() const { return reconciler_; }
  const LoopFacts& facts() const { return facts_; }
  const std::shared_ptr<const ActiveConfig>& active() const { return active_; }

 private:
  // A call that is repeated, one at a time.
  struct Repeated {
    bool under_way = false;
    absl::Time started_at = absl::InfinitePast();
    absl::Time ended_at = absl::InfinitePast();

    // Marks the call as started, unless it is under way or ended less than `pause` ago.
    bool TryStart(absl::Duration pause, absl::Time now);
    void End(absl::Time now);
  };

  // Rebuilds `active_` from `accepted_` and the provider's latest facts. Returns the matching
  // input.
  reconciler::PolicyLoaded Activate();
  void PollConfig(absl::Time now);
  void OnConfigRead(const absl::StatusOr<ConfigSource::Accepted>& read, bool is_confirmed);
  void PollListing(absl::Time now);
  void NoteNotices(const std::vector<Instance>& instances);
  void PollGcs(absl::Time now);
  void PollSurvey(absl::Time now);
  void KeepCordons(absl::Time now);

  Environment& environment_;
  Observer& observer_;
  std::vector<reconciler::Input> inputs_;
  const std::shared_ptr<ConfigSource> config_source_;
  ConfigSource::Accepted accepted_;
  TypeLookups lookups_;
  std::shared_ptr<const ActiveConfig> active_;
  // For the next Step: the config or the provider's facts may have changed; an edit was confirmed.
  bool config_may_have_changed_ = false;
  bool has_confirmation_ = false;
  // A listing in `inputs_` has an interruption notice, which does not wait for the next snapshot.
  bool has_new_notice_ = false;
  reconciler::Reconciler reconciler_;
  Cordons cordons_{environment_};
  CommandRunner commands_{environment_, observer_, cordons_, inputs_};
  NodeUpdater node_updater_{environment_, inputs_};
  std::shared_ptr<Gcs> gcs_;
  LoopFacts facts_;
  Repeated config_poll_;
  Repeated listing_poll_;
  Repeated gcs_poll_;
  Repeated survey_poll_;
  absl::Duration survey_pause_;
  // It is passed on with the next snapshot, to save a round.
  std::optional<reconciler::SurveyTaken> survey_;
  absl::Time reported_at_ = absl::InfinitePast();
};

}  // namespace autoscaler::loop
