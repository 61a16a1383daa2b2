#include "daemon/plan/one_look.h"

#include "daemon/report/replacement_report.h"
#include "gcs/raylets.h"
#include "model/status_macros.h"
#include "reconciler/reconciler.h"
#include "store/state_file.h"
#include "support/clock.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

absl::StatusOr<std::vector<status::ReplacementStatus>> FindReplacementsOnce(
    const config::ClusterConfig& config, const catalog::Facts& facts, Provider& provider,
    gcs::Client& gcs, const Snapshot& snapshot) {
  constexpr absl::Duration kTimeout = absl::Seconds(30);
  const absl::Time now = SteadyNow();
  ASSIGN_OR_RETURN(std::vector<Instance> instances, provider.List(now + kTimeout));
  reconciler::Reconciler watcher(
      {.cluster_name = config.cluster_name, .provider = provider.Describe(), .observe_only = true},
      {config.policy, facts}, store::LoadRecords(config.Paths().State()).value_or(Records()), now);
  watcher.Step({reconciler::ListingTaken{now, std::move(instances)},
                reconciler::SnapshotTaken{now, snapshot}},
               now);
  gcs::Raylets raylets(gcs);
  ASSIGN_OR_RETURN(Survey survey, raylets.TakeSurvey(RayletsToSurvey(watcher.state(), now),
                                                     SteadyNow() + kTimeout));
  watcher.Step({reconciler::SurveyTaken{now, std::move(survey)}}, now);
  reconciler::State state = watcher.state();
  Replan(state, {}, std::nullopt, now);
  return ReplacementsOf(state);
}

}  // namespace autoscaler::daemon
