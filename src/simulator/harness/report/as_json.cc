#include "model/known_price.h"
#include "simulator/harness/report/report.h"

namespace autoscaler::harness {
namespace {

Value SecondsOrNull(std::optional<absl::Duration> duration) {
  return duration ? Value(static_cast<double>(absl::ToInt64Milliseconds(*duration)) / 1000)
                  : Value();
}

Value NodeTypesAsValue(const Outcome& outcome) {
  Value::Map types;
  for (const auto& [name, usage] : outcome.node_types) {
    types.emplace_back(name, Value::Map{{"launched", usage.launched},
                                        {"peak", usage.peak},
                                        {"at_end", usage.at_end},
                                        {"hours", usage.hours},
                                        {"cost", usage.cost}});
    const auto& offerings = usage.launched_by_offering;
    if (offerings.empty()) continue;
    types.back().second.Set("launched_offerings", Value::Map(offerings.begin(), offerings.end()));
  }
  return types;
}

Value TimelineAsValue(const Outcome& outcome) {
  Value::List timeline;
  for (const auto& [at, levels] : outcome.timeline) {
    timeline.emplace_back(
        Value::Map{{"at_seconds", absl::ToInt64Seconds(at)},
                   {"workers", static_cast<int64_t>(levels.workers)},
                   {"waiting", static_cast<int64_t>(levels.waiting)},
                   {"running", static_cast<int64_t>(levels.running)},
                   {"cpus", levels.cpus},
                   {"used_cpus", levels.used_cpus},
                   {"gpus", levels.gpus},
                   {"used_gpus", levels.used_gpus},
                   {"price_per_hour", KnownPrice(levels.price_per_hour, levels.unpriced)}});
  }
  return timeline;
}

Value WaitsAsValue(const Outcome& outcome) {
  return Value::Map{{"median", SecondsOrNull(outcome.median_wait)},
                    {"p95", SecondsOrNull(outcome.p95_wait)},
                    {"longest", SecondsOrNull(outcome.longest_wait)}};
}

Value RecordedAsValue(const Results& results) {
  const Outcome& outcome = *results.recorded;
  return Value::Map{
      {"from", absl::ToUnixSeconds(results.recorded_from)},
      {"to", absl::ToUnixSeconds(results.recorded_to)},
      {"cost", outcome.cost},
      {"unpriced_nodes", outcome.unpriced_nodes},
      {"wait_seconds", WaitsAsValue(outcome)},
      {"workers", Value::Map{{"peak", outcome.peak_workers}, {"mean", outcome.mean_workers}}},
      {"work", Value::Map{{"running", outcome.work.running}, {"finished", outcome.work.finished}}},
      {"notes", Value::List(outcome.notes.begin(), outcome.notes.end())}};
}

Value OutcomeAsValue(const Outcome& outcome) {
  return Value::Map{{"config", outcome.name},
                    {"cost", outcome.cost},
                    {"ideal_cost", outcome.ideal_cost},
                    {"final_price_per_hour", outcome.final_price_per_hour},
                    {"unpriced_nodes", outcome.unpriced_nodes},
                    {"wait_seconds", WaitsAsValue(outcome)},
                    {"utilisation", Value::Map{{"CPU", outcome.cpu_utilisation},
                                               {"GPU", outcome.gpu_utilisation}}},
                    {"workers", Value::Map{{"peak", outcome.peak_workers},
                                           {"mean", outcome.mean_workers},
                                           {"launched", outcome.workers_launched}}},
                    {"work", world::ToValue(outcome.work)},
                    {"node_types", NodeTypesAsValue(outcome)},
                    {"notes", Value::List(outcome.notes.begin(), outcome.notes.end())},
                    {"timeline", TimelineAsValue(outcome)}};
}

}  // namespace

Value ReportAsValue(const Results& results) {
  Value report = Value::Map{
      {"version", 1}, {"simulated_seconds", SecondsOrNull(results.outcomes.front().duration)}};
  if (results.recorded) report.Set("recorded", RecordedAsValue(results));
  for (const Outcome& outcome : results.outcomes) {
    report.Edit("results").Append(OutcomeAsValue(outcome));
  }
  return report;
}

}  // namespace autoscaler::harness
