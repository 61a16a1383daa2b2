#include "launcher/sighting.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/provider_descriptor.h"
#include "daemon/autostop/record.h"
#include "launcher/cluster.h"
#include "launcher/daemon_status.h"
#include "launcher/last_good_config.h"
#include "launcher/site.h"
#include "launcher/supervision.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/own_executable.h"
#include "support/subprocess.h"

namespace autoscaler::launcher {
namespace {

constexpr int kSightingVersion = 1;

Value SightingOf(const char* state, int64_t workers, absl::Time seen_at = SteadyNow()) {
  return Value::Map{{"version", kSightingVersion},
                    {"state", state},
                    {"seen_at", absl::ToUnixSeconds(ToWall(seen_at))},
                    {"workers", workers}};
}

Value SightingOf(const status::Status& status) {
  const bool is_stopping = status.autostop && status.autostop->has_begun;
  Value seen = SightingOf(
      is_stopping    ? "stopping"
      : status.pause ? "paused"
                     : "running",
      std::ranges::count(status.nodes, status::NodeKind::kWorker, &status::NodeStatus::kind),
      SteadyNow() - absl::Seconds(status.age_s.value_or(0)));
  for (const auto& [key, resource] : {std::pair("cpus", "CPU"), std::pair("gpus", "GPU")}) {
    seen.Set(key, status.usage.contains(resource) ? status.usage.at(resource).total : 0);
  }
  seen.Set("price_per_hour", status.price_per_hour);
  seen.Set("unpriced_nodes", status.unpriced_nodes);
  if (status.age_s) seen.Set("error", "its daemon is silent");
  return seen;
}

Sighting SightingFromValue(const Value& seen) {
  const auto number = [&](const char* key) {
    return seen[key].IsNumber() ? std::optional(seen[key].AsDouble()) : std::nullopt;
  };
  Sighting sighting = {.state = seen["state"].AsString(),
                       .cpus = number("cpus"),
                       .gpus = number("gpus"),
                       .price_per_hour = number("price_per_hour"),
                       .unpriced_nodes = seen["unpriced_nodes"].AsInt(),
                       .error = seen["error"].AsString()};
  if (seen["workers"].IsInt()) sighting.workers = seen["workers"].AsInt();
  if (seen["seen_at"].IsInt()) {
    sighting.seen_at = FromWall(absl::FromUnixSeconds(seen["seen_at"].AsInt()));
  }
  return sighting;
}

absl::StatusOr<Value> LookInChild(const KnownCluster& known, absl::Time deadline) {
  const absl::StatusOr<ProcessResult> result =
      RunProcess({.argv = {OwnExecutable(), "look-at", "--", known.handle},
                  // No file there has the cluster's name.
                  .env = {{"AUTOSCALER_STATE_DIR", ClusterPaths::Root()}},
                  .working_dir = ClusterPaths::Root()},
                 deadline);
  if (absl::IsDeadlineExceeded(result.status())) {
    return absl::DeadlineExceededError("no answer in time; --wait gives it longer");
  }
  RETURN_IF_ERROR(result.status());
  if (result->ok()) return ParseJson(result->out);
  const std::pair<std::string, std::string> said =
      absl::StrSplit(result->err, absl::MaxSplits("error: ", 1));
  return absl::UnavailableError(said.second.empty()
                                    ? "the look at it " + result->Ending()
                                    : said.second.substr(0, said.second.find('\n')));
}

Sighting LookOrRecall(const KnownCluster& known, absl::Time deadline) {
  if (known.ended_at) {
    const bool stopped_itself = daemon::LoadAutostopRecord(known.Paths()).IsDone();
    return {
        .state = stopped_itself ? "autostopped" : "down", .seen_at = known.ended_at, .workers = 0};
  }
  const std::filesystem::path file = known.Paths().dir() / "last-seen.json";
  const absl::StatusOr<Value> seen = LookInChild(known, deadline);
  if (seen.ok()) WriteFileAtomically(file, ToJson(*seen), Durability::kCached).IgnoreError();
  Sighting sighting = SightingFromValue(seen.ok() ? *seen : ReadJsonOrNull(file));
  if (!seen.ok()) {
    // Figures of an earlier life of the cluster say nothing of this one.
    if (sighting.seen_at < known.started_at) sighting = {};
    sighting.error = std::string(seen.status().message());
  }
  if (!sighting.error.empty()) sighting.state = "unreachable";
  return sighting;
}

}  // namespace

absl::StatusOr<Value> LookAtCluster(const ClusterFile& file) {
  ASSIGN_OR_RETURN(const config::ClusterConfig config, LoadInForce(file));
  if (Supervision(config.Paths()).DaemonPid()) {
    ASSIGN_OR_RETURN(const status::Status status, ReadDaemonStatus(config));
    return SightingOf(status);
  }
  ASSIGN_OR_RETURN(Cluster cluster, Cluster::OpenAsRunning(file));
  if (config.provider().lists_only_once_prepared) {
    RETURN_IF_ERROR(cluster.Prepare(/*dry_run=*/true).status());
  }
  ASSIGN_OR_RETURN(const std::vector<Instance> listing, cluster.ListWithInterrupted());
  const auto workers = std::ranges::count_if(listing, &Instance::IsWorker);
  const auto head = std::ranges::find_if(listing, &Instance::IsHead);
  if (head == listing.end()) return SightingOf(workers == 0 ? "down" : "no_head", workers);
  if (!head->running) return SightingOf("starting", workers);
  const absl::StatusOr<status::Status> status = OpenSite(cluster)->ReadStatus();
  if (status.ok() && status->daemon.running) return SightingOf(*status);
  // Autostop removes a fixed head's container, and with it the record of the free hosts.
  if (absl::IsNotFound(status.status()) && config.provider().owns_hosts)
    return SightingOf("down", 0);
  // The other errors mean that the head was not reached.
  if (status.ok() || absl::IsNotFound(status.status()) || absl::IsAborted(status.status())) {
    return SightingOf("no_daemon", workers);
  }
  return status.status();
}

std::vector<Sighting> LookAtClusters(const std::vector<KnownCluster>& clusters,
                                     absl::Duration patience) {
  const absl::Time deadline = SteadyNow() + patience;
  std::vector<std::future<Sighting>> looks;
  looks.reserve(clusters.size());
  for (const KnownCluster& known : clusters) {
    looks.push_back(std::async(known.ended_at ? std::launch::deferred : std::launch::async,
                               LookOrRecall, known, deadline));
  }
  std::vector<Sighting> sightings;
  sightings.reserve(looks.size());
  for (std::future<Sighting>& look : looks) sightings.push_back(look.get());
  return sightings;
}

}  // namespace autoscaler::launcher
