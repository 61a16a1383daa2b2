#include "daemon/real_environment.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <limits>

#include "config/provider_descriptor.h"
#include "daemon/edit_confirmation.h"
#include "gcs/address.h"
#include "model/status_macros.h"
#include "store/request_file.h"
#include "store/state_file.h"
#include "support/clock.h"

namespace autoscaler::daemon {

namespace {

size_t MostThreads(loop::Lane lane) {
  using enum loop::Lane;
  switch (lane) {
    case kConfig:
    case kSnapshot:
    case kSave:
    case kSurvey:
    case kPlan:
      return 1;
    case kListing:
    case kTerminate:
      return 4;
    case kDrain:
    case kCordon:
      return 8;
    case kLaunch:
    case kUpdate:
    case kRestart:
      return 16;
    case kLookup:
      return 32;
    case kSetup:
      break;
  }
  // Unbounded: the reconciler already limits setups to Settings::setup_slots.
  return std::numeric_limits<size_t>::max();
}

}  // namespace

RealEnvironment::RealEnvironment(const Options& options, ClusterPaths paths, Inbox& inbox,
                                 GcsLink::MakeReport make_report)
    : options_(options),
      paths_(std::move(paths)),
      inbox_(inbox),
      make_report_(std::move(make_report)) {
  if (const absl::Status& loaded = controls_.load_status(); !loaded.ok()) {
    spdlog::warn("Removals are paused until `autoscaler resume`, since {}",
                 std::string(loaded.message()));
  }
}

void RealEnvironment::Submit(loop::Lane lane, Call call) {
  Executor& executor = executors_.try_emplace(lane, MostThreads(lane)).first->second;
  executor.Submit([this, call = std::move(call)] { inbox_.Post(call()); });
}

absl::StatusOr<std::shared_ptr<loop::Gcs>> RealEnvironment::Connect(
    const Instance* head, const config::ClusterConfig& config) {
  std::string address = options_.gcs_address;
  if (address.empty() && head != nullptr) address = gcs::AddressOf(*head, config.resolved);
  if (address.empty()) {
    return absl::NotFoundError(
        "the provider lists no head with an address; start one, or name a GCS with --address");
  }
  if (address == GcsAddress()) return gcs_;
  ASSIGN_OR_RETURN(std::unique_ptr<gcs::Client> client, gcs::Client::Create(address));
  spdlog::info("Using Ray's GCS at {}", address);
  const std::scoped_lock lock(gcs_mutex_);
  return gcs_ = std::make_shared<GcsLink>(std::move(client), make_report_);
}

absl::StatusOr<loop::ConfigPtr> RealEnvironment::LoadConfig() {
  ASSIGN_OR_RETURN(config::ClusterConfig config, options_.load_config());
  return std::make_shared<const config::ClusterConfig>(std::move(config));
}

absl::StatusOr<std::shared_ptr<Provider>> RealEnvironment::MakeProvider(
    const config::ClusterConfig& config) {
  const ProviderFactory& make =
      options_.make_provider ? options_.make_provider : config.provider().make;
  return make({.cluster_name = config.cluster_name,
               .config = config.resolved,
               .state_dir = paths_.dir(),
               .log = [](absl::string_view line) { spdlog::info("{}", std::string(line)); },
               .is_daemon = true,
               .gcs_address = options_.gcs_address});
}

bool RealEnvironment::TakeEditConfirmation(const config::ClusterConfig& config) {
  return !options_.dry_run && daemon::TakeEditConfirmation(config);
}

absl::StatusOr<OperatorRequest> RealEnvironment::LoadRequest() {
  const absl::Duration clock_steps = ClockSteps();
  ASSIGN_OR_RETURN(OperatorRequest request, store::LoadRequest(paths_.Request()));
  const absl::Duration step = clock_steps - clock_steps_at_request_;
  // The file is the same as before a step of the system's clock, so its expiry is off by that step.
  if (step != absl::ZeroDuration() && request.expires_at &&
      *request.expires_at + step == request_expires_at_) {
    request.expires_at = request_expires_at_;
    if (options_.dry_run || !store::SaveRequest(paths_.Request(), request).ok()) return request;
  }
  clock_steps_at_request_ = clock_steps;
  request_expires_at_ = request.expires_at;
  return request;
}

absl::Status RealEnvironment::Save(const Records& records) {
  if (options_.stateless) return absl::OkStatus();
  const absl::Duration clock_steps = ClockSteps();
  RETURN_IF_ERROR(store::SaveRecords(paths_.State(), records));
  const std::scoped_lock lock(files_mutex_);
  clock_steps_at_save_ = clock_steps;
  return absl::OkStatus();
}

void RealEnvironment::KeepConfig(const config::ClusterConfig& config) {
  const std::scoped_lock lock(files_mutex_);
  kept_config_ = config;
  options_.on_config(config);
}

void RealEnvironment::MendFiles(loop::Loop& loop, std::shared_ptr<const status::Status> latest) {
  if (is_mending_.exchange(true)) return;
  // On the lane of the saves, so that it does not look while one is under way.
  Submit(loop::Lane::kSave, [this, &loop, latest = std::move(latest)] {
    if (latest) controls_.Tidy(*latest);
    const auto is_missing = [](const std::filesystem::path& file) {
      return access(file.c_str(), F_OK) != 0;
    };
    const std::scoped_lock lock(files_mutex_);
    if (kept_config_ && !options_.stateless &&
        (is_missing(paths_.Owner()) || is_missing(paths_.LastGoodConfig()))) {
      options_.on_config(*kept_config_);
    }
    const bool is_lost = clock_steps_at_save_ &&
                         (is_missing(paths_.State()) || ClockSteps() != *clock_steps_at_save_);
    return [this, &loop, is_lost] {
      is_mending_ = false;
      if (is_lost) loop.SaveAgain();
    };
  });
}

node_setup::WorkerJob RealEnvironment::ToWorkerJob(const loop::SetupJob& job) const {
  return {.access = {node_setup::AsOnHead(job.active->config->resolved), paths_.dir()},
          .policy = job.active->policy,
          .provider = *job.active->provider,
          .worker = job.worker,
          .head = job.head,
          .stop = job.stop};
}

std::optional<std::string> RealEnvironment::TokenForWorkers() {
  std::unique_lock lock(gcs_mutex_);
  const std::shared_ptr<GcsLink> gcs = gcs_;
  lock.unlock();
  if (!gcs) return std::nullopt;
  absl::StatusOr<std::string> token = gcs->TokenInUse(SteadyNow() + absl::Seconds(5));
  return token.ok() ? std::optional(*std::move(token)) : std::nullopt;
}

absl::Status RealEnvironment::SetUpWorker(const loop::SetupJob& job) {
  node_setup::WorkerJob start = ToWorkerJob(job);
  start.auth_token = TokenForWorkers();
  return workers_.Start(start);
}

absl::Status RealEnvironment::UpdateWorker(const loop::SetupJob& job) {
  return workers_.Update(ToWorkerJob(job));
}

bool RealEnvironment::Stop(absl::Time deadline) {
  bool stopped = true;
  for (auto& [lane, executor] : executors_) stopped = executor.Stop(deadline) && stopped;
  return stopped;
}

}  // namespace autoscaler::daemon
