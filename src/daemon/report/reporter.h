#pragma once

#include "daemon/executor.h"
#include "daemon/ray/gcs_link.h"
#include "daemon/report/history_keeper.h"
#include "daemon/report/intent_log.h"
#include "daemon/report/journal.h"
#include "daemon/report/waste_meter.h"
#include "daemon/web/publisher.h"
#include "loop/loop.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

// Tells the outside what the loop does: the log, the event file, the metrics, the status, and Ray's
// own tools. For the loop's thread.
class Reporter final : public loop::Observer {
 public:
  Reporter(const Options& options, const ClusterPaths& paths, Publisher& publisher, Inbox& inbox);

  void OnInput(const reconciler::Input& input) override;
  void OnEvent(const Event& event) override;
  void OnCommand(const reconciler::Command& command) override;
  void OnStep(const reconciler::State& state, absl::Time began_at) override;
  void OnCallEnded(loop::Lane lane, absl::Duration time, bool ok) override;
  void OnInfo(const std::string& line) override;
  void OnWarning(const std::string& line) override;

  StatusReport ReportForRay(const reconciler::State& state, const std::string& gcs_address,
                            absl::Time now);

  // Writes out an event that did not come from the loop.
  void Record(const Event& event) {
    journal_.Record(event);
    has_news_ = true;
  }

  // `amend` adds to each status what the loop does not know.
  void SetAmendment(std::function<void(status::Status&)> amend) { amend_ = std::move(amend); }

  // Publishes the status in the background, unless the last one is too recent.
  void PublishStatus(const loop::Loop& loop, const std::string& gcs_address);

  // Writes the last status to its file. False if that is still under way at the deadline.
  bool Stop(absl::Time deadline);

 private:
  // What is known of the status file. For the writer's thread.
  struct StatusFile {
    std::filesystem::path path;
    absl::Time written_at = absl::InfinitePast();
    bool lacks_news = false;
    bool shows_ray = false;
    std::string gcs_address;
  };

  void LogCordons(const reconciler::State& state, absl::Time now);
  void WriteFileIfDue(const status::Status& status, bool has_news);

  const bool dry_run_;
  Publisher& publisher_;
  Inbox& inbox_;
  Journal journal_;
  std::function<void(status::Status&)> amend_ = [](status::Status&) {};
  HistoryKeeper history_keeper_;
  DriverLines driver_lines_;
  IntentLog intent_log_;
  std::set<std::string> logged_cordons_;
  absl::Time cordons_logged_at_ = absl::InfinitePast();
  WasteMeter waste_meter_;
  // The events of the current step, which OnStep writes out.
  std::vector<Event> events_;
  std::optional<absl::Time> snapshot_asked_at_;
  bool has_news_ = false;
  bool has_seen_ray_ = false;
  // Unset while a status is being written.
  std::optional<absl::Time> published_at_ = absl::InfinitePast();
  StatusFile file_;
  Executor writer_{1};
};

}  // namespace autoscaler::daemon
