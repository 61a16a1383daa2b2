#include "node_setup/worker_updater.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "model/offering_ref.h"
#include "model/status_macros.h"
#include "node_setup/start_variables.h"
#include "support/clock.h"

namespace autoscaler::node_setup {
namespace {

std::string UploadOf(const WorkerJob& job) {
  return job.access.config["provider"][kUploadKey].AsString();
}

Instance WithTags(Instance instance, const Tags& tags) {
  for (const auto& [name, value] : tags) instance.tags[name] = value;
  return instance;
}

SetupOrder OrderFor(const WorkerJob& job, const Instance& worker, const NodeType& type,
                    const Version& version) {
  return {.access = job.access,
          .provider = job.provider,
          .instance = worker,
          .type = type,
          .version = version,
          .limit = {.stop = job.stop},
          .variables = {{"RAY_HEAD_IP", std::string(job.head.InternalIp())}},
          .start_variables = job.auth_token ? AuthVariables(*job.auth_token) : Variables()};
}

void RemoveOldTranscripts(const std::filesystem::path& state_dir) {
  const auto oldest_kept = std::filesystem::file_time_type::clock::now() - std::chrono::days(7);
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(TranscriptsDir(state_dir), error)) {
    if (file.last_write_time(error) < oldest_kept) std::filesystem::remove(file, error);
  }
}

}  // namespace

std::shared_ptr<WorkerUpdater::WorkerState> WorkerUpdater::StateOf(const WorkerJob& job) {
  const std::lock_guard lock(mutex_);
  const absl::Time now = SteadyNow();
  if (now - tidied_at_ > absl::Hours(1)) {
    std::erase_if(memories_, [&](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->used_at < tidied_at_;
    });
    RemoveOldTranscripts(job.access.state_dir);
    tidied_at_ = now;
  }
  auto& memory = memories_[absl::StrCat(job.worker.id, "/", job.worker.Tag(tag::kLaunchRequest))];
  if (!memory) memory = std::make_shared<WorkerState>();
  memory->used_at = now;
  return memory;
}

absl::StatusOr<Version> WorkerUpdater::CurrentVersion(const WorkerJob& job, const Recipe& recipe,
                                                      absl::Duration max_age) {
  // Read before locking, so that setups which start together share one scan of the files.
  const absl::Time asked_at = SteadyNow();
  const std::lock_guard lock(contents_mutex_);
  if (asked_at - fingerprinted_at_ > max_age || contents_upload_ != UploadOf(job)) {
    const absl::Time began_at = SteadyNow();
    const std::string fingerprint = ContentsFingerprint(recipe);
    if (fingerprint != fingerprint_) {
      ASSIGN_OR_RETURN(contents_, HashContents(recipe));
    }
    fingerprint_ = fingerprint;
    contents_upload_ = UploadOf(job);
    fingerprinted_at_ = began_at;
  }
  return Version{.upload = UploadOf(job),
                 .runtime_hash = RuntimeHash(job.access.config, /*is_head=*/false, contents_),
                 .contents_hash = contents_.with_synced_files,
                 .doubled_runtime_hash = DoubledRuntimeHash(job.access.config, contents_)};
}

absl::Status WorkerUpdater::Start(const WorkerJob& job) {
  const NodeType* type = job.policy.FindType(job.worker.NodeTypeName());
  if (type == nullptr) return absl::NotFoundError("its node type is not in the config");
  const std::shared_ptr<WorkerState> memory = StateOf(job);
  const std::lock_guard busy(memory->busy);
  const Instance worker = WithTags(job.worker, memory->tags);
  const Recipe recipe = job.access.RecipeFor(worker);
  ASSIGN_OR_RETURN(const Version version, CurrentVersion(job, recipe, absl::ZeroDuration()));
  memory->tags.clear();
  const NodeType launched = TypeAsLaunched(*type, worker.Tag(tag::kOffering));
  RETURN_IF_ERROR(SetUp(OrderFor(job, worker, launched, version)));
  memory->tags = SetupTags(recipe, version);
  return absl::OkStatus();
}

absl::Status WorkerUpdater::Update(const WorkerJob& job) {
  const NodeType* type = job.policy.FindType(job.worker.NodeTypeName());
  const std::shared_ptr<WorkerState> memory = StateOf(job);
  const std::unique_lock busy(memory->busy, std::try_to_lock);
  if (type == nullptr || !busy || SteadyNow() < memory->next_copy_at) return absl::OkStatus();
  const Instance worker = WithTags(job.worker, memory->tags);
  const Recipe recipe = job.access.RecipeFor(worker);
  const std::string wanted = SetupTags(recipe, {.upload = UploadOf(job)})[kSetupTag];
  const bool is_settled =
      memory->failed_setup == wanted ||
      (!worker.Tag(kSetupTag).empty() && IsSetUp(worker, recipe, {.upload = UploadOf(job)}));
  if (is_settled && !job.access.config["file_mounts_sync_continuously"].AsBool()) {
    return absl::OkStatus();
  }

  memory->next_copy_at = SteadyNow() + absl::Minutes(1);
  ASSIGN_OR_RETURN(const Version version, CurrentVersion(job, recipe, absl::Seconds(1)));
  SetupOrder order = OrderFor(job, worker, *type, version);
  order.start_ray = false;
  order.limit.deadline = SteadyNow() + type->boot_timeout;
  if (!is_settled) {
    memory->next_copy_at = absl::InfinitePast();
    memory->failed_setup = wanted;
    memory->tags = {{kSetupTag, kUnfinished}};
    RETURN_IF_ERROR(SetUp(order));
    memory->failed_setup.clear();
    memory->tags = SetupTags(recipe, version);
    return absl::OkStatus();
  }
  if (worker.Tag(tag::kFileMountsContents) != version.contents_hash) {
    RETURN_IF_ERROR(SyncFiles(order));
    memory->tags[tag::kFileMountsContents] = version.contents_hash;
  }
  memory->next_copy_at = absl::InfinitePast();
  return absl::OkStatus();
}

}  // namespace autoscaler::node_setup
