#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "config/yaml.h"
#include "daemon/autostop/other_autostop.h"
#include "daemon/daemon.h"
#include "model/status_macros.h"
#include "providers/kuberay/access.h"
#include "providers/kuberay/idle_watch.h"
#include "providers/kuberay/kuberay_provider.h"
#include "providers/kuberay/manifest.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::cli {
namespace {

constexpr absl::Duration kSidecarStartPause = absl::Seconds(1);
constexpr absl::Duration kRayClusterReadTimeout = absl::Minutes(1);

std::optional<status::AutostopStatus> ToStatus(
    const std::optional<kuberay::IdleWatch::Progress>& progress) {
  if (!progress) return std::nullopt;
  return status::AutostopStatus{
      .after_s = absl::ToDoubleSeconds(progress->timeout),
      .at = progress->left ? std::optional(SteadyNow() + *progress->left) : std::nullopt,
      .kept_by = progress->kept_by};
}

class KubeRayAutoscaler final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {
        {"--cluster-name", &name_, "The name of the RayCluster", true},
        {"--cluster-namespace", &namespace_, "Its namespace", true},
        {"--kubeconfig", &kubeconfig_, "Use this file, not the Pod's service account"},
        {"--address", &options_.gcs_address, "HOST:PORT of Ray's GCS, if not the head Pod's"},
        {"--dry-run", &options_.dry_run, "Only read, and say what would be done"},
    };
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const kuberay::Api api,
                     kuberay::OpenRayClusterApi(name_, namespace_, kubeconfig_));
    options_.stateless = true;
    options_.edits_are_deliberate = true;
    const std::string head_pod = EnvVariable("RAY_HEAD_POD_NAME");
    // Made with the provider, so that it acts only once the daemon has its lock and its log.
    std::optional<kuberay::IdleWatch> idle_watch;
    const auto autostop = options_.other_autostop = std::make_shared<daemon::OtherAutostop>();
    options_.load_config = [&] {
      const absl::StatusOr<Value> object = api.GetCluster(SteadyNow() + kRayClusterReadTimeout);
      absl::StatusOr<config::ClusterConfig> config =
          object.ok() ? ToConfig(*object) : object.status();
      if (idle_watch) idle_watch->Step(config.ok() ? object : config.status());
      if (idle_watch) autostop->SetStatus(ToStatus(idle_watch->progress()));
      return config;
    };
    options_.make_provider = [&](const ProviderContext& context) {
      idle_watch.emplace(
          api,
          kuberay::IdleWatch::Options{
              .head_pod = head_pod,
              .gcs_address = options_.gcs_address,
              .dry_run = options_.dry_run,
              .log = context.log,
              .hold = [autostop] { return autostop->Hold(); },
              .before_ending = [autostop](const std::string& line) { autostop->Announce(line); }});
      return kuberay::MakeProvider(
          api, {.head_pod = head_pod, .read_only = options_.dry_run, .log = context.log});
    };
    // A container's first process gets no signal that it does not handle, and the daemon handles
    // these only once it runs.
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { std::_Exit(0); });
    // Retry here instead of exiting, because Kubernetes would not restart this container.
    for (absl::Status told;; absl::SleepFor(kSidecarStartPause)) {
      const absl::Status outcome = daemon::Run(options_);
      if (outcome.ok()) return 0;
      if (std::exchange(told, outcome) == outcome) continue;
      std::cerr << absl::StrCat("Cannot start yet, and will keep trying: ", outcome.message(),
                                "\n");
    }
  }

 private:
  absl::StatusOr<config::ClusterConfig> ToConfig(const Value& object) {
    config::Reading reading = kuberay::ReadRayCluster(
        object, config::Problems(absl::StrCat("RayCluster ", namespace_, "/", name_)));
    if (!reading.config) return reading.problems.ToStatus();
    if (!options_.dry_run) Publish(reading.modern);
    return *std::move(reading.config);
  }

  // Writes a CONFIG for `status` and other commands in this container. Scaling does not use it.
  void Publish(const Value& cluster_file) {
    const std::filesystem::path dir = ClusterPaths(name_).dir();
    if (cluster_file != published_ && MakePrivateDirectory(dir).ok() &&
        WriteFileAtomically(dir / "cluster.yaml", config::ToYaml(cluster_file), Durability::kCached)
            .ok()) {
      published_ = cluster_file;
    }
  }

  std::string name_;
  std::string namespace_;
  std::string kubeconfig_;
  daemon::Options options_;
  Value published_;
};

}  // namespace

std::unique_ptr<Command> MakeKubeRayAutoscaler() { return std::make_unique<KubeRayAutoscaler>(); }

}  // namespace autoscaler::cli
