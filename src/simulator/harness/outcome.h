#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "simulator/world/scheduler.h"

namespace autoscaler::harness {

// The cluster at one instant. A machine is paid for, and so counted, from its launch.
struct Levels {
  double workers = 0;
  double waiting = 0;
  double running = 0;
  double cpus = 0;
  double used_cpus = 0;
  double gpus = 0;
  double used_gpus = 0;
  // The total price of the machines that have a price, and the number of machines that have none.
  double price_per_hour = 0;
  int64_t unpriced = 0;
};

struct Sample {
  absl::Duration at;
  Levels levels;
};

struct TypeUsage {
  int64_t launched = 0;
  int64_t peak = 0;
  int64_t at_end = 0;
  double hours = 0;
  // Of the machines that had a price. Unset if none had.
  std::optional<double> cost;
  bool has_unpriced = false;
  // For a family.
  std::map<std::string, int64_t> launched_by_offering;
};

// The result of running a workload on one cluster file.
struct Outcome {
  // Of the cluster file.
  std::string name;
  absl::Duration duration;
  // Both leave out the machines whose price is unknown, and are unset if that leaves nothing.
  std::optional<double> cost;
  std::optional<double> final_price_per_hour;
  // Of the cheapest fleet for what ran at each instant. Unset if a price for that is unknown.
  std::optional<double> ideal_cost;
  // How many machines had no price over the whole run, the head included.
  int64_t unpriced_nodes = 0;
  // From submission to start, of the work that started.
  std::optional<absl::Duration> median_wait;
  std::optional<absl::Duration> p95_wait;
  std::optional<absl::Duration> longest_wait;
  // Used divided by paid for. Unset if the cluster never had that resource.
  std::optional<double> cpu_utilisation;
  std::optional<double> gpu_utilisation;
  int64_t peak_workers = 0;
  double mean_workers = 0;
  int64_t workers_launched = 0;
  world::Progress work;
  // The head included.
  std::map<std::string, TypeUsage> node_types;
  // Evenly spaced, and at most about a thousand.
  std::vector<Sample> timeline;
  // What had to be assumed, and why any work never started.
  std::vector<std::string> notes;
};

// What `simulate` reports.
struct Results {
  // One, or two to compare.
  std::vector<Outcome> outcomes;
  // Of a replay: what really happened, as far as the history tells, and when. Its notes say what
  // the replay cannot know.
  std::optional<Outcome> recorded;
  absl::Time recorded_from;
  absl::Time recorded_to;

  // `recorded`, if any, and then the outcomes.
  std::vector<const Outcome*> Columns() const {
    std::vector<const Outcome*> columns;
    if (recorded) columns.push_back(&*recorded);
    for (const Outcome& outcome : outcomes) columns.push_back(&outcome);
    return columns;
  }
};

}  // namespace autoscaler::harness
