#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/time/time.h"
#include "status/cost.h"

// The ledger's contents. Nothing here has I/O.
namespace autoscaler::ledger {

using status::Spend;
using status::Use;

// The instance id and the launch request. Fixed hosts and stopped machines come back under one id.
using MachineKey = std::pair<std::string, std::string>;

struct Machine {
  std::string instance_id;
  std::string request_id;
  std::string node_type;
  // These two only for a family's machine.
  std::string instance_type;
  std::string zone;
  std::string market;
  // The latest that was known.
  std::optional<double> price_per_hour;
  absl::Time began_at;
  std::optional<absl::Time> ended_at;

  MachineKey Key() const { return {instance_id, request_id}; }
  Spend OneHour() const { return {price_per_hour.value_or(0), 1, price_per_hour ? 0.0 : 1.0}; }
};

// What like machines cost on one day, for one use.
struct Charge {
  // "2026-01-31" in UTC. Empty for the days that have been merged to keep the ledger small.
  std::string day;
  std::string node_type;
  std::string instance_type;
  std::string market;
  Use use = Use::kUnwatched;
  Spend spend;
  // Its share of the ideal price.
  double ideal = 0;

  auto Key() const { return std::tie(day, node_type, instance_type, market, use); }
};

// A job's share of the busy machines.
struct JobCharge {
  std::string session;
  std::string job;
  // As in status::JobCost.
  std::string runs;
  absl::Time first_seen_at;
  absl::Time last_seen_at;
  Spend spend;

  auto Key() const { return std::tie(session, job); }
};

// A cluster from `up` to `down`, or for as long as one disk holds its daemon's files. Copies of a
// run have its id, so that ledgers can be merged any number of times and count nothing twice.
struct Run {
  std::string id;
  // Digests of the cluster's place and of its file, since a namesake may get the state folder next.
  // Commands set them on a run that has ended and on a copy. A daemon goes on with no such run.
  std::string place;
  std::string file;
  absl::Time began_at;
  // Every machine is charged up to this time, and no time is charged twice.
  absl::Time billed_to;
  std::optional<absl::Time> ended_at;
  // How long its daemons have watched. Of two copies, the one with more is the later.
  double watched_hours = 0;
  // How many machines went at an unknown time.
  int64_t guessed_ends = 0;
  std::vector<Machine> running;
  // Oldest first.
  std::vector<Machine> ended;
  // Both are sorted by Key.
  std::vector<Charge> charges;
  std::vector<JobCharge> jobs;

  Spend Total() const;
};

// The most that one run keeps, and also all earlier runs together.
inline constexpr size_t kMostEndedMachines = 10'000;
inline constexpr size_t kMostCharges = 20'000;
inline constexpr size_t kMostJobs = 5'000;

// Adds the charge to the run's own of the same key.
void AddCharge(const Charge& charge, Run& run);
// Adds `hourly`, whose day is left empty, for each hour of the span and to the days that it covers.
void AddHourly(const Charge& hourly, absl::Time from, absl::Time to, Run& run);
// One hour of the machine, with the ideal equal to its price.
Charge HourlyCharge(const Machine& machine, Use use);

// Bills the running machines up to `until` as unwatched. One that is not among `alive` went at an
// unknown time: it is billed for half the span, but at most an hour, and ends.
void BillUnwatched(absl::Time until, const std::set<MachineKey>& alive, Run& run);
// Ends the running machines, apart from `kept`, at the time that they are billed to.
void EndMachines(const std::set<MachineKey>& kept, Run& run);
std::set<MachineKey> KeysOf(const std::vector<Machine>& machines);

// Brings the run within the limits above. No total changes.
void Trim(Run& run);

// Adds the run to `runs`, which are oldest first, unless they have a copy that is as late. Returns
// whether they changed.
bool Merge(Run run, std::vector<Run>& runs);
// Ends each open run but the last, such as that of a head that was replaced. Its machines are
// billed until the next run began.
void EndSuperseded(std::vector<Run>& runs);

}  // namespace autoscaler::ledger
