#include "ledger/report.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"

namespace autoscaler::ledger {
namespace {

using status::CostLine;
using status::JobCost;

// Less than this is left over from rounding.
constexpr double kLeastHours = 1e-6;

std::pair<double, double> Dearness(const Spend& spend) { return {spend.dollars, spend.hours}; }

std::vector<CostLine> LinesBy(std::string Charge::* name, std::span<const Run> runs) {
  std::map<std::string, CostLine> by_name;
  for (const Run& run : runs) {
    for (const Charge& charge : run.charges) {
      CostLine& line = by_name[charge.*name];
      line[charge.use].Add(charge.spend);
      if (name == &Charge::day) line.ideal = line.ideal.value_or(0) + charge.ideal;
    }
  }
  std::vector<CostLine> lines;
  for (auto& [key, line] : by_name) {
    line.name = key;
    lines.push_back(std::move(line));
  }
  if (name == &Charge::day) return lines;
  std::ranges::stable_sort(lines, std::greater(),
                           [](const CostLine& line) { return Dearness(line.Total()); });
  return lines;
}

std::vector<JobCost> JobsOf(std::span<const Run> runs, Spend busy) {
  std::map<std::pair<std::string, std::string>, JobCost> by_id;
  for (const Run& run : runs) {
    for (const JobCharge& charge : run.jobs) {
      const JobCost first = {charge.session, charge.job, charge.runs, charge.first_seen_at};
      by_id.try_emplace({charge.session, charge.job}, first).first->second.spend.Add(charge.spend);
      busy.Add(charge.spend, -1);
    }
  }
  std::vector<JobCost> jobs;
  jobs.reserve(by_id.size() + 1);
  for (auto& [id, job] : by_id) jobs.push_back(std::move(job));
  busy.dollars = std::max(busy.dollars, 0.0);
  if (busy.unpriced_hours < kLeastHours) busy.unpriced_hours = 0;
  if (busy.hours >= kLeastHours) jobs.push_back({.spend = busy});
  std::ranges::stable_sort(jobs, std::greater(),
                           [](const JobCost& job) { return Dearness(job.spend); });
  return jobs;
}

}  // namespace

status::CostReport ReportOn(std::span<const Run> runs) {
  status::CostReport report = {.from = runs.front().began_at,
                               .to = runs.back().billed_to,
                               .runs = std::ssize(runs),
                               .last_run = runs.back().Total(),
                               .whole = {.ideal = 0},
                               .by_day = LinesBy(&Charge::day, runs),
                               .by_type = LinesBy(&Charge::node_type, runs),
                               .by_instance_type = LinesBy(&Charge::instance_type, runs),
                               .by_market = LinesBy(&Charge::market, runs)};
  std::erase_if(report.by_instance_type, [](const CostLine& line) { return line.name.empty(); });
  for (const CostLine& day : report.by_day) {
    for (const Use use : status::kUses) report.whole[use].Add(day[use]);
    *report.whole.ideal += *day.ideal;
  }
  report.by_job = JobsOf(runs, report.whole[Use::kBusy]);
  int64_t guessed = 0;
  for (const Run& run : runs) guessed += run.guessed_ends;
  if (guessed > 0) {
    report.warnings.push_back(absl::StrCat(
        guessed, guessed == 1 ? " machine" : " machines",
        " went at a time that the ledger does not know. Each is billed for half the time until it "
        "was missed, but at most an hour."));
  }
  return report;
}

}  // namespace autoscaler::ledger
