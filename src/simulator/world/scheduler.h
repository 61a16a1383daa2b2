#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/survey.h"
#include "simulator/world/agenda.h"
#include "simulator/world/placement.h"
#include "simulator/world/raylet.h"
#include "simulator/world/work.h"

namespace autoscaler::world {

// Counts of tasks, actors and placement groups. A placement group counts as one.
struct Progress {
  int64_t waiting = 0;
  int64_t running = 0;
  int64_t finished = 0;
  // How often one of them lost its node and had to start again.
  int64_t interrupted = 0;
  // How often a restartable actor was restarted on purpose.
  int64_t moved = 0;
};

Value ToValue(const Progress& progress);

struct Job {
  Work work;
  Progress progress;
};

// Queues work, places it when there is room, and ends it when its time is up. Work is kept by
// shape and count, and a node is looked at only when its room or the queue has grown.
class Scheduler {
 public:
  // `on_idle` is called when a node's last work ends.
  Scheduler(Agenda& agenda, Raylets& raylets, uint64_t seed, std::function<void(Raylet&)> on_idle)
      : agenda_(agenda), raylets_(raylets), on_idle_(std::move(on_idle)), placer_(seed) {}

  // Gives the job's index in jobs().
  size_t Submit(Work work);
  void Cancel(size_t job);

  // Queues an actor again; false if it is not on the node. One that is not restartable starts over,
  // as if its node were lost.
  bool RestartActor(const Raylet& node, absl::string_view actor_id);

  // Call it when a node joins, or gets back resources that no work held.
  void OfferRoom(const Raylet& node);
  // Call it before the node is destroyed. Its work waits again.
  void NodeLost(Raylet& node);

  // The pending tasks, actors and placement groups. Ray::Observe adds `request_resources`.
  Demand Waiting() const;
  std::vector<Occupant> OccupantsOf(const Raylet& node) const;
  const std::deque<Job>& jobs() const { return jobs_; }
  const Progress& progress() const { return progress_; }
  double used_cpus() const { return used_cpus_.ToDouble(); }
  double used_gpus() const { return used_gpus_.ToDouble(); }

  // Called whenever work starts, with how long the work had waited.
  using StartListener = std::function<void(const Work&, absl::Duration waited, int64_t count)>;
  void OnStart(StartListener listener) { on_start_ = std::move(listener); }
  // Called whenever more or less of some work runs.
  using RunningListener = std::function<void(const Work&, int64_t change)>;
  void OnRunning(RunningListener listener) { on_running_ = std::move(listener); }

 private:
  // What an actor keeps when it is moved.
  struct Moved {
    int64_t run;
    absl::Time started_at;
    absl::Time ends_at;
  };
  struct Queued {
    size_t job;
    int64_t count;
    absl::Time since;
    std::optional<Moved> moved;
  };
  // A batch of tasks that started together on one node, one restartable actor, or one placement
  // group.
  struct Run {
    size_t job;
    int64_t count;
    std::vector<Lease> leases;
    absl::Time waiting_since;
    // The infinite future while a placement group lacks a bundle.
    absl::Time ends_at = absl::InfiniteFuture();
    absl::Time started_at;
    bool was_moved = false;
  };

  void Enqueue(const Queued& queued);
  void Interrupt(const Run& run);
  void PlaceSoon();
  void Place();
  void PlaceGroups(const std::vector<Raylet*>& all, const std::vector<Raylet*>& roomier);
  void PlaceQueue(std::deque<Queued>& queue, const std::vector<Raylet*>& nodes);
  void StartRun(const Queued& queued, Lease lease);
  void Start(int64_t id, Run& run);
  void Finish(int64_t id);
  void Hold(int64_t id, const Lease& lease);
  // Gives back what the run holds on `only`, or everywhere if that is null.
  void Release(int64_t id, Run& run, const Raylet* only);
  void Count(size_t job, int64_t Progress::* counter, int64_t change);

  Agenda& agenda_;
  Raylets& raylets_;
  std::function<void(Raylet&)> on_idle_;
  StartListener on_start_ = [](const Work&, absl::Duration, int64_t) {};
  RunningListener on_running_ = [](const Work&, int64_t) {};
  TaskPlacer placer_;

  std::deque<Job> jobs_;
  std::map<Shape, std::deque<Queued>> queues_;
  std::map<int64_t, Run> runs_;
  std::set<int64_t> waiting_groups_;
  int64_t next_run_ = 0;
  Progress progress_;
  Amount used_cpus_;
  Amount used_gpus_;

  // What has changed since work was last placed.
  std::set<std::string> roomier_nodes_;
  std::set<Shape> new_shapes_;
  bool new_groups_ = false;
  bool placing_soon_ = false;
};

}  // namespace autoscaler::world
