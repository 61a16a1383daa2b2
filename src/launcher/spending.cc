#include "launcher/spending.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/head_records.h"
#include "launcher/site.h"
#include "launcher/state_folder.h"
#include "ledger/ledger_file.h"
#include "ledger/report.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/json.h"
#include "support/launch_hash.h"

namespace autoscaler::launcher {
namespace {

// A digest, since a place may hold a password.
std::string OwnerDigest(const config::ClusterConfig& config, const Value& what) {
  return TagDigest(Sha256(ToPythonJson(Value::List{config.provider().type, what})));
}

std::set<ledger::MachineKey> MachineKeysOf(const std::vector<Instance>& instances) {
  std::set<ledger::MachineKey> keys;
  for (const Instance& one : instances) keys.emplace(one.id, one.Tag(tag::kLaunchRequest));
  return keys;
}

}  // namespace

Spending::Spending(const ClusterFile& file, const config::ClusterConfig& config)
    : paths_(config.Paths()),
      place_(OwnerDigest(config, PlaceOf(config.resolved))),
      file_(OwnerDigest(config, file.CanonicalPath())) {
  const auto add = [&](std::vector<ledger::Run> runs, bool is_own_folder) {
    for (ledger::Run& run : runs) {
      const bool is_ours =
          run.place.empty() ? is_own_folder : run.place == place_ || run.file == file_;
      if (is_ours) ledger::Merge(std::move(run), runs_);
    }
  };
  DaemonLedger own = ReadLedger(paths_);
  is_live_ = own.is_live;
  if (!own.error.empty()) warnings_.push_back("The ledger cannot be read: " + own.error);
  add(std::move(own.runs), /*is_own_folder=*/true);
  // `down` frees a folder, so the cluster may have had another one before.
  for (const std::string& folder : FoldersOfName(config.cluster_name)) {
    const ClusterPaths paths(folder);
    if (paths.dir() == paths_.dir()) continue;
    add(ledger::LoadRuns(paths.Ledger()).value_or(std::vector<ledger::Run>()), false);
  }
}

void Spending::Claim(ledger::Run& run) const {
  run.place = place_;
  run.file = file_;
}

void Spending::Save(const ledger::Run& run) {
  const absl::Status saved = ledger::SaveRun(paths_.Ledger(), run);
  if (saved.ok()) return;
  const std::string warning = absl::StrCat("The ledger cannot be kept here: ", saved.message());
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
}

std::string Spending::AddHeadsLedger(const Cluster& cluster) {
  if (!IsBehindSsh(cluster)) return "";
  const absl::Status head = cluster.Head().status();
  const bool is_down = absl::IsNotFound(head);
  const bool may_ask = head.ok() || (is_down && cluster.ListedHosts() != nullptr);
  absl::StatusOr<DaemonLedger> fetched = may_ask ? FetchLedger(cluster) : head;
  const std::string error(fetched.ok() ? fetched->error : fetched.status().message());
  if (!is_down && !error.empty()) warnings_.push_back("The head's ledger cannot be read: " + error);
  bool has_news = false;
  if (fetched.ok()) {
    is_live_ = fetched->is_live;
    for (ledger::Run& run : fetched->runs) {
      Claim(run);
      // A daemon that was killed went on from its file, which may have been behind our copy.
      if (is_live_ && !run.ended_at) {
        std::erase_if(runs_, [&](const ledger::Run& copy) { return copy.id == run.id; });
      }
      if (!ledger::Merge(run, runs_)) continue;
      Save(run);
      has_news = true;
    }
  } else if (is_down && !runs_.empty() && !runs_.back().ended_at && !runs_.back().place.empty()) {
    warnings_.push_back(absl::FormatTime(
        "The head is gone. The copy of its ledger has no machine that was launched after "
        "%Y-%m-%d %H:%M UTC.",
        ToWall(runs_.back().billed_to), absl::UTCTimeZone()));
  }
  return fetched.ok() && (has_news || !is_down) ? fetched->folder : "";
}

void Spending::BringHome(const Cluster& cluster) {
  const std::string folder = AddHeadsLedger(cluster);
  if (folder.empty()) return;
  const absl::StatusOr<std::filesystem::path> logs = FetchLogs(cluster, folder);
  PrintNote(logs.ok()
                ? "The head's logs are now in " + logs->string()
                : absl::StrCat("warning: cannot copy the head's logs: ", logs.status().message()));
}

void Spending::WarnOfUnrecorded(const std::vector<Instance>& instances) {
  std::set<ledger::MachineKey> unrecorded = MachineKeysOf(instances);
  for (const ledger::Run& run : runs_) {
    for (const auto* machines : {&run.running, &run.ended}) {
      for (const ledger::Machine& machine : *machines) unrecorded.erase(machine.Key());
    }
  }
  if (unrecorded.empty()) return;
  warnings_.push_back(absl::StrCat("The true cost is higher: the ledger has no record of ",
                                   unrecorded.size(),
                                   unrecorded.size() == 1 ? " machine." : " machines."));
}

void Spending::BillUpToNow(const absl::StatusOr<Cluster>& cluster) {
  ledger::EndSuperseded(runs_);
  if (is_live_ || runs_.empty() || runs_.back().running.empty()) return;
  const absl::StatusOr<std::vector<Instance>> listing =
      cluster.ok() ? cluster->List() : cluster.status();
  if (listing.ok()) {
    WarnOfUnrecorded(*listing);
    ledger::BillUnwatched(SteadyNow(), MachineKeysOf(*listing), runs_.back());
  } else {
    warnings_.push_back(absl::StrCat("Machines may have run for longer than the ledger says: ",
                                     listing.status().message()));
  }
}

bool Spending::Settle(const std::vector<Instance>& were, const std::vector<Instance>& left,
                      absl::Time removed_at) {
  std::vector<ledger::Run*> open;
  for (ledger::Run& run : runs_) {
    if (!run.ended_at || run.place.empty()) open.push_back(&run);
  }
  ledger::EndSuperseded(runs_);
  if (!open.empty()) WarnOfUnrecorded(were);
  for (ledger::Run* run : open) {
    if (!run->ended_at) {
      ledger::BillUnwatched(removed_at, MachineKeysOf(were), *run);
      ledger::EndMachines(MachineKeysOf(left), *run);
      if (left.empty()) run->ended_at = run->billed_to;
    }
    if (run->ended_at) Claim(*run);
    ledger::Trim(*run);
    Save(*run);
  }
  return !open.empty();
}

std::optional<status::CostReport> Spending::Report() const {
  if (runs_.empty()) return std::nullopt;
  status::CostReport report = ledger::ReportOn(runs_);
  report.warnings.insert(report.warnings.begin(), warnings_.begin(), warnings_.end());
  return report;
}

absl::StatusOr<status::CostReport> ReadCost(const ClusterFile& file,
                                            const config::ClusterConfig& config) {
  Spending spending(file, config);
  // What is on record here can be shown without the provider.
  const absl::StatusOr<Cluster> cluster = Cluster::OpenAsRunning(file);
  if (cluster.ok()) spending.AddHeadsLedger(*cluster);
  spending.BillUpToNow(cluster);
  if (std::optional<status::CostReport> report = spending.Report()) return *std::move(report);
  RETURN_IF_ERROR(CheckDaemonIsInReach(config, "cost"));
  RETURN_IF_ERROR(cluster.status());
  return absl::NotFoundError(absl::StrCat(
      "no spend of the cluster ", config.cluster_name, " is on record. ",
      spending.warnings().empty() ? "Its daemon keeps the ledger; `autoscaler up` starts one"
                                  : absl::StrJoin(spending.warnings(), ". ")));
}

}  // namespace autoscaler::launcher
