#include "launcher/head_records.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "daemon/cost/ledger_request.h"
#include "launcher/login.h"
#include "ledger/ledger_file.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {
namespace {

// The machines cost money while `down` waits.
constexpr absl::Duration kLedgerFetchLimit = absl::Seconds(30);
constexpr absl::Duration kLogFetchLimit = absl::Minutes(1);
constexpr size_t kLogFoldersKept = 5;

absl::StatusOr<node_setup::RemoteHost> OpenHeadFor(const Cluster& cluster, absl::Duration limit) {
  absl::StatusOr<Instance> head = RunningHead(cluster);
  // A listed host keeps its files after the cluster has gone.
  if (absl::IsNotFound(head.status()) && cluster.ListedHosts() != nullptr) {
    head = *cluster.ListedHosts()->FixedHead();
  }
  RETURN_IF_ERROR(head.status());
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  return access.Open(*head, 0, {SteadyNow() + limit});
}

// The folders are named by their time.
void DropOldLogFolders(const std::filesystem::path& parent) {
  std::error_code ignored;
  std::set<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    folders.insert(entry.path());
  }
  while (folders.size() > kLogFoldersKept) {
    std::filesystem::remove_all(folders.extract(folders.begin()).value(), ignored);
  }
}

}  // namespace

DaemonLedger ReadLedger(const ClusterPaths& paths) {
  DaemonLedger read = {.folder = paths.dir()};
  absl::StatusOr<std::vector<ledger::Run>> runs = ledger::LoadRuns(paths.Ledger());
  read.error = std::string(runs.status().message());
  if (runs.ok()) read.runs = *std::move(runs);
  if (std::optional<ledger::Run> live = daemon::AskDaemonForRun(paths)) {
    read.is_live = true;
    ledger::Merge(*std::move(live), read.runs);
  }
  return read;
}

std::string ExportLedger(const DaemonLedger& ledger) {
  Value value = ledger::RunsToValue(ledger.runs);
  value.Set("is_live", ledger.is_live);
  value.Set("error", ledger.error);
  value.Set("folder", ledger.folder);
  return ToJson(value);
}

absl::StatusOr<DaemonLedger> FetchLedger(const Cluster& cluster) {
  ASSIGN_OR_RETURN(const node_setup::RemoteHost head, OpenHeadFor(cluster, kLedgerFetchLimit));
  const absl::StatusOr<std::string> json = head.Ask(
      node_setup::HeadCommand("export-ledger", {"--cluster-name=" + cluster.config.cluster_name}),
      node_setup::Place::kRay);
  RETURN_IF_ERROR(json.status());
  ASSIGN_OR_RETURN(const Value value, ParseJson(*json));
  ASSIGN_OR_RETURN(std::vector<ledger::Run> runs, ledger::RunsFromValue(value));
  return DaemonLedger{.runs = std::move(runs),
                      .is_live = value["is_live"].AsBool(),
                      .error = value["error"].AsString(),
                      .folder = value["folder"].AsString()};
}

absl::StatusOr<std::filesystem::path> FetchLogs(const Cluster& cluster, const std::string& folder) {
  ASSIGN_OR_RETURN(const node_setup::RemoteHost head, OpenHeadFor(cluster, kLogFetchLimit));
  const std::filesystem::path target =
      cluster.config.Paths().FromHead() /
      absl::FormatTime("%Y-%m-%dT%H-%M-%SZ", WallNow(), absl::UTCTimeZone());
  RETURN_IF_ERROR(MakePrivateDirectory(target));
  const absl::StatusOr<ProcessResult> copied =
      head.Download({.source = folder + "/",
                     .target = target / "",
                     .options = {"--no-owner", "--no-group", "--no-links", "--prune-empty-dirs",
                                 "--include=*/", "--include=*.log", "--include=events*.jsonl",
                                 "--include=history*", "--exclude=*"}},
                    {});
  // An empty folder must not displace one that has logs.
  std::error_code is_not_empty;
  std::filesystem::remove(target, is_not_empty);
  DropOldLogFolders(target.parent_path());
  RETURN_IF_ERROR(copied.status());
  if (copied->ok()) return target;
  return absl::UnavailableError(
      absl::StrCat("rsync ", copied->Ending(), ": ", absl::StripAsciiWhitespace(copied->err)));
}

}  // namespace autoscaler::launcher
