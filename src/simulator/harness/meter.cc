#include "simulator/harness/meter.h"

#include <algorithm>

#include "model/known_price.h"
#include "support/millionths.h"

namespace autoscaler::harness {
namespace {

constexpr size_t kMostSamples = 1024;

std::optional<double> Share(double used, double paid) {
  return paid > 0 ? std::optional(used / paid) : std::nullopt;
}

}  // namespace

void Meter::HoldUntil(absl::Time end) {
  if (end <= stage_.now()) return;
  const double hours = absl::ToDoubleHours(end - stage_.now());
  const Levels levels = CurrentLevels();
  for (const auto level :
       {&Levels::workers, &Levels::cpus, &Levels::used_cpus, &Levels::gpus, &Levels::used_gpus}) {
    totals_.*level += levels.*level * hours;
  }
  peak_workers_ = std::max(peak_workers_, levels.workers);
  for (const auto& [name, totals] : stage_.cloud.totals_by_type()) {
    TypeUsage& usage = types_[name];
    usage.hours += static_cast<double>(totals.count) * hours;
    usage.peak = std::max(usage.peak, totals.count);
    usage.at_end = totals.count;
    usage.has_unpriced |= totals.unpriced > 0;
    if (totals.count > totals.unpriced)
      usage.cost = usage.cost.value_or(0) + totals.price_per_hour * hours;
  }
  AddSamples(levels, end - absl::UnixEpoch());
}

void Meter::CountLaunch(const LaunchRequest& request, int64_t count) {
  TypeUsage& usage = types_[request.node_type.name];
  usage.launched += count;
  if (request.offering) usage.launched_by_offering[request.offering->id] += count;
}

Outcome Meter::Read() const {
  const double hours = absl::ToDoubleHours(stage_.elapsed());
  const Levels last = CurrentLevels();
  Outcome outcome{.duration = stage_.elapsed(),
                  .final_price_per_hour = KnownPrice(last.price_per_hour, last.unpriced),
                  .median_wait = WaitAtQuantile(count_by_wait_, 0.5),
                  .p95_wait = WaitAtQuantile(count_by_wait_, 0.95),
                  .longest_wait = WaitAtQuantile(count_by_wait_, 1),
                  .cpu_utilisation = Share(totals_.used_cpus, totals_.cpus),
                  .gpu_utilisation = Share(totals_.used_gpus, totals_.gpus),
                  .peak_workers = static_cast<int64_t>(peak_workers_),
                  .mean_workers = Share(totals_.workers, hours).value_or(0),
                  .work = stage_.ray.scheduler().progress(),
                  .timeline = timeline_};
  double cost = 0;
  for (const auto& [name, metered] : types_) {
    if (metered.peak == 0) continue;
    TypeUsage& usage = outcome.node_types[name] = metered;
    const world::TypeTotals& totals = stage_.cloud.totals_by_type().at(name);
    usage.hours += absl::ToDoubleHours(totals.unused_billed_time);
    if (usage.cost) *usage.cost += totals.unused_billed_cost;
    cost += usage.cost.value_or(0);
    if (usage.has_unpriced) outcome.unpriced_nodes += std::max(usage.launched, usage.peak);
    outcome.workers_launched += usage.launched;
  }
  outcome.cost = KnownPrice(cost, outcome.unpriced_nodes);
  return outcome;
}

Levels Meter::CurrentLevels() const {
  const world::Scheduler& scheduler = stage_.ray.scheduler();
  Levels levels{.workers = static_cast<double>(stage_.cloud.machines().size()) - 1,
                .waiting = static_cast<double>(scheduler.progress().waiting),
                .running = static_cast<double>(scheduler.progress().running),
                .used_cpus = scheduler.used_cpus(),
                .used_gpus = scheduler.used_gpus()};
  for (const auto& [name, totals] : stage_.cloud.totals_by_type()) {
    levels.cpus += totals.cpus;
    levels.gpus += totals.gpus;
    levels.price_per_hour += totals.price_per_hour;
    levels.unpriced += totals.unpriced;
  }
  levels.price_per_hour = ToMillionths(levels.price_per_hour);
  return levels;
}

void Meter::AddSamples(const Levels& levels, absl::Duration end) {
  while (sample_interval_ * timeline_.size() < end) {
    timeline_.push_back({sample_interval_ * timeline_.size(), levels});
    if (timeline_.size() < kMostSamples) continue;
    for (size_t i = 0; i < kMostSamples / 2; ++i) timeline_[i] = timeline_[2 * i];
    timeline_.resize(kMostSamples / 2);
    sample_interval_ *= 2;
  }
}

std::optional<absl::Duration> WaitAtQuantile(const std::map<absl::Duration, int64_t>& count_by_wait,
                                             double quantile) {
  double total = 0;
  for (const auto& [waited, count] : count_by_wait) total += static_cast<double>(count);
  double so_far = 0;
  for (const auto& [waited, count] : count_by_wait) {
    so_far += static_cast<double>(count);
    if (so_far >= quantile * total) return waited;
  }
  return std::nullopt;
}

}  // namespace autoscaler::harness
