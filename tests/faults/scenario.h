#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simulator/harness/rig/rig.h"
#include "simulator/harness/workload.h"

namespace autoscaler::faults {

// Work arrives, and harm to machines begins, before this. All faults are over some minutes later.
inline constexpr absl::Duration kStormLength = absl::Minutes(6);

// An edit that renames a type adds this to its name.
inline constexpr char kRenamedSuffix[] = "-renamed";

// The name that a type had before any edit.
absl::string_view FirstName(absl::string_view node_type);

// What the cloud charges for a machine, whether the cluster file says so or not.
double TruePrice(const Instance& machine);

// The cluster file is edited, and put right again once the storm is over.
struct Edit {
  absl::Duration at;
  Policy policy;
  // It may leave a worker no place.
  bool tightens = false;
};

// A machine that somebody else starts.
struct Stranger {
  absl::Duration at;
  Tags tags;
};

// Everything that one seed stands for. All of its work can run within the policy's limits.
struct Scenario {
  Policy policy;
  harness::RigOptions rig;
  std::vector<harness::Arrival> arrivals;
  std::vector<harness::Fault> faults;
  std::vector<Edit> edits;
  std::vector<Stranger> strangers;
  // From these times on, the daemon is killed just as it next acts.
  std::vector<absl::Duration> ambushes;
  // `request_resources`, for the length of the storm.
  std::vector<Request> floor;
  // Set where no machine fails and each task needs one of its own: any more is a duplicate.
  std::optional<int64_t> workers_needed;
  // Set where the only harm to machines is that most of them lose Ray at once, for less time than
  // the breaker holds.
  bool is_outage = false;
  // Set where the work looks as if it fits the type `cpu`, and cannot run there: how many nodes of
  // that type it would need.
  std::optional<int64_t> bought_in_vain;
  // Set where nothing goes wrong but preemptions of full workers, with time to replace them.
  bool is_preemption = false;
  // Set where no machine fails, and from this time on only actors run that outlast the storm by
  // far.
  std::optional<absl::Duration> steady_from;
  // With `steady_from`, if the actors may all move: the most that their fleet may then cost.
  std::optional<double> settled_price;
  // Set where only idle workers of a minimum are replaced: how many must run at every moment.
  std::optional<int64_t> workers_kept;
};

Scenario DrawScenario(uint64_t seed);

}  // namespace autoscaler::faults
