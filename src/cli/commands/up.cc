#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "cli/cluster/cluster.h"
#include "cli/cluster/download.h"
#include "cli/cluster/last_good_config.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/launcher/ended_work.h"
#include "cli/launcher/machines.h"
#include "cli/launcher/site.h"
#include "cli/launcher/up_prices.h"
#include "cli/launcher/worker_setup.h"
#include "cli/ray_flags.h"
#include "config/local_files.h"
#include "gcs/address.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

struct UpPlan {
  // The head that stays.
  std::optional<Instance> head;
  std::optional<std::string> replaced_id;
  std::vector<std::string> steps;
  // The steps name busy nodes that the file leaves no place for.
  bool ends_work = false;
};

class UpCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return ray_flags_.After(arguments_.WithLimits(
        {{"-y,--yes", &yes_, "Do not ask"},
         {"--dry-run", &dry_run_, "Show what would be done, and change nothing"},
         {"--json", &json_, "Print the steps and the head as JSON"},
         {"--no-restart", &options_.no_restart, "Leave a running Ray and daemon as they are"},
         {"--restart-only", &options_.restart_only, "Restart, and skip the setup commands"},
         {"--use-login-shells,!--use-normal-shells", &options_.login_shells,
          "Run commands in interactive login shells (the default)"},
         {"--redirect-command-output", &options_.redirect_command_output,
          "Send the output of commands to the log only"},
         {"--disable-usage-stats", &options_.disable_usage_stats, "Turn off Ray's usage stats"}}));
  }

  absl::StatusOr<int> Run() override {
    if (options_.no_restart && options_.restart_only) {
      return absl::InvalidArgumentError("--no-restart and --restart-only exclude each other");
    }
    ASSIGN_OR_RETURN(arguments_.path, DownloadIfUrl(arguments_.path));
    ASSIGN_OR_RETURN(Cluster cluster, Cluster::Open(arguments_));
    for (const std::string& warning : cluster.config.warnings) Tell("warning: " + warning);
    RETURN_IF_ERROR(cluster.CheckChangeable());
    RETURN_IF_ERROR(config::CheckLocalFiles(cluster.config));
    prices_ = LookUpPrices(cluster);
    ASSIGN_OR_RETURN(const UpPlan preview, Preview(cluster));
    for (const std::string& warning : UnknownPriceWarnings(cluster, prices_))
      Tell("warning: " + warning);
    if (!dry_run_ || !json_) Show(cluster, preview);
    if (dry_run_) return Report(cluster, preview, preview.head);
    if (!preview.steps.empty()) RETURN_IF_ERROR(Confirm("Go ahead?", yes_));
    ASSIGN_OR_RETURN(const Instance head, Execute(cluster, preview));
    if (preview.ends_work) RETURN_IF_ERROR(OpenSite(cluster)->ConfirmEdit());
    return Report(cluster, preview, head);
  }

 private:
  HeadOptions OptionsFor(const Cluster& prepared) const {
    HeadOptions options = options_;
    options.looked_up_prices = PricesForHead(prepared, prices_);
    return options;
  }

  absl::StatusOr<UpPlan> Preview(Cluster& cluster) const {
    const config::ClusterConfig unprepared = cluster.config;
    ASSIGN_OR_RETURN(const auto creations, cluster.Prepare(/*dry_run=*/true));
    absl::StatusOr<UpPlan> planned = PlanMachine(cluster);
    // Where machines are listed, such as an Azure resource group, may be among the creations.
    if (!planned.ok() && !creations.empty() &&
        KindOf(planned.status()) == ErrorKind::kInvalidConfig) {
      Tell(absl::StrCat("warning: ", planned.status().message()));
      planned = UpPlan{.steps = {"launch a head, unless one is listed then"}};
    }
    ASSIGN_OR_RETURN(UpPlan plan, std::move(planned));
    if (!plan.head && !plan.replaced_id) RETURN_IF_ERROR(CheckNoHeadElsewhere(cluster));
    ASSIGN_OR_RETURN(
        const auto on_head,
        OpenSite(cluster)->PlanHead(plan.head ? &*plan.head : nullptr, OptionsFor(cluster)));
    plan.steps.insert(plan.steps.end(), on_head.begin(), on_head.end());
    if (plan.head) NameEndedWork(cluster, plan);
    auto place = plan.steps.begin();
    for (const std::string& creation : creations) {
      place = plan.steps.insert(place, "create " + creation) + 1;
    }
    cluster.config = unprepared;
    return plan;
  }

  // Without a daemon to ask, nothing is named or confirmed, so the edit must stand for its time.
  static void NameEndedWork(const Cluster& cluster, UpPlan& plan) {
    const absl::StatusOr<Value> status = OpenSite(cluster)->ReadStatus();
    if (!status.ok() || !(*status)["daemon"]["running"].AsBool()) return;
    const std::vector<std::string> steps =
        StepsThatEndWork(*status, AsDaemonSees(cluster.config).policy);
    plan.steps.insert(plan.steps.end(), steps.begin(), steps.end());
    plan.ends_work = !steps.empty();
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
      const std::optional<std::string> reason = ReasonToReplace(cluster, *head);
      if (!reason) return PlanToKeep(cluster, *head);
      plan.replaced_id = head->id;
      plan.steps.push_back(absl::StrCat("remove the head ", head->id,
                                        ", which ends all work on the cluster: ", *reason));
    }
    plan.steps.push_back("launch a head of type " + cluster.config.policy.head_node_type);
    return plan;
  }

  // After an edit of `provider` that the daemon refused, a new head would be one that it never
  // looks after and that `down` does not see.
  absl::Status CheckNoHeadElsewhere(const Cluster& cluster) const {
    if (std::ranges::count(ClustersRunFrom(arguments_), cluster.config.cluster_name) == 0) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Cluster running, Cluster::OpenAsRunning(arguments_));
    if (absl::IsNotFound(running.Head().status())) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "the cluster ", cluster.config.cluster_name,
        " is running under an earlier `provider` section; run `down` first, or undo the edit"));
  }

  void Show(const Cluster& cluster, const UpPlan& plan) const {
    std::string text = absl::StrCat("Cluster ", cluster.config.cluster_name, " (",
                                    cluster.config.provider_type, "): ");
    absl::StrAppend(&text, plan.steps.empty() ? "nothing to change.\n"
                           : dry_run_         ? "this would\n"
                                              : "this will\n");
    for (const std::string& step : plan.steps) absl::StrAppend(&text, "  - ", step, "\n");
    (dry_run_ ? std::cout : std::cerr) << text;
  }

  absl::StatusOr<Instance> Execute(Cluster& cluster, const UpPlan& preview) const {
    ASSIGN_OR_RETURN(const FileLock lock, cluster.Lock());
    RETURN_IF_ERROR(cluster.Prepare(/*dry_run=*/false).status());
    // Time has passed, and only now is all known that decides whether the head can stay.
    ASSIGN_OR_RETURN(const UpPlan plan, PlanMachine(cluster));
    if (plan.replaced_id) {
      if (plan.replaced_id != preview.replaced_id) {
        Show(cluster, plan);
        RETURN_IF_ERROR(Confirm("Go ahead?", yes_));
      }
      RETURN_IF_ERROR(RemoveHead(cluster, *plan.replaced_id));
    }
    if (plan.head) RETURN_IF_ERROR(AdoptHead(cluster, *plan.head));
    if (!plan.head) Tell("Launching the head");
    ASSIGN_OR_RETURN(const std::string id, plan.head ? plan.head->id : LaunchHead(cluster));
    absl::StatusOr<Instance> head = AwaitHead(cluster, id);
    if (absl::IsAborted(head.status())) return head;
    const absl::Status started =
        head.ok() ? OpenSite(cluster)->StartHead(*head, OptionsFor(cluster)) : head.status();
    if (started.ok()) return head;
    Tell(absl::StrCat("The head ", id, " stays up: run `up` again, or remove it with `down`."));
    return started;
  }

  static absl::Status RemoveHead(const Cluster& cluster, const std::string& id) {
    Tell("Removing the head " + id);
    if (const absl::Status stopped = OpenSite(cluster)->StopDaemon(); !stopped.ok()) {
      Tell(absl::StrCat("warning: ", stopped.message()));
    }
    return Sweep(cluster, [&](const Instance& instance) { return instance.id == id; }).status();
  }

  int Report(const Cluster& cluster, const UpPlan& plan,
             const std::optional<Instance>& head) const {
    const std::string gcs_address = head ? gcs::AddressOf(*head, cluster.config.resolved) : "";
    if (json_) {
      std::cout << ToPrettyJson(Value::Map{
                       {"cluster_name", cluster.config.cluster_name},
                       {"dry_run", dry_run_},
                       {"steps", Value::List(plan.steps.begin(), plan.steps.end())},
                       {"head", head ? cluster.Describe(*head) : Value()},
                       {"gcs_address", gcs_address.empty() ? Value() : Value(gcs_address)}})
                << '\n';
    } else if (!dry_run_) {
      std::cout << "Cluster " << cluster.config.cluster_name << " is up; its GCS is at "
                << gcs_address << ".\n";
    }
    return 0;
  }

  ClusterArguments arguments_;
  RayFlags ray_flags_;
  HeadOptions options_;
  TypeLookup prices_;
  bool yes_ = false;
  bool dry_run_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeUp() { return std::make_unique<UpCommand>(); }

}  // namespace autoscaler::cli
