#include "ledger/meter.h"

#include <algorithm>
#include <map>
#include <utility>

#include "status/status.h"

namespace autoscaler::ledger {

bool Meter::AdvanceTo(absl::Time now) {
  if (now - read_at_ > status::kLongestSilence) return false;
  if (now <= run_.billed_to) return true;
  const absl::Time from = std::exchange(run_.billed_to, now);
  const double hours = absl::ToDoubleHours(now - from);
  run_.watched_hours += hours;
  for (const Charge& hourly : hourly_) AddHourly(hourly, from, now, run_);
  for (const JobCharge& hourly : hourly_jobs_) {
    auto job = std::ranges::lower_bound(run_.jobs, hourly.Key(), {}, &JobCharge::Key);
    if (job == run_.jobs.end() || job->Key() != hourly.Key()) {
      job = run_.jobs.insert(job,
                             {.session = hourly.session, .job = hourly.job, .first_seen_at = from});
    }
    if (job->runs.empty()) job->runs = hourly.runs;
    job->last_seen_at = now;
    job->spend.Add(hourly.spend, hours);
  }
  return true;
}

bool Meter::Take(Reading reading) {
  const absl::Time from = run_.billed_to;
  const absl::Time now = std::max(reading.at, from);
  const size_t ended_before = run_.ended.size();
  std::set<MachineKey> alive;
  for (const Reading::InUse& one : reading.machines) alive.insert(one.machine.Key());
  const bool was_watching = AdvanceTo(now);
  if (!was_watching) BillUnwatched(now, alive, run_);
  run_.billed_to = now;
  EndMachines(alive, run_);
  bool has_changed = run_.ended.size() != ended_before;

  std::map<MachineKey, Machine> known;
  for (Machine& machine : std::exchange(run_.running, {}))
    known[machine.Key()] = std::move(machine);
  for (auto& [machine, use] : reading.machines) {
    if (const auto before = known.find(machine.Key()); before != known.end()) {
      machine.began_at = before->second.began_at;
      if (!machine.price_per_hour) machine.price_per_hour = before->second.price_per_hour;
      if (machine.market.empty()) machine.market = before->second.market;
    } else {
      has_changed = true;
      machine.began_at = std::clamp(machine.began_at, from, now);
      AddHourly(HourlyCharge(machine, was_watching ? use : Use::kUnwatched), machine.began_at, now,
                run_);
    }
    run_.running.push_back(machine);
  }
  read_at_ = now;
  KeepRates(std::move(reading));
  Trim(run_);
  return has_changed;
}

void Meter::KeepRates(Reading reading) {
  Run sums;
  for (const auto& [machine, use] : reading.machines) AddCharge(HourlyCharge(machine, use), sums);
  const double price = sums.Total().dollars;
  const double ideal = std::min(price, reading.ideal_price_per_hour.value_or(price));
  for (Charge& charge : sums.charges) charge.ideal *= price > 0 ? ideal / price : 0;
  hourly_ = std::move(sums.charges);
  hourly_jobs_ = std::move(reading.jobs);
}

}  // namespace autoscaler::ledger
