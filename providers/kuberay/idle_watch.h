#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "providers/kuberay/api.h"
#include "providers/kuberay/ray_activity.h"
#include "providers/kuberay/ray_cluster.h"

namespace autoscaler::kuberay {

// Carries out `idleTerminationOptions`: suspends or deletes the RayCluster once Ray has had no job
// for the timeout. Any doubt starts the wait again. Not thread-safe.
class IdleWatch {
 public:
  struct Options {
    // If set, nothing is done unless this Pod is the head.
    std::string head_pod;
    // In place of the head Pod's.
    std::string gcs_address;
    bool dry_run = false;
    std::function<void(absl::string_view)> log;
    // Why the RayCluster must stay whatever Ray does. Empty if nothing says so.
    std::function<std::string()> hold = [] { return ""; };
    // Told what is about to be done. It must return within a few seconds.
    std::function<void(const std::string&)> before_ending = [](const std::string&) {};
    AskRay ask_ray = AskRayOverGrpc();
    // Monotonic, so that setting the machine's clock cannot end a cluster.
    std::function<absl::Duration()> uptime = [] {
      return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
    };
  };

  struct Progress {
    absl::Duration timeout;
    // Unset while `kept_by` says why the RayCluster stays.
    std::optional<absl::Duration> left;
    std::string kept_by;
  };

  IdleWatch(Api api, Options options) : api_(std::move(api)), options_(std::move(options)) {}

  // Call it about once a second with the RayCluster as just read, or with the reason why there is
  // no valid one. It may take some seconds.
  void Step(const absl::StatusOr<Value>& ray_cluster);

  // As of the last look. Unset without `idleTerminationOptions`.
  const std::optional<Progress>& progress() const { return progress_; }

 private:
  // A stretch of time in which nothing has changed and Ray has had no job.
  struct Lull {
    std::string cluster_uid;
    IdleTermination rule;
    RayActivity activity;
    absl::Duration since;
  };

  absl::Status Watch(const RayCluster& cluster);
  absl::StatusOr<RayActivity> LookAtRay(const RayCluster& cluster, absl::Time deadline) const;
  void Tell(const std::string& line);

  const Api api_;
  const Options options_;
  std::optional<Lull> lull_;
  std::optional<Progress> progress_;
  absl::Duration next_look_at_ = -absl::InfiniteDuration();
  std::string last_told_;
};

}  // namespace autoscaler::kuberay
