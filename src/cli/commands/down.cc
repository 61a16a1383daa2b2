#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/cluster/cluster.h"
#include "cli/cluster/last_good_config.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/launcher/machines.h"
#include "cli/launcher/site.h"
#include "cli/ray_flags.h"
#include "model/launched_as.h"
#include "model/status_macros.h"
#include "providers/local/local.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

// The workers that make up the minimums, those that are running first.
std::set<std::string> MinimumWorkers(std::vector<Instance> listing, const Policy& policy) {
  std::erase_if(listing, [](const Instance& instance) { return !instance.IsWorker(); });
  std::ranges::stable_sort(listing, std::greater(), &Instance::running);
  std::set<std::string> kept;
  std::map<const NodeType*, int64_t> kept_of_type;
  for (const Instance& worker : listing) {
    const NodeType* type = policy.FindType(worker.NodeTypeName());
    if (type == nullptr) type = FindTypeLike(policy, LaunchedAsInTags(worker));
    if (type != nullptr && kept_of_type[type]++ < type->min_workers) kept.insert(worker.id);
  }
  for (const Instance& worker : listing) {
    if (std::ssize(kept) < policy.min_workers) kept.insert(worker.id);
  }
  return kept;
}

// There must be at least one.
std::string CountMachines(const std::vector<Instance>& instances) {
  const auto workers = std::ranges::count_if(instances, &Instance::IsWorker);
  if (workers == 0) return "the head";
  return absl::StrCat(workers < std::ssize(instances) ? "the head and " : "", workers,
                      workers == 1 ? " worker" : " workers");
}

class DownCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return ray_flags_.After(arguments_.With({
        {"-y,--yes", &yes_, "Do not ask"},
        {"--workers-only", &workers_only_, "Keep the head and the daemon"},
        {"--keep-min-workers", &keep_min_workers_, "Keep as many workers as min_workers asks for"},
        {"--json", &json_, "Print what was removed and kept as JSON"},
    }));
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(Cluster cluster, Cluster::OpenAsRunning(arguments_));
    RETURN_IF_ERROR(cluster.CheckChangeable());
    if (cluster.config.provider_type == "external") RETURN_IF_ERROR(PrepareUsersClass(cluster));
    ASSIGN_OR_RETURN(std::vector<Instance> doomed, cluster.List());
    if (doomed.empty()) RETURN_IF_ERROR(CheckNotRenamed(cluster));
    if (keep_min_workers_) kept_ = MinimumWorkers(doomed, cluster.config.policy);
    std::erase_if(doomed, [&](const Instance& instance) { return !IsDoomed(instance); });
    RETURN_IF_ERROR(Ask(cluster, doomed));
    RETURN_IF_ERROR(Remove(cluster, doomed));
    return 0;
  }

 private:
  bool TakesEverything() const { return !workers_only_ && kept_.empty(); }

  bool VisitsHosts(const Cluster& cluster) const {
    return TakesEverything() && local::ListsHosts(cluster.config.resolved);
  }

  // Ray's `down` bootstraps the config, and a user's class may need that to find its nodes. As that
  // may create things, it is done only with consent, which then covers the rest.
  absl::Status PrepareUsersClass(Cluster& cluster) {
    if (!yes_) {
      ASSIGN_OR_RETURN(
          const Preparation preview,
          cluster.provider->Prepare(cluster.config.resolved, /*dry_run=*/true, CallDeadline()));
      if (preview.creations.empty() && cluster.List().ok()) return absl::OkStatus();
      Tell(absl::StrCat("Cluster ", cluster.config.cluster_name,
                        ": this will call its class's bootstrap_config, which may create things, "
                        "and then remove the ",
                        workers_only_ ? "workers" : "machines", " that the class lists."));
      RETURN_IF_ERROR(Confirm("Go ahead?", yes_));
      yes_ = true;
    }
    return cluster.Prepare(/*dry_run=*/false).status();
  }

  absl::Status Ask(const Cluster& cluster, const std::vector<Instance>& doomed) const {
    if (doomed.empty() && !VisitsHosts(cluster)) return absl::OkStatus();
    std::string action;
    if (VisitsHosts(cluster)) {
      action = "stop its Ray on every host that the file lists";
    } else if (cluster.config.provider_type == "local") {
      action = "stop its Ray on " + CountMachines(doomed);
    } else if (cluster.provider->Describe().stops_instances) {
      action = absl::StrCat("stop ", CountMachines(doomed), ". Stopped machines keep their disks");
    } else {
      action = "terminate " + CountMachines(doomed);
    }
    Tell(absl::StrCat("Cluster ", cluster.config.cluster_name, ": this will ", action, "."));
    return Confirm("Go ahead?", yes_);
  }

  absl::Status Remove(const Cluster& cluster, const std::vector<Instance>& doomed) {
    ASSIGN_OR_RETURN(const FileLock lock, cluster.Lock());
    const ProviderInfo info = cluster.provider->Describe();
    const std::unique_ptr<Site> site = OpenSite(cluster);
    absl::Status trouble = workers_only_ ? absl::OkStatus() : StopDaemon(*site);
    // The last launch, of the daemon or of `up`, may take this long to be listed.
    const bool may_have_launched =
        !workers_only_ &&
        (AbandonHeadLaunch(cluster) || std::ranges::any_of(doomed, &Instance::IsHead));
    const absl::Time settled =
        absl::Now() + (may_have_launched ? info.listing_lag : absl::Seconds(0));
    trouble.Update(site->StopRayBeforeRemoval(doomed, TakesEverything()));
    // A sweep would only wait for the hosts that have just failed.
    if (VisitsHosts(cluster)) RETURN_IF_ERROR(trouble);
    const auto select = [&](const Instance& instance) {
      // A daemon that stays may launch new workers, and chasing those would never end.
      return workers_only_ ? std::ranges::count(doomed, instance.id, &Instance::id) > 0
                           : IsDoomed(instance);
    };
    ASSIGN_OR_RETURN(const std::vector<Instance> removed, Sweep(cluster, select, settled));
    if (daemon_outlived_stop_ && !removed.empty()) {
      RETURN_IF_ERROR(Sweep(cluster, select, absl::Now() + info.listing_lag).status());
    }
    // Listed hosts are no longer in use once they have been visited.
    Report(cluster, VisitsHosts(cluster) ? doomed : removed, info.stops_instances);
    return trouble;
  }

  bool IsDoomed(const Instance& instance) const {
    return instance.IsHead() ? !workers_only_ : instance.IsWorker() && !kept_.contains(instance.id);
  }

  absl::Status CheckNotRenamed(const Cluster& cluster) const {
    for (const std::string& name : ClustersRunFrom(arguments_)) {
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
    // It ends with its head, and may launch until then.
    daemon_outlived_stop_ = true;
    Tell(absl::StrCat("warning: cannot stop the daemon first: ", stopped.message()));
    return absl::OkStatus();
  }

  void Report(const Cluster& cluster, const std::vector<Instance>& removed, bool stopped) const {
    if (json_) {
      Value::List machines;
      for (const Instance& instance : removed) machines.push_back(cluster.Describe(instance));
      std::cout << ToPrettyJson(Value::Map{{"cluster_name", cluster.config.cluster_name},
                                           {"action", stopped ? "stopped" : "terminated"},
                                           {"removed", machines},
                                           {"kept", Value::List(kept_.begin(), kept_.end())}})
                << '\n';
      return;
    }
    if (removed.empty()) {
      std::cout << "Cluster " << cluster.config.cluster_name << " has nothing to remove.\n";
    } else if (cluster.config.provider_type == "local") {
      std::cout << "Released " << CountMachines(removed) << "; the hosts stay on.\n";
    } else {
      std::cout << (stopped ? "Stopped " : "Terminated ") << CountMachines(removed) << ".\n";
    }
    if (!kept_.empty()) std::cout << "Workers still running: " << kept_.size() << ".\n";
  }

  ClusterArguments arguments_;
  RayFlags ray_flags_;
  bool yes_ = false;
  bool workers_only_ = false;
  bool keep_min_workers_ = false;
  bool json_ = false;
  bool daemon_outlived_stop_ = false;
  std::set<std::string> kept_;
};

}  // namespace

std::unique_ptr<Command> MakeDown() { return std::make_unique<DownCommand>(); }

}  // namespace autoscaler::cli
