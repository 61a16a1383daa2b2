#include "launcher/down.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "catalog/renames.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/last_good_config.h"
#include "launcher/machines.h"
#include "launcher/site.h"
#include "launcher/spending.h"
#include "launcher/state_folder.h"
#include "launcher/sweep.h"
#include "model/family.h"
#include "model/launched_as.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::launcher {
namespace {

bool IsStoppedByCloud(const Instance& instance) {
  return instance.interruption && !instance.running;
}

// The ids of the workers to keep for min_workers. Running workers are preferred.
std::set<std::string> MinimumWorkers(std::vector<Instance> listing, const Policy& policy) {
  std::erase_if(listing, [](const Instance& instance) {
    return !instance.IsWorker() || IsStoppedByCloud(instance);
  });
  std::ranges::stable_sort(listing, std::greater(), &Instance::running);
  std::set<std::string> kept;
  std::map<const NodeType*, int64_t> kept_of_type;
  for (const Instance& worker : listing) {
    const NodeType* type = policy.FindType(worker.NodeTypeName());
    if (type == nullptr) type = catalog::FindTypeLike(policy, LaunchedAsInTags(worker));
    if (type != nullptr && kept_of_type[type]++ < type->min_workers) kept.insert(worker.id);
  }
  return kept;
}

// Asks the provider what is billed. Where it cannot say, names what the sweep has shown.
void AddBilled(const Cluster& cluster, const Swept& swept, DownOutcome& outcome) {
  if (cluster.config.provider().owns_hosts) return;
  if (cluster.Account() != nullptr) {
    config::Bill bill = cluster.Account()->ListBilled(CallDeadline());
    outcome.billed = std::move(bill.things);
    outcome.billed_is_complete = bill.gap.ok();
    if (!bill.gap.ok()) {
      PrintNote(absl::StrCat("warning: more may be billed than is named: ", bill.gap.message()));
    }
  } else if (cluster.provider->Describe().stops_instances) {
    for (const Instance& instance : swept.removed) {
      outcome.billed.push_back({"machine", instance.id, "if it was stopped, it keeps its disks"});
    }
  }
  for (const Instance& instance : swept.left) {
    if (std::ranges::count(outcome.billed, instance.id, &config::BilledThing::id) > 0) continue;
    outcome.billed.push_back({"machine", instance.id, "it was not seen to go"});
  }
}

class ClusterRemover {
 public:
  ClusterRemover(DownRequest request, DownReport report)
      : request_(std::move(request)), report_(std::move(report)) {}

  absl::Status Run() {
    ASSIGN_OR_RETURN(Cluster cluster, Cluster::OpenAsRunning(request_.file));
    RETURN_IF_ERROR(cluster.CheckChangeable());
    if (cluster.config.provider().lists_only_once_prepared)
      RETURN_IF_ERROR(BootstrapExternalProvider(cluster));
    ASSIGN_OR_RETURN(std::vector<Instance> doomed, cluster.ListWithInterrupted());
    if (doomed.empty()) RETURN_IF_ERROR(CheckNotRenamed(cluster));
    if (request_.keep_min_workers) kept_ = MinimumWorkers(doomed, cluster.config.policy);
    listed_ = doomed;
    std::erase_if(doomed, [&](const Instance& instance) { return !IsDoomed(instance); });
    RETURN_IF_ERROR(Ask(cluster, doomed));
    return Remove(cluster, doomed);
  }

 private:
  bool TakesEverything() const { return !request_.workers_only && kept_.empty(); }

  bool VisitsHosts(const Cluster& cluster) const {
    return TakesEverything() && cluster.ListedHosts() != nullptr;
  }

  // Ray's `down` calls bootstrap_config, which a user's NodeProvider class may need to find its
  // nodes. That may create cloud resources, so ask first. The answer also covers the removal.
  absl::Status BootstrapExternalProvider(Cluster& cluster) {
    if (!request_.yes) {
      ASSIGN_OR_RETURN(
          const Preparation preview,
          cluster.provider->Prepare(cluster.config.resolved, /*dry_run=*/true, CallDeadline()));
      if (preview.creations.empty() && cluster.List().ok()) return absl::OkStatus();
      PrintNote(
          absl::StrCat("Cluster ", cluster.config.cluster_name,
                       ": this will call its class's bootstrap_config, which may create things, "
                       "and then remove the ",
                       request_.workers_only ? "workers" : "machines", " that the class lists."));
      RETURN_IF_ERROR(Confirm("Go ahead?", request_.yes));
      request_.yes = true;
    }
    return cluster.Prepare(/*dry_run=*/false).status();
  }

  absl::Status Ask(const Cluster& cluster, const std::vector<Instance>& doomed) const {
    if (doomed.empty() && !VisitsHosts(cluster)) return absl::OkStatus();
    std::string action;
    if (VisitsHosts(cluster)) {
      action = "stop its Ray on every host that the file lists";
    } else if (cluster.config.provider().owns_hosts) {
      action = "stop its Ray on " + CountMachines(doomed);
    } else if (cluster.provider->Describe().stops_instances) {
      action = absl::StrCat("stop ", CountMachines(doomed), ". Stopped machines keep their disks");
      const auto chosen = std::ranges::count_if(
          doomed, [](const Instance& one) { return IsFamilyOfferingId(one.Tag(tag::kOffering)); });
      if (chosen > 0) absl::StrAppend(&action, ", but the ", chosen, " of families are terminated");
    } else {
      action = "terminate " + CountMachines(doomed);
    }
    if (const auto interrupted = std::ranges::count_if(doomed, IsStoppedByCloud); interrupted > 0) {
      absl::StrAppend(&action, ". The ", interrupted,
                      " that the cloud has stopped, and would start again, will be terminated");
    }
    PrintNote(absl::StrCat("Cluster ", cluster.config.cluster_name, ": this will ", action, "."));
    return Confirm("Go ahead?", request_.yes);
  }

  absl::Status Remove(const Cluster& cluster, const std::vector<Instance>& doomed) {
    ASSIGN_OR_RETURN(const ProcessLock lock, cluster.Lock());
    const ProviderInfo info = cluster.provider->Describe();
    const std::unique_ptr<Site> site = OpenSite(cluster);
    absl::Status trouble = request_.workers_only ? absl::OkStatus() : StopDaemon(*site);
    // The last launch, of the daemon or of `up`, may take this long to be listed.
    const bool may_have_launched =
        !request_.workers_only &&
        (AbandonHeadLaunch(cluster) || std::ranges::any_of(doomed, &Instance::IsHead));
    const absl::Time settled =
        SteadyNow() + (may_have_launched ? info.listing_lag : absl::Seconds(0));
    std::optional<Spending> spending;
    if (!request_.workers_only) {
      spending.emplace(cluster.arguments, cluster.config);
      if (!head_is_out_of_reach_) spending->BringHome(cluster);
    }
    trouble.Update(site->StopRayBeforeRemoval(doomed, TakesEverything()));
    const absl::Time removed_at = SteadyNow();
    // A sweep would only wait for the hosts that have just failed.
    if (VisitsHosts(cluster)) RETURN_IF_ERROR(trouble);
    const auto select = [&](const Instance& instance) {
      // A daemon that stays may launch new workers, and chasing those would never end.
      return request_.workers_only ? std::ranges::count(doomed, instance.id, &Instance::id) > 0
                                   : IsDoomed(instance);
    };
    Swept swept = Sweep(cluster, select, settled);
    if (daemon_outlived_stop_ && !swept.removed.empty()) {
      const std::vector<Instance> first = std::move(swept.removed);
      swept = Sweep(cluster, select, SteadyNow() + info.listing_lag);
      swept.removed.insert(swept.removed.begin(), first.begin(), first.end());
    }
    if (cluster.config.provider().owns_hosts) RETURN_IF_ERROR(swept.status);
    // Fixed hosts left the listing when their Ray was stopped, so the sweep did not see them.
    DownOutcome outcome = {.removed = VisitsHosts(cluster) ? doomed : swept.removed,
                           .kept = kept_,
                           .has_failed = !swept.status.ok()};
    if (spending) outcome.cost = SettleCost(swept, removed_at, *spending);
    AddBilled(cluster, swept, outcome);
    report_(cluster, outcome);
    if (TakesEverything() && swept.status.ok() && trouble.ok()) ReleaseStateFolder(cluster.config);
    return swept.status.ok() ? trouble : swept.status;
  }

  std::optional<status::CostReport> SettleCost(const Swept& swept, absl::Time removed_at,
                                               Spending& spending) const {
    std::vector<Instance> left = swept.left;
    std::ranges::copy_if(listed_, std::back_inserter(left),
                         [&](const Instance& instance) { return kept_.contains(instance.id); });
    std::vector<Instance> were = listed_;
    were.insert(were.end(), swept.removed.begin(), swept.removed.end());
    were.insert(were.end(), left.begin(), left.end());
    const bool was_open = spending.Settle(were, left, removed_at);
    const std::optional<status::CostReport> report = was_open ? spending.Report() : std::nullopt;
    for (const std::string& warning : report ? report->warnings : spending.warnings()) {
      PrintNote("warning: " + warning);
    }
    return report;
  }

  bool IsDoomed(const Instance& instance) const {
    return instance.IsHead() ? !request_.workers_only
                             : instance.IsWorker() && !kept_.contains(instance.id);
  }

  absl::Status CheckNotRenamed(const Cluster& cluster) const {
    for (const std::string& name : ClustersRunFrom(request_.file)) {
      if (name == cluster.config.cluster_name) continue;
      return absl::FailedPreconditionError(
          absl::StrCat("cluster ", cluster.config.cluster_name, " has no machines, but cluster ",
                       name, " was started from this file; remove that with -n ", name));
    }
    return absl::OkStatus();
  }

  absl::Status StopDaemon(Site& site) {
    absl::Status stopped = site.StopDaemon();
    if (stopped.ok() || site.IsHere()) return stopped;
    // The daemon will die with the head, but may launch nodes until then.
    daemon_outlived_stop_ = true;
    head_is_out_of_reach_ = node_setup::IsFailedLogin(stopped) || absl::IsDeadlineExceeded(stopped);
    PrintNote(absl::StrCat("warning: cannot stop the daemon first: ", stopped.message()));
    return absl::OkStatus();
  }

  DownRequest request_;
  const DownReport report_;
  bool daemon_outlived_stop_ = false;
  bool head_is_out_of_reach_ = false;
  // All machines, before anything was stopped.
  std::vector<Instance> listed_;
  std::set<std::string> kept_;
};

}  // namespace

std::string CountMachines(const std::vector<Instance>& instances) {
  const auto workers = std::ranges::count_if(instances, &Instance::IsWorker);
  if (workers == 0) return "the head";
  return absl::StrCat(workers < std::ssize(instances) ? "the head and " : "", workers,
                      workers == 1 ? " worker" : " workers");
}

absl::Status Down(DownRequest request, DownReport report) {
  return ClusterRemover(std::move(request), std::move(report)).Run();
}

}  // namespace autoscaler::launcher
