#include "providers/slurm/slurm_provider.h"

#include <algorithm>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "config/steps/node_types.h"
#include "model/error_kinds.h"
#include "model/status_macros.h"
#include "providers/slurm/commands.h"
#include "providers/slurm/job_cache.h"
#include "providers/slurm/job_options.h"
#include "providers/slurm/login_head.h"
#include "providers/slurm/node_script.h"
#include "providers/slurm/survey.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::slurm {
namespace {

// Ray's own place for the token, so that the user's programs find it too. Empty if it is not
// needed.
std::filesystem::path MissingTokenFile() {
  const std::filesystem::path file = ExpandHome("~/.ray/auth_token");
  std::error_code ignored;
  const bool is_settled = absl::EqualsIgnoreCase(EnvVariable("RAY_AUTH_MODE"), "disabled") ||
                          !EnvVariable("RAY_AUTH_TOKEN").empty() ||
                          !EnvVariable("RAY_AUTH_TOKEN_PATH").empty() || exists(file, ignored);
  return is_settled ? "" : file;
}

class SlurmProvider : public Provider, public config::NodeShell {
 public:
  explicit SlurmProvider(ProviderContext context)
      : context_(std::move(context)),
        folder_(context_.state_dir / "jobs"),
        jobs_(
            absl::Seconds(section()["poll_interval_s"].AsDouble(30)),
            [this](absl::Time deadline) { return AskForJobs(deadline); }, SteadyNow) {}

  ProviderInfo Describe() const override {
    // Most listings read only the notes; see JobCache.
    ProviderInfo info = {.name = "slurm", .listing_lag = kShortestPollPause};
    if (section().Has("queue_patience_s")) {
      info.queue_patience = absl::Seconds(section()["queue_patience_s"].AsDouble());
    }
    return info;
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(const std::vector<Job> jobs, jobs_.Get(deadline));
    return SurveyNodes(jobs, folder_);
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    const std::unique_lock lock(launching_, TimeLeft(deadline));
    if (!lock) return ProviderError(ErrorKind::kTransient, "another sbatch has not returned");
    jobs_.NoteChange();
    const JobCache::Jobs jobs = jobs_.Get(deadline);
    RETURN_IF_ERROR(AsDefiniteFailure(jobs.status()));
    const absl::StatusOr<std::vector<Instance>> nodes = SurveyNodes(*jobs, folder_);
    RETURN_IF_ERROR(AsDefiniteFailure(nodes.status()));
    LaunchResult earlier;
    for (const Instance& node : *nodes) {
      if (node.Tag(tag::kLaunchRequest) == request.request_id) earlier.instances.push_back(node);
    }
    if (!earlier.instances.empty()) return earlier;

    RETURN_IF_ERROR(AsDefiniteFailure(MakePrivateDirectory(folder_.dir())));
    std::set<std::string> known;
    for (const Job& job : *jobs) known.insert(job.id);
    for (const Instance& node : *nodes) known.insert(node.id);
    folder_.Tidy(known);
    const auto head = std::ranges::find_if(
        *nodes, [](const Instance& node) { return node.IsHead() && node.failure.ok(); });
    if (Instance{.tags = request.tags}.IsHead()) {
      if (head != nodes->end())
        return ProviderError(ErrorKind::kQuota, "the cluster already has a head");
      return LaunchHead(request, *nodes, deadline);
    }
    if (head == nodes->end())
      return ProviderError(ErrorKind::kTransient, "the cluster has no head to join");
    return Submit(request, &*head, deadline);
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    if (instance_ids.empty()) return absl::OkStatus();
    // Only ids that are listed as this cluster's ever reach scancel.
    ASSIGN_OR_RETURN(std::vector<Instance> doomed, List(deadline));
    const std::set<std::string> named(instance_ids.begin(), instance_ids.end());
    std::erase_if(doomed, [&](const Instance& node) { return !named.contains(node.id); });
    return End(doomed, deadline);
  }

  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time /*deadline*/) override {
    if (IsOnLoginNode(type.name)) return TypeFacts{.resources = {{"CPU", 0}}};
    TypeFacts facts = {.resources = ResourcesOfJob(type.node_config)};
    for (const char* name : {"CPU", "GPU"}) {
      if (facts.resources.Has("CPU") && type.resources.Get(name) > facts.resources.Get(name)) {
        facts.warnings.push_back(absl::StrCat(
            "its resources name more ", name,
            " than its node_config asks Slurm for, and Ray gets only what is granted"));
      }
    }
    return facts;
  }

  absl::StatusOr<Preparation> Prepare(const Value& config, bool dry_run,
                                      absl::Time deadline) override {
    RETURN_IF_ERROR(CheckCommandsExist());
    Preparation prepared = {.config = config};
    if (const std::filesystem::path file = MissingTokenFile(); !file.empty()) {
      prepared.creations.push_back("Ray's auth token in " + file.string());
      if (!dry_run) {
        RETURN_IF_ERROR(MakePrivateDirectory(file.parent_path()));
        RETURN_IF_ERROR(WriteFileAtomically(file, RandomHex(32)));
      }
    }
    if (dry_run) WarnOfRefusedTypes(deadline);
    return prepared;
  }

  bool IsOnHead() const override {
    const std::optional<LoginHead> head = FindLoginHead(folder_).value_or(std::nullopt);
    return head ? head->host == HostName() : IsStartedOnHead(folder_);
  }

  absl::StatusOr<ProcessSpec> ProcessFor(const Instance& node,
                                         const config::NodeCommand& command) const override {
    ASSIGN_OR_RETURN(const RunningRay ray, folder_.ReadReady(node));
    const std::vector<std::string> shell = {"bash", "-c",
                                            CommandScript(folder_, node, ray, command)};
    if (node.IsHead() && IsOnHead()) return ProcessSpec{.argv = shell};
    if (IsLoginHeadId(node.id)) {
      ASSIGN_OR_RETURN(const std::optional<LoginHead> head, FindLoginHead(folder_));
      return absl::FailedPreconditionError(absl::StrCat(
          "the head runs on the login node ", head.value_or(LoginHead()).host, "; run this there"));
    }
    ProcessSpec step = OutsideAnyJob({"srun", "--jobid=" + node.id, "--overlap", "--nodes=1",
                                      "--ntasks=1", "--mpi=none", "--export=ALL",
                                      "--job-name=autoscaler", "--quiet", "--disable-status"});
    if (command.has_terminal) {
      step.argv.emplace_back("--pty");
    } else if (!command.reads_input) {
      step.argv.emplace_back("--input=none");
    }
    step.argv.insert(step.argv.end(), shell.begin(), shell.end());
    return step;
  }

  absl::Status SetHeadScript(const std::string& script) override {
    RETURN_IF_ERROR(MakePrivateDirectory(folder_.dir()));
    return WriteFileAtomically(folder_.HeadScript(), script);
  }

 private:
  const Value& section() const { return context_.config["provider"]; }
  bool HasLoginHead() const { return section()["head"].AsString() == "login_node"; }

  // Whether the type is only ever a head on the login node.
  bool IsOnLoginNode(const std::string& type) const {
    return HasLoginHead() && type == context_.config["head_node_type"].AsString() &&
           context_.config[config::kNodeTypes][type]["max_workers"].AsInt() == 0;
  }

  JobCache::Jobs AskForJobs(absl::Time deadline) const {
    ASSIGN_OR_RETURN(std::vector<Job> jobs, Squeue(deadline));
    std::erase_if(jobs, [&](const Job& job) {
      const auto name = job.tags.find(tag::kClusterName);
      return name == job.tags.end() || name->second != context_.cluster_name;
    });
    return jobs;
  }

  // A mistyped partition or account would otherwise show only when the type is first needed.
  void WarnOfRefusedTypes(absl::Time deadline) const {
    for (const auto& [name, type] : context_.config[config::kNodeTypes].AsMap()) {
      absl::StatusOr<std::vector<std::string>> arguments = SbatchArguments(type["node_config"]);
      if (!arguments.ok() || IsOnLoginNode(name)) continue;
      arguments->insert(arguments->end(), {"--nodes=1", "--test-only"});
      const absl::Status tested = Sbatch(*std::move(arguments), "#!/bin/bash\n", deadline).status();
      if (tested.ok()) continue;
      context_.log(
          absl::StrCat("warning: ", name, ": Slurm would not run its job now: ", tested.message()));
      if (IsRetryable(tested)) return;
    }
  }

  // `orphans` are the workers of an earlier head, which can join no other.
  absl::StatusOr<LaunchResult> LaunchHead(const LaunchRequest& request,
                                          const std::vector<Instance>& orphans,
                                          absl::Time deadline) {
    RETURN_IF_ERROR(AsDefiniteFailure(End(orphans, deadline)));
    if (!HasLoginHead()) return Submit(request, nullptr, deadline);
    const Instance head = {.id = NewLoginHeadId(), .tags = request.tags};
    RETURN_IF_ERROR(AsDefiniteFailure(
        StartLoginHead(folder_, head, NodeScript(context_, folder_, request, nullptr))));
    return LaunchResult{.instances = {head}};
  }

  absl::StatusOr<LaunchResult> Submit(const LaunchRequest& request, const Instance* head,
                                      absl::Time deadline) {
    ASSIGN_OR_RETURN(std::vector<std::string> arguments,
                     SbatchArguments(request.node_type.node_config));
    const std::string& cluster = context_.cluster_name;
    // Of two like options the later counts. A requeued job would come back as a node long given up.
    arguments.insert(
        arguments.end(),
        {"--nodes=1", "--no-requeue", "--export=ALL", "--ignore-pbs",
         "--job-name=" + (head ? WorkerJobName(cluster, head->id) : HeadJobName(cluster)),
         "--comment=" + CommentOf(request.tags),
         "--output=" + absl::StrReplaceAll(folder_.dir().string(), {{"%", "%%"}}) + "/%j.log"});
    const std::string script = NodeScript(context_, folder_, request, head);
    LaunchResult result;
    std::vector<std::string> ids;
    while (std::ssize(ids) < request.count && result.shortfall.ok()) {
      const absl::StatusOr<std::string> id = Sbatch(arguments, script, deadline);
      jobs_.NoteChange();
      result.shortfall = id.status();
      if (!id.ok()) continue;
      ids.push_back(*id);
      result.instances.push_back(
          {.id = *id, .tags = request.tags, .queued = Queued{"just submitted"}});
    }
    if (ids.empty())
      return result.shortfall.ok() ? absl::StatusOr<LaunchResult>(result) : result.shortfall;
    RETURN_IF_ERROR(CheckCommentIsKept(ids, deadline));
    return result;
  }

  // A job that lost its tags to the site's submit filter would never be found again.
  absl::Status CheckCommentIsKept(const std::vector<std::string>& ids, absl::Time deadline) {
    const JobCache::Jobs jobs = jobs_.Get(deadline);
    if (!jobs.ok() || std::ranges::count(*jobs, ids.back(), &Job::id) > 0) return absl::OkStatus();
    RETURN_IF_ERROR(
        WithContext(Scancel(ids, deadline), "cannot cancel the untagged job " + ids.back()));
    return ProviderError(ErrorKind::kDenied,
                         "this site replaces the --comment of a job, by which the cluster knows "
                         "its jobs; they were cancelled");
  }

  absl::Status End(const std::vector<Instance>& nodes, absl::Time deadline) {
    std::vector<std::string> job_ids;
    absl::Status outcome;
    for (const Instance& node : nodes) {
      if (IsLoginHeadId(node.id)) continue;
      job_ids.push_back(node.id);
      if (!node.failure.ok())
        outcome.Update(WriteFileAtomically(folder_.Note(node, note::kDone), ""));
    }
    outcome.Update(Scancel(job_ids, deadline));
    for (const Instance& node : nodes) {
      if (IsLoginHeadId(node.id)) outcome.Update(StopLoginHead(folder_, node, deadline));
    }
    if (!nodes.empty()) jobs_.NoteChange();
    return outcome;
  }

  const ProviderContext context_;
  JobFolder folder_;
  JobCache jobs_;
  std::timed_mutex launching_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  return std::make_unique<SlurmProvider>(context);
}

}  // namespace autoscaler::slurm
