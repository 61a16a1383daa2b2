#include "daemon/daemon.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>

#include "absl/synchronization/mutex.h"
#include "config/provider_descriptor.h"
#include "daemon/caretaker.h"
#include "daemon/cost/bookkeeper.h"
#include "daemon/cost/ledger_request.h"
#include "daemon/plan/plan_request.h"
#include "daemon/presence.h"
#include "daemon/real_environment.h"
#include "daemon/report/logging.h"
#include "daemon/report/reporter.h"
#include "daemon/setup_slots.h"
#include "daemon/status_request.h"
#include "gcs/credentials.h"
#include "gcs/raylets.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "store/state_file.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"
#include "support/process_lock.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(50);
constexpr absl::Duration kMendInterval = absl::Seconds(1);
constexpr absl::Duration kStopPatience = absl::Seconds(3);
constexpr size_t kManyKindsOfWork = 1000;

std::atomic<bool> stop_requested = false;

void HandleSignals() {
  struct sigaction action = {};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
}

void TuneLibraries() {
#ifdef M_ARENA_MAX
  // Large replies are built on one thread and freed on another. With an arena for each thread,
  // every one would keep its own peak.
  mallopt(M_ARENA_MAX, 1);
#endif
  // Debian's Abseil tracks the order of every lock that gRPC takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

absl::StatusOr<ProcessLock> LockCluster(const ClusterPaths& paths, absl::string_view cluster_name) {
  absl::StatusOr<ProcessLock> lock = ProcessLock::TryAcquire(paths.DaemonLock());
  if (lock.ok()) return lock;
  return absl::AlreadyExistsError(absl::StrCat(
      "a daemon is already running for cluster ", cluster_name, ", as process ",
      ProcessLock::Holder(paths.DaemonLock()).value_or(0), "; add --dry-run to watch beside it"));
}

// Returns nullopt if the records were lost, and empty records on a first run.
absl::StatusOr<std::optional<Records>> RecoverRecords(const ClusterPaths& paths) {
  absl::StatusOr<Records> records = store::LoadRecords(paths.State());
  if (records.ok()) return *std::move(records);
  if (absl::IsFailedPrecondition(records.status())) return records.status();
  std::error_code ignored;
  if (absl::IsDataLoss(records.status())) {
    const std::string kept = paths.State().string() + ".corrupt";
    std::filesystem::rename(paths.State(), kept, ignored);
    spdlog::warn("The state file is corrupt; kept it as {}, rebuilding from the provider's tags",
                 kept);
    return std::nullopt;
  }
  // Only a daemon that ran before leaves a status.
  if (!std::filesystem::exists(paths.Status(), ignored)) return Records();
  spdlog::warn("The state file {} is missing; rebuilding from the provider's tags",
               paths.State().string());
  return std::nullopt;
}

reconciler::Settings SettingsFor(const Options& options, const config::ClusterConfig& config) {
  reconciler::Settings settings{.cluster_name = config.cluster_name,
                                .run_id = RandomHex(8),
                                .observe_only = options.dry_run,
                                .follows_renames = !options.edits_are_deliberate,
                                .background_plans_from = kManyKindsOfWork};
  if (options.edits_are_deliberate) settings.timing.edit_hold = absl::ZeroDuration();
  if (config.provider().sets_up_hosts) {
    settings.setup_slots = SetupSlots(RaiseAndReadLimits());
    spdlog::info("Up to {} hosts are set up at once", settings.setup_slots);
  }
  return settings;
}

// The loop's thread only copies the state; the plan is made on the caller's.
WebServer::Reply AnswerWithPlan(const std::string& body, const loop::Loop& loop, Inbox& inbox) {
  using Copy = std::pair<reconciler::State, std::shared_ptr<Provider>>;
  const auto promise = std::make_shared<std::promise<Copy>>();
  inbox.Post([&loop, promise] {
    promise->set_value({loop.reconciler().state(), loop.active()->provider});
  });
  std::future<Copy> copy = promise->get_future();
  while (copy.wait_for(absl::ToChronoMilliseconds(kTick)) != std::future_status::ready) {
    if (stop_requested) return {.code = 503, .body = "it is stopping"};
  }
  auto [state, provider] = copy.get();
  return {.body = AnswerPlanRequest(body, std::move(state), *provider)};
}

WebServer::Reply AnswerWithStatus(const Publisher& publisher) {
  const std::shared_ptr<const status::Status> latest = publisher.Latest();
  if (!latest) return {.code = 503, .body = "it is starting"};
  return {.body = StatusJson(*latest)};
}

void OpenCordons(const std::string& gcs_address) {
  const absl::Status opened = gcs::ReleaseCluster(gcs_address);
  if (!opened.ok()) spdlog::warn("Start the daemon again, since {}", std::string(opened.message()));
}

// `presence` is null in a dry run.
void RunUntilSignal(loop::Loop& loop, RealEnvironment& environment, Reporter& reporter,
                    const Publisher& publisher, Inbox& inbox, Presence* presence,
                    Caretaker& caretaker) {
  HandleSignals();
  absl::Time mended_at = absl::InfinitePast();
  for (absl::Time stepped_at = absl::InfinitePast(); !stop_requested;) {
    const absl::Time now = SteadyNow();
    if (presence != nullptr && now - mended_at >= kMendInterval) {
      presence->Keep();
      environment.MendFiles(loop, publisher.Latest());
      mended_at = now;
    }
    caretaker.Poll(loop, environment);
    if (caretaker.HasStoppedCluster()) return;
    // Every Step plans, so a large cluster steps with its snapshots alone while they come.
    const absl::Duration pause = std::max(absl::Seconds(1), 2 * loop.facts().poll_interval);
    if (!caretaker.HoldsLoop() && (loop.HasAnswers() || now - stepped_at >= pause)) {
      loop.Step();
      stepped_at = now;
    }
    if (!caretaker.HoldsLoop()) loop.Poll();
    reporter.PublishStatus(loop, environment.GcsAddress());
    inbox.RunPosted(now + kTick);
  }
}

}  // namespace

absl::Status Run(const Options& options) {
  TuneLibraries();
  ASSIGN_OR_RETURN(const config::ClusterConfig config, options.load_config());
  RETURN_IF_ERROR(gcs::ChannelCredentialsFromEnvironment().status());
  RETURN_IF_ERROR(gcs::TokenFromEnvironment().status());
  const std::string& cluster_name = config.cluster_name;
  const ClusterPaths paths = config.Paths();

  std::optional<ProcessLock> lock;
  if (!options.dry_run) {
    ASSIGN_OR_RETURN(lock, LockCluster(paths, cluster_name));
    // A container's file system may be read-only.
    if (!options.stateless) RETURN_IF_ERROR(lock->file_status());
    if (!lock->file_status().ok()) lock.reset();
  }
  StartLogging(lock ? std::optional(paths.DaemonLog()) : std::nullopt);
  std::optional<Records> records;
  if (options.dry_run) {
    records = store::LoadRecords(paths.State()).value_or(Records());
  } else if (!options.stateless) {
    ASSIGN_OR_RETURN(records, RecoverRecords(paths));
  }

  Inbox inbox;
  Bookkeeper bookkeeper(lock ? std::optional(paths.Ledger()) : std::nullopt, records);
  Publisher publisher(paths.Status(), bookkeeper);
  Reporter reporter(options, paths, publisher, inbox);
  Caretaker caretaker(options, paths, inbox, reporter, publisher);
  RealEnvironment environment(options, paths, inbox,
                              [&](const reconciler::State& state, absl::Time now) {
                                return reporter.ReportForRay(state, environment.GcsAddress(), now);
                              });
  ASSIGN_OR_RETURN(std::shared_ptr<Provider> provider, environment.MakeProvider(config));
  environment.KeepConfig(config);
  const ProviderInfo info = provider->Describe();
  spdlog::info("{} cluster {} on provider {}",
               options.dry_run || info.read_only ? "Only watching" : "Scaling", cluster_name,
               config.provider_type);
  if (!options.dry_run) {
    RETURN_IF_ERROR(
        publisher.Listen(options, /*on_cluster=*/options.stateless || info.needs_bootstrap));
  }

  loop::Loop loop(environment, reporter, SettingsFor(options, config),
                  {std::make_shared<config::ClusterConfig>(config), std::move(provider)},
                  std::move(records));
  std::optional<Presence> presence;
  if (lock) {
    presence.emplace(paths, *lock, [&](const std::string& body) {
      if (IsStatusRequest(body)) return AnswerWithStatus(publisher);
      if (IsLedgerRequest(body)) {
        return WebServer::Reply{.body = AnswerLedgerRequest(bookkeeper.LiveRun())};
      }
      const std::optional<std::string> taken = environment.controls().Answer(body);
      return taken ? WebServer::Reply{.body = *taken} : AnswerWithPlan(body, loop, inbox);
    });
  }
  RunUntilSignal(loop, environment, reporter, publisher, inbox, presence ? &*presence : nullptr,
                 caretaker);
  const bool is_down = caretaker.HasStoppedCluster();
  if (!is_down) spdlog::info("Stopping; the nodes keep running");
  const bool has_billed = bookkeeper.Stop(SteadyNow() + kStopPatience);
  // A head that removes itself may be shut down before the provider has answered.
  if (lock && has_billed &&
      (is_down || LoadAutostopRecord(paths).stage == AutostopRecord::Stage::kRemovingHead)) {
    ledger::EndResumableRuns(paths.Ledger()).IgnoreError();
  }
  // It is safe to exit during a hung call: a launch is saved first, and the next run picks it up.
  const absl::Time deadline = SteadyNow() + kStopPatience;
  loop.Cancel();
  const bool has_stopped = environment.Stop(deadline) && caretaker.Stop(deadline);
  if (loop.MayHaveCordons() && !is_down) OpenCordons(environment.GcsAddress());
  if (!has_stopped || !reporter.Stop(deadline) || !has_billed) std::quick_exit(EXIT_SUCCESS);
  return absl::OkStatus();
}

}  // namespace autoscaler::daemon
