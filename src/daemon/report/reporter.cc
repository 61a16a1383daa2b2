#include "daemon/report/reporter.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "absl/strings/str_join.h"
#include "config/provider_descriptor.h"
#include "daemon/cost/reading.h"
#include "daemon/ray/ray_report.h"
#include "daemon/report/replacement_report.h"
#include "daemon/report/status_report.h"
#include "reconciler/node_groups.h"
#include "support/clock.h"

namespace autoscaler::daemon {
namespace {

// A status costs time for each node and each kind of demand.
absl::Duration PauseWithoutNews(const reconciler::State& state) {
  const Demand& demand = state.snapshot.demand;
  const size_t entries = state.nodes.size() + demand.requests.size() + demand.groups.size();
  return std::clamp(absl::Microseconds(500) * entries, absl::Milliseconds(500), absl::Seconds(5));
}

// The larger the file, the less often it is written.
absl::Duration PauseOfStatusFile(uintmax_t bytes, bool lacks_news) {
  constexpr uintmax_t kSmallFile = 64'000;
  if (bytes <= kSmallFile) return absl::ZeroDuration();
  const double bytes_per_second = lacks_news ? 100'000 : 6'000;
  return std::min(absl::Seconds(static_cast<double>(bytes) / bytes_per_second), absl::Minutes(5));
}

}  // namespace

Reporter::Reporter(const Options& options, const ClusterPaths& paths, Publisher& publisher,
                   Inbox& inbox)
    : dry_run_(options.dry_run),
      publisher_(publisher),
      inbox_(inbox),
      journal_(options.dry_run || options.stateless ? std::nullopt : std::optional(paths.Events())),
      history_keeper_(paths, options.dry_run),
      file_{paths.Status()} {}

void Reporter::OnInput(const reconciler::Input& input) {
  if (const auto* taken = std::get_if<reconciler::SnapshotTaken>(&input)) {
    snapshot_asked_at_ = taken->asked_at;
  }
}

void Reporter::OnEvent(const Event& event) { events_.push_back(event); }

void Reporter::OnCommand(const reconciler::Command& command) {
  // The state is saved every minute, whatever happens.
  has_news_ |= !std::holds_alternative<reconciler::Save>(command) &&
               !std::holds_alternative<reconciler::PlanInBackground>(command);
}

void Reporter::OnStep(const reconciler::State& state, absl::Time began_at) {
  const absl::Time now = SteadyNow();
  if (const std::optional<absl::Time> asked_at = std::exchange(snapshot_asked_at_, std::nullopt)) {
    publisher_.metrics().ObserveRound(now - *asked_at, now - began_at);
  }
  std::ranges::move(journal_.NewlyInfeasible(state, began_at), std::back_inserter(events_));
  for (Event& event : std::exchange(events_, {})) {
    driver_lines_.Add(event);
    publisher_.metrics().Count(event);
    event.node_type = ShownType(state.policy, {event.node_type, event.offering});
    journal_.Record(event);
    has_news_ = true;
  }
  // `up` waits for the first status that shows the cluster.
  if (state.snapshot_view.asked_at && !std::exchange(has_seen_ray_, true)) has_news_ = true;
  if (dry_run_ && RemovalHold(state, began_at).empty()) intent_log_.Update(state);
  if (!dry_run_) LogCordons(state, began_at);
  history_keeper_.Observe(state, began_at);
}

// Cordons may come and go every few seconds, so they are summed up.
void Reporter::LogCordons(const reconciler::State& state, absl::Time now) {
  constexpr absl::Duration kPause = absl::Seconds(30);
  if (state.cordons == logged_cordons_ || now - cordons_logged_at_ < kPause) return;
  logged_cordons_ = state.cordons;
  cordons_logged_at_ = now;
  const std::string nodes = absl::StrJoin(CordonedNodes(state), ", ");
  spdlog::info("Keeping new work off {}", nodes.empty() ? "no node" : nodes);
}

void Reporter::OnCallEnded(loop::Lane lane, absl::Duration time, bool ok) {
  Metrics& metrics = publisher_.metrics();
  if (lane == loop::Lane::kLaunch) metrics.ObserveLaunchCall(time, ok);
  if (lane == loop::Lane::kSetup) metrics.ObserveSetup(time, ok);
  if (lane == loop::Lane::kDrain && !ok) metrics.CountDrainError();
  if (lane == loop::Lane::kConfig && !ok) metrics.CountConfigError();
}

void Reporter::OnInfo(const std::string& line) { spdlog::info("{}", line); }

void Reporter::OnWarning(const std::string& line) { spdlog::warn("{}", line); }

StatusReport Reporter::ReportForRay(const reconciler::State& state, const std::string& gcs_address,
                                    absl::Time now) {
  return {MakeRayReport(state, now), publisher_.Latest(), publisher_.MetricsAddress(gcs_address),
          driver_lines_.Take(state.snapshot),
          reconciler::NodeGroupsOf(state.policy, state.snapshot)};
}

void Reporter::PublishStatus(const loop::Loop& loop, const std::string& gcs_address) {
  const absl::Time now = SteadyNow();
  const absl::Duration pause =
      std::max(loop.facts().poll_interval / 2,
               has_news_ ? absl::ZeroDuration() : PauseWithoutNews(loop.reconciler().state()));
  if (dry_run_ || !published_at_ || now - *published_at_ < pause) return;
  published_at_.reset();
  status::Status status = MakeStatus(loop.reconciler().state(), loop.facts(), now);
  waste_meter_.AddTo(loop.reconciler().state(), status);
  status.daemon.pid = getpid();
  status.gcs.address = gcs_address;
  status.events = journal_.Recent();
  amend_(status);
  status.advice = loop.active()->config->provider().advice;
  std::optional<ledger::Reading> reading = ReadMachines(loop.reconciler().state(), status);
  writer_.Submit([this, status = std::move(status), reading = std::move(reading),
                  has_news = std::exchange(has_news_, false)]() mutable {
    publisher_.Publish(std::move(status), std::move(reading));
    WriteFileIfDue(*publisher_.Latest(), has_news);
    inbox_.Post([this] { published_at_ = SteadyNow(); });
  });
}

void Reporter::WriteFileIfDue(const status::Status& status, bool has_news) {
  file_.lacks_news |= has_news;
  std::error_code missing;
  const uintmax_t bytes = std::filesystem::file_size(file_.path, missing);
  // The file's head tells namesakes apart, and a killed daemon's cordons are opened at its address.
  const bool shows_ray = status.gcs.connected && !status.nodes.empty();
  const bool is_urgent =
      missing || (shows_ray && !file_.shows_ray) || status.gcs.address != file_.gcs_address;
  const absl::Duration age = status.updated_at - file_.written_at;
  if (!is_urgent && age < PauseOfStatusFile(bytes, file_.lacks_news)) return;
  publisher_.WriteFile();
  file_ = {.path = file_.path,
           .written_at = status.updated_at,
           .shows_ray = shows_ray,
           .gcs_address = status.gcs.address};
}

bool Reporter::Stop(absl::Time deadline) {
  if (!history_keeper_.Stop(deadline)) return false;
  writer_.SubmitAndWait([this] { publisher_.WriteFile(); }, deadline);
  return writer_.Stop(deadline);
}

}  // namespace autoscaler::daemon
