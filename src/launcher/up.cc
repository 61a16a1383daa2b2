#include "launcher/up.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "config/local_files.h"
#include "config/node_configs.h"
#include "config/summary.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/download.h"
#include "launcher/ended_work.h"
#include "launcher/known_clusters.h"
#include "launcher/last_good_config.h"
#include "launcher/machines.h"
#include "launcher/note_use.h"
#include "launcher/site.h"
#include "launcher/spending.h"
#include "launcher/state_folder.h"
#include "launcher/sweep.h"
#include "launcher/type_facts.h"
#include "launcher/up_prices.h"
#include "model/status_macros.h"
#include "node_setup/recipe.h"
#include "support/terminal_text.h"

namespace autoscaler::launcher {
namespace {

struct UpPlan {
  // The head that stays.
  std::optional<Instance> head;
  std::optional<std::string> replaced_id;
  std::vector<std::string> steps;
  // The steps include draining busy nodes that the edited file no longer allows.
  bool ends_work = false;
  // Of the running daemon. The file may no longer have the key.
  bool has_autostop = false;
};

class ClusterStarter {
 public:
  explicit ClusterStarter(UpRequest request) : request_(std::move(request)) {}

  absl::StatusOr<UpOutcome> Run() {
    if (request_.head.no_restart && request_.head.restart_only) {
      return absl::InvalidArgumentError("--no-restart and --restart-only exclude each other");
    }
    EnterWorkingDir(request_.file);
    ASSIGN_OR_RETURN(request_.file.path, DownloadIfUrl(request_.file.path));
    ASSIGN_OR_RETURN(Cluster cluster, Cluster::Open(request_.file));
    for (const std::string& warning : cluster.config.warnings) PrintNote("warning: " + warning);
    RETURN_IF_ERROR(cluster.CheckChangeable());
    RETURN_IF_ERROR(config::CheckLocalFiles(cluster.config));
    RETURN_IF_ERROR(CheckNodeConfigs(cluster));
    if (request_.dry_run || cluster.config.provider().lists_offerings) {
      lookup_ = LookUpTypes(cluster.config, cluster.provider.get());
    }
    policy_ = catalog::PolicyInForce(cluster.config.policy, lookup_.facts);
    RETURN_IF_ERROR(CheckFamiliesHaveOfferings(policy_, lookup_));
    ASSIGN_OR_RETURN(const UpPlan preview, Preview(cluster));
    for (const auto& warnings :
         {LookupWarnings(policy_, lookup_), UnknownPriceWarnings(cluster, policy_, lookup_)}) {
      for (const std::string& warning : warnings) PrintNote("warning: " + warning);
    }
    if (request_.show_steps) Show(cluster, preview);
    if (request_.dry_run) {
      if (request_.show_steps && policy_ != cluster.config.policy) {
        std::cout << '\n' << config::Summarize(cluster.config, lookup_.facts);
      }
      return UpOutcome{std::move(cluster), preview.steps, preview.head, policy_};
    }
    if (!preview.steps.empty()) RETURN_IF_ERROR(Confirm("Go ahead?", request_.yes));
    ASSIGN_OR_RETURN(const Instance head, Execute(cluster, preview));
    if (preview.ends_work) RETURN_IF_ERROR(OpenSite(cluster)->ConfirmEdit());
    return UpOutcome{std::move(cluster), preview.steps, head, policy_};
  }

 private:
  // Reads the file again, for the lines of what is wrong.
  absl::Status CheckNodeConfigs(const Cluster& cluster) const {
    if (cluster.config.provider().check_node_config == nullptr) return absl::OkStatus();
    config::Reading reading = config::ReadClusterFile(request_.file.path, request_.file.overrides);
    config::CheckNodeConfigs(cluster.config, reading.problems);
    return reading.problems.ToStatus();
  }

  HeadOptions OptionsFor(const Cluster& prepared) const {
    HeadOptions options = request_.head;
    options.looked_up_prices = PricesForHead(prepared, lookup_);
    return options;
  }

  absl::StatusOr<UpPlan> Preview(Cluster& cluster) const {
    const config::ClusterConfig unprepared = cluster.config;
    ASSIGN_OR_RETURN(const auto creations, cluster.Prepare(/*dry_run=*/true));
    absl::StatusOr<UpPlan> planned = PlanMachine(cluster);
    // Listing can fail because its scope, such as an Azure resource group, is yet to be created.
    if (!planned.ok() && !creations.empty() &&
        KindOf(planned.status()) == ErrorKind::kInvalidConfig) {
      PrintNote(absl::StrCat("warning: ", planned.status().message()));
      planned = UpPlan{.steps = {"launch a head, unless one is listed then"}};
    }
    ASSIGN_OR_RETURN(UpPlan plan, std::move(planned));
    if (!plan.head) RETURN_IF_ERROR(CheckHeadArchitecture(cluster));
    if (!plan.head && !plan.replaced_id) RETURN_IF_ERROR(CheckNoHeadElsewhere(cluster));
    ASSIGN_OR_RETURN(
        const auto on_head,
        OpenSite(cluster)->PlanHead(plan.head ? &*plan.head : nullptr, OptionsFor(cluster)));
    plan.steps.insert(plan.steps.end(), on_head.begin(), on_head.end());
    if (plan.head) NameWorkerSteps(cluster, plan);
    auto place = plan.steps.begin();
    for (const std::string& creation : creations) {
      place = plan.steps.insert(place, "create " + creation) + 1;
    }
    cluster.config = unprepared;
    return plan;
  }

  // Adds a step for each busy node that the file would drain, and one for the outdated workers.
  // Without a running daemon no drain is named or confirmed, so the edit hold applies.
  void NameWorkerSteps(const Cluster& cluster, UpPlan& plan) const {
    const absl::StatusOr<status::Status> status = OpenSite(cluster)->ReadStatus();
    if (!status.ok()) return;
    plan.has_autostop = status->autostop.has_value();
    if (status->daemon.running) {
      const std::vector<std::string> steps = StepsThatEndWork(*status, cluster.config.policy);
      plan.steps.insert(plan.steps.end(), steps.begin(), steps.end());
      plan.ends_work = !steps.empty();
    }
    if (std::string step = StepThatRollsOut(*status, cluster.config.policy, policy_);
        !step.empty()) {
      plan.steps.push_back(std::move(step));
    }
  }

  static UpPlan PlanToKeep(const Cluster& cluster, const Instance& head) {
    if (!MayDifferFromFile(cluster, head)) return {.head = head};
    return {.head = head,
            .steps = {absl::StrCat("keep the head ", head.id,
                                   " as Ray launched it; if you have edited its node_config or "
                                   "auth since, run `down` first")}};
  }

  static absl::StatusOr<UpPlan> PlanMachine(const Cluster& cluster) {
    const absl::StatusOr<Instance> head = cluster.Head();
    if (!head.ok() && !absl::IsNotFound(head.status())) return head.status();
    UpPlan plan;
    if (head.ok()) {
      ASSIGN_OR_RETURN(const std::optional<std::string> reason, ReasonToReplace(cluster, *head));
      if (!reason) return PlanToKeep(cluster, *head);
      plan.replaced_id = head->id;
      plan.steps.push_back(absl::StrCat("remove the head ", head->id,
                                        ", which ends all work on the cluster: ", *reason));
    }
    plan.steps.push_back("launch a head of type " + Escaped(cluster.config.policy.head_node_type));
    return plan;
  }

  // If the daemon refused an edit of `provider`, a head launched under the new section would be
  // invisible to both the daemon and `down`.
  absl::Status CheckNoHeadElsewhere(const Cluster& cluster) const {
    if (std::ranges::count(ClustersRunFrom(request_.file), cluster.config.cluster_name) == 0) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Cluster running, Cluster::OpenAsRunning(request_.file));
    if (absl::IsNotFound(running.Head().status())) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "the cluster ", cluster.config.cluster_name,
        " is running under an earlier `provider` section; run `down` first, or undo the edit"));
  }

  void Show(const Cluster& cluster, const UpPlan& plan) const {
    std::string text = absl::StrCat("Cluster ", cluster.config.cluster_name, " (",
                                    cluster.config.provider_type, "): ");
    absl::StrAppend(&text, plan.steps.empty() ? "nothing to change.\n"
                           : request_.dry_run ? "this would\n"
                                              : "this will\n");
    for (const std::string& step : plan.steps) absl::StrAppend(&text, "  - ", step, "\n");
    (request_.dry_run ? std::cout : std::cerr) << text;
  }

  absl::StatusOr<Instance> Execute(Cluster& cluster, const UpPlan& preview) const {
    ASSIGN_OR_RETURN(const ProcessLock lock, cluster.Lock());
    RETURN_IF_ERROR(lock.file_status());
    RETURN_IF_ERROR(ClaimStateFolder(cluster.arguments, cluster.config));
    RETURN_IF_ERROR(cluster.Prepare(/*dry_run=*/false).status());
    // Plan again: time has passed, and whether the head can stay depends on the real Prepare.
    ASSIGN_OR_RETURN(const UpPlan plan, PlanMachine(cluster));
    if (plan.replaced_id) {
      if (plan.replaced_id != preview.replaced_id) {
        Show(cluster, plan);
        RETURN_IF_ERROR(Confirm("Go ahead?", request_.yes));
      }
      RETURN_IF_ERROR(RemoveHead(cluster, *plan.replaced_id));
    }
    if (plan.head && preview.has_autostop) NoteUse(cluster);
    if (plan.head) RETURN_IF_ERROR(AdoptHead(cluster, *plan.head));
    // The ledger is in the head's container, which these steps may replace.
    if (plan.head && !preview.steps.empty() &&
        node_setup::HeadRecipe(cluster.config.resolved).container) {
      Spending(cluster.arguments, cluster.config).AddHeadsLedger(cluster);
    }
    if (!plan.head) RETURN_IF_ERROR(OpenSite(cluster)->BeforeHeadLaunch());
    if (!plan.head) PrintNote("Launching the head");
    if (!plan.head) NoteNewHead(cluster.config.Paths());
    ASSIGN_OR_RETURN(const std::string id, plan.head ? plan.head->id : LaunchHead(cluster));
    absl::StatusOr<Instance> head = AwaitHead(cluster, id);
    if (absl::IsAborted(head.status())) return head;
    const absl::Status started =
        head.ok() ? OpenSite(cluster)->StartHead(*head, OptionsFor(cluster)) : head.status();
    if (started.ok()) return head;
    PrintNote(
        absl::StrCat("The head ", id, " stays up: run `up` again, or remove it with `down`."));
    return started;
  }

  static absl::Status RemoveHead(const Cluster& cluster, const std::string& id) {
    PrintNote("Removing the head " + id);
    if (const absl::Status stopped = OpenSite(cluster)->StopDaemon(); !stopped.ok()) {
      PrintNote(absl::StrCat("warning: ", stopped.message()));
    } else {
      Spending(cluster.arguments, cluster.config).BringHome(cluster);
    }
    return Sweep(cluster, [&](const Instance& instance) { return instance.id == id; }).status;
  }

  UpRequest request_;
  daemon::TypeDescriptions lookup_;
  // The file as it was read, with `lookup_`.
  Policy policy_;
};

}  // namespace

absl::StatusOr<UpOutcome> Up(UpRequest request) { return ClusterStarter(std::move(request)).Run(); }

}  // namespace autoscaler::launcher
