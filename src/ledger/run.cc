#include "ledger/run.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "absl/time/civil_time.h"
#include "support/clock.h"

namespace autoscaler::ledger {
namespace {

constexpr absl::Duration kLongestGuess = absl::Hours(1);
// A guess that is off by no more than this is not worth a warning.
constexpr absl::Duration kHarmlessGuess = absl::Minutes(1);
// A longer span comes from a wrong clock.
constexpr absl::Duration kLongestSpan = absl::Hours(24 * 3650);

// Merges the oldest day into the charges without a day. False if that would be the latest day.
bool MergeOldestDay(Run& run) {
  std::vector<Charge>& charges = run.charges;
  const auto first = std::ranges::upper_bound(charges, "", std::less(), &Charge::day);
  if (first == charges.end() || first->day == charges.back().day) return false;
  const auto end = std::ranges::upper_bound(charges, first->day, {}, &Charge::day);
  std::vector<Charge> oldest(first, end);
  charges.erase(first, end);
  for (Charge& charge : oldest) {
    charge.day.clear();
    AddCharge(charge, run);
  }
  return true;
}

// Keeps the jobs that may still be running, and then the dearest.
void DropCheapJobs(Run& run) {
  std::ranges::sort(run.jobs, std::greater(), [&](const JobCharge& job) {
    const bool is_recent = run.billed_to - job.last_seen_at < absl::Minutes(10);
    return std::tuple(is_recent, job.spend.dollars, job.spend.hours);
  });
  run.jobs.resize(kMostJobs * 9 / 10);
  std::ranges::sort(run.jobs, {}, &JobCharge::Key);
}

}  // namespace

Spend Run::Total() const {
  Spend total;
  for (const Charge& charge : charges) total.Add(charge.spend);
  return total;
}

void AddCharge(const Charge& charge, Run& run) {
  const auto place = std::ranges::lower_bound(run.charges, charge.Key(), {}, &Charge::Key);
  if (place == run.charges.end() || place->Key() != charge.Key()) {
    run.charges.insert(place, charge);
    return;
  }
  place->spend.Add(charge.spend);
  place->ideal += charge.ideal;
}

void AddHourly(const Charge& hourly, absl::Time from, absl::Time to, Run& run) {
  const absl::TimeZone utc = absl::UTCTimeZone();
  to = ToWall(to);
  for (from = std::max(ToWall(from), to - kLongestSpan); from < to;) {
    const absl::CivilDay day = absl::ToCivilDay(from, utc);
    const absl::Time until = std::min(to, absl::FromCivil(day + 1, utc));
    const double hours = absl::ToDoubleHours(until - from);
    Charge charge = hourly;
    charge.day = absl::FormatCivilTime(day);
    charge.spend = {};
    charge.spend.Add(hourly.spend, hours);
    charge.ideal *= hours;
    AddCharge(charge, run);
    from = until;
  }
}

Charge HourlyCharge(const Machine& machine, Use use) {
  return {.node_type = machine.node_type,
          .instance_type = machine.instance_type,
          .market = machine.market,
          .use = use,
          .spend = machine.OneHour(),
          .ideal = machine.OneHour().dollars};
}

void BillUnwatched(absl::Time until, const std::set<MachineKey>& alive, Run& run) {
  const absl::Time from = run.billed_to;
  until = std::max(until, from);
  const absl::Duration guess = std::min((until - from) / 2, kLongestGuess);
  Run of_alive;
  Run of_gone;
  for (const Machine& machine : run.running) {
    const bool is_alive = alive.contains(machine.Key());
    AddCharge(HourlyCharge(machine, Use::kUnwatched), is_alive ? of_alive : of_gone);
    if (!is_alive && guess > kHarmlessGuess) ++run.guessed_ends;
  }
  for (const Charge& hourly : of_gone.charges) AddHourly(hourly, from, from + guess, run);
  run.billed_to = from + guess;
  EndMachines(alive, run);
  for (const Charge& hourly : of_alive.charges) AddHourly(hourly, from, until, run);
  if (!run.running.empty()) run.billed_to = until;
}

void EndMachines(const std::set<MachineKey>& kept, Run& run) {
  for (Machine& machine : std::exchange(run.running, {})) {
    if (!kept.contains(machine.Key())) machine.ended_at = run.billed_to;
    (machine.ended_at ? run.ended : run.running).push_back(std::move(machine));
  }
}

std::set<MachineKey> KeysOf(const std::vector<Machine>& machines) {
  std::set<MachineKey> keys;
  for (const Machine& machine : machines) keys.insert(machine.Key());
  return keys;
}

void Trim(Run& run) {
  if (run.ended.size() > kMostEndedMachines) {
    run.ended.erase(run.ended.begin(), run.ended.end() - kMostEndedMachines);
  }
  while (run.charges.size() > kMostCharges && MergeOldestDay(run)) {
  }
  if (run.jobs.size() > kMostJobs) DropCheapJobs(run);
}

bool Merge(Run run, std::vector<Run>& runs) {
  const auto lateness = [](const Run& copy) {
    return std::pair(copy.watched_hours, copy.ended_at.has_value());
  };
  if (const auto copy = std::ranges::find(runs, run.id, &Run::id); copy != runs.end()) {
    if (lateness(run) <= lateness(*copy)) return false;
    runs.erase(copy);
  }
  const auto place = std::ranges::upper_bound(runs, run.began_at, {}, &Run::began_at);
  runs.insert(place, std::move(run));
  return true;
}

void EndSuperseded(std::vector<Run>& runs) {
  for (size_t i = 0; i + 1 < runs.size(); ++i) {
    Run& run = runs[i];
    if (run.ended_at) continue;
    const Run& next = runs[i + 1];
    std::set<MachineKey> alive = KeysOf(next.running);
    alive.merge(KeysOf(next.ended));
    BillUnwatched(next.began_at, alive, run);
    EndMachines({}, run);
    run.ended_at = run.billed_to;
  }
}

}  // namespace autoscaler::ledger
