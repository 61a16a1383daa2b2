#pragma once

#include <functional>
#include <memory>
#include <set>
#include <stop_token>

#include "config/cluster_config.h"
#include "model/operator_request.h"
#include "reconciler/reconciler.h"

namespace autoscaler::loop {

// The loop has no I/O, clock or thread of its own. The daemon gives it real ones, and the simulator
// virtual ones, so both run the same polling rules, time-outs and retries.

using ConfigPtr = std::shared_ptr<const config::ClusterConfig>;

// The config in force. Never changed once made, so calls on other threads can hold on to it.
struct ActiveConfig {
  ConfigPtr config;
  std::shared_ptr<Provider> provider;
  // Includes the provider's facts, but not the resources learned from live nodes.
  Policy policy;
};

// The setup or update of one worker, whose machine is already running.
struct SetupJob {
  std::shared_ptr<const ActiveConfig> active;
  Instance worker;
  Instance head;
  // Requested when the worker is given up or the loop ends.
  std::stop_token stop;
};

// One GCS. TakeSnapshot is called by one thread at a time.
class Gcs {
 public:
  struct Reply {
    reconciler::SnapshotTaken taken;
    size_t bytes = 0;
  };

  virtual ~Gcs() = default;
  // Called on the loop's thread between snapshots. Builds the next report for Ray's own tools.
  virtual void PrepareReport(const reconciler::State& state, absl::Time now) = 0;
  virtual Reply TakeSnapshot() = 0;
  // Called on the loop's thread with the raylets of an earlier snapshot, which are no longer
  // needed.
  virtual void Recycle(std::vector<RayNode>&& /*raylets*/) {}
  virtual absl::StatusOr<DrainReply> Drain(const DrainRequest& request, absl::Time deadline) = 0;
  virtual absl::StatusOr<Survey> TakeSurvey(const std::vector<std::string>& node_ids,
                                            absl::Time deadline) = 0;
  // See reconciler::RestartActor.
  virtual absl::Status RestartActor(const std::string& node_id, const std::string& actor_id,
                                    absl::Time deadline) = 0;

  // Gives back the CPUs that an earlier Cordon reserved, looks at the raylet, and reserves all that
  // are free. `reserved` is the `free_cpus` that the last call returned, if it is known to have
  // worked.
  virtual absl::StatusOr<UncordonedView> Cordon(const std::string& node_id,
                                                std::optional<Amount> reserved,
                                                absl::Time deadline) = 0;
  // Succeeds also if the raylet is dead or has no cordon.
  virtual absl::Status Uncordon(const std::string& node_id, absl::Time deadline) = 0;
  // The raylets that may have a cordon. The GCS keeps the list, so it lasts as long as they do.
  virtual absl::StatusOr<std::set<std::string>> LoadCordons(absl::Time deadline) = 0;
  virtual absl::Status SaveCordons(const std::set<std::string>& node_ids, absl::Time deadline) = 0;
};

// The kinds of call. Calls of one kind never hold up those of another.
enum class Lane : uint8_t {
  kConfig,
  kLookup,
  kListing,
  kSnapshot,
  kSave,
  kLaunch,
  kSetup,
  kUpdate,
  kDrain,
  kTerminate,
  kSurvey,
  kCordon,
  kRestart,
  kPlan,
};

class Environment {
 public:
  // A call may block, and may outlive the loop, so it must not touch the loop. It returns an
  // answer, which runs on the loop's thread, or never if the loop has ended.
  using Answer = std::function<void()>;
  using Call = std::function<Answer()>;

  virtual ~Environment() = default;

  // From any thread. It never steps, but leaps ahead when the machine wakes from suspension.
  virtual absl::Time Now() const = 0;

  // See reconciler::WallClockSet.
  virtual absl::Duration WallClockOffset() const { return absl::ZeroDuration(); }
  virtual Controls CurrentControls() const { return {}; }

  // From the loop's thread.
  virtual void Submit(Lane lane, Call call) = 0;
  // Returns the same Gcs until the address changes. `head` is null if the provider lists no head.
  virtual absl::StatusOr<std::shared_ptr<Gcs>> Connect(const Instance* head,
                                                       const config::ClusterConfig& config) = 0;

  // The methods below may block, and are for use inside a Call.
  // Lists the instances, and leaves them out if the listing has the version `settled`.
  virtual reconciler::ListingTaken List(Provider& provider, uint64_t settled, absl::Time deadline);
  virtual absl::StatusOr<ConfigPtr> LoadConfig() = 0;
  virtual absl::StatusOr<std::shared_ptr<Provider>> MakeProvider(
      const config::ClusterConfig& config) = 0;
  // Called with each config that takes effect.
  virtual void KeepConfig(const config::ClusterConfig& /*config*/) {}
  // Whether the user has just confirmed that this config may end running work. True only once.
  virtual bool TakeEditConfirmation(const config::ClusterConfig& /*config*/) { return false; }
  virtual absl::StatusOr<OperatorRequest> LoadRequest() { return OperatorRequest(); }
  virtual absl::Status Save(const Records& records) = 0;
  // Sets the worker up and starts Ray on it.
  virtual absl::Status SetUpWorker(const SetupJob& job) = 0;
  // Keeps a worker on which Ray runs in line with the config.
  virtual absl::Status UpdateWorker(const SetupJob& job) = 0;
};

// Callbacks for logs, metrics and status. All run on the loop's thread.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void OnInput(const reconciler::Input& /*input*/) {}
  virtual void OnEvent(const Event& /*event*/) {}
  virtual void OnCommand(const reconciler::Command& /*command*/) {}
  // After the events and the commands of a step that began at `began_at`.
  virtual void OnStep(const reconciler::State& /*state*/, absl::Time /*began_at*/) {}
  // A launch, a setup or a drain has ended, or an edit of the config has been refused.
  virtual void OnCallEnded(Lane /*lane*/, absl::Duration /*time*/, bool /*ok*/) {}
  // Log lines that are not events.
  virtual void OnInfo(const std::string& /*line*/) {}
  virtual void OnWarning(const std::string& /*line*/) {}
};

}  // namespace autoscaler::loop
