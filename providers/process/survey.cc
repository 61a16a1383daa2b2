#include "providers/process/survey.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "autoscaler/provider_error.h"
#include "model/status_macros.h"
#include "providers/process/node_processes.h"
#include "support/files.h"

namespace autoscaler::process {
namespace {

absl::Status StartFailure(const NodeFiles& files, const std::string& id) {
  constexpr ptrdiff_t kLinesShown = 3;
  const std::string log = ReadFile(files.Path(id, suffix::kLog)).value_or("");
  const std::vector<std::string> lines = absl::StrSplit(log, '\n', absl::SkipWhitespace());
  const auto first = lines.end() - std::min(kLinesShown, std::ssize(lines));
  return ProviderError(ErrorKind::kInvalidConfig,
                       "`ray start` failed: " + absl::StrJoin(first, lines.end(), " | "));
}

// Without its record a node cannot be listed, and a listing must not leave out one that runs.
absl::Status CheckHasEnded(const std::string& id, const absl::Status& damage,
                           const std::vector<NodeProcess>& processes) {
  std::vector<pid_t> pids;
  for (const NodeProcess& process : processes) {
    if (process.node_id == id) pids.push_back(process.pid);
  }
  if (pids.empty()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(damage.message(),
                                          ". To go on without that node, run `kill -KILL ",
                                          absl::StrJoin(pids, " "), "`"));
}

// Reads records and the head's kReady, then processes, then outcomes, so that no race is misread:
// 1. A script runs from before its record appears until after it has written its outcome.
// 2. A GCS runs from before its head is ready.
absl::StatusOr<Survey> SurveyOnce(const NodeFiles& files) {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, files.Ids(suffix::kRecord));
  std::vector<Instance> records;
  std::map<std::string, absl::Status> damaged;
  for (const std::string& id : ids) {
    absl::StatusOr<Instance> record = files.ReadRecord(id);
    if (absl::IsDataLoss(record.status())) {
      damaged[id] = record.status();
    } else if (!absl::IsNotFound(record.status())) {
      ASSIGN_OR_RETURN(Instance node, std::move(record));
      node.running = !node.IsHead() || files.Has(id, suffix::kReady);
      records.push_back(std::move(node));
    }
  }

  Survey survey;
  const std::vector<NodeProcess> processes = FindNodeProcesses();
  for (const auto& [id, damage] : damaged) {
    RETURN_IF_ERROR(CheckHasEnded(id, damage, processes));
    survey.vanished.push_back(id);
  }
  std::map<std::string, std::set<std::string>> programs;
  for (const NodeProcess& process : processes) {
    programs[process.node_id].insert(process.name);
    if (!files.Has(process.node_id, suffix::kRecord)) {
      survey.ports_of_other_clusters.insert(process.gcs_port);
    }
  }
  for (Instance& node : records) {
    if (files.Has(node.id, suffix::kStopped)) {
      if (!files.Has(node.id, suffix::kReady)) {
        node.failure = ProviderError(ErrorKind::kTransient, "Ray was stopped while it started");
      }
    } else if (files.Has(node.id, suffix::kFailed)) {
      node.failure = StartFailure(files, node.id);
    } else if (!programs.contains(node.id)) {
      survey.vanished.push_back(node.id);
      continue;
    }
    if (node.IsHead() && node.running && !programs[node.id].contains("gcs_server")) {
      node.failure = ProviderError(ErrorKind::kTransient, "its GCS is not running");
    }
    survey.nodes.push_back(std::move(node));
  }
  return survey;
}

}  // namespace

absl::StatusOr<Survey> SurveyNodes(const NodeFiles& files) {
  ASSIGN_OR_RETURN(Survey survey, SurveyOnce(files));
  for (std::vector<std::string> missed; survey.vanished != missed;) {
    missed = survey.vanished;
    absl::SleepFor(kLookAgainAfter);
    ASSIGN_OR_RETURN(survey, SurveyOnce(files));
  }
  return survey;
}

}  // namespace autoscaler::process
