#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "simulator/harness/report/report.h"
#include "simulator/harness/report/tables.h"
#include "support/chart.h"
#include "support/html.h"

namespace autoscaler::harness {
namespace {

using Level = double Levels::*;

Chart::Series SeriesOf(const Outcome& outcome, Level level, Chart::Series series) {
  for (const Sample& sample : outcome.timeline) {
    series.points.push_back({sample.at, sample.levels.*level});
  }
  return series;
}

// A line for each outcome, and a dashed one for the part that is `used`. Empty if `level` stays 0.
std::string LevelChart(const std::vector<Outcome>& outcomes, std::string title, Level level,
                       Level used = nullptr) {
  Chart chart{.title = std::move(title), .length = outcomes.front().duration};
  bool has_any = false;
  for (int i = 0; i < std::ssize(outcomes); ++i) {
    const Outcome& outcome = outcomes[i];
    const std::string name = outcomes.size() > 1 ? outcome.name : used != nullptr ? "paid for" : "";
    chart.series.push_back(SeriesOf(outcome, level, {.name = name, .colour = i}));
    if (used != nullptr) {
      const int colour = outcomes.size() > 1 ? i : 1;
      chart.series.push_back(
          SeriesOf(outcome, used, {.name = "used", .colour = colour, .dashed = true}));
    }
    has_any = has_any || std::ranges::any_of(outcome.timeline, [&](const Sample& sample) {
                return sample.levels.*level > 0;
              });
  }
  return has_any ? ChartToHtml(chart) : "";
}

}  // namespace

std::string ReportAsHtml(const std::vector<Outcome>& outcomes, absl::string_view workload_name) {
  const std::string title = absl::StrCat("Simulation of ", workload_name);
  std::string body = absl::StrCat(
      "<h1>", EscapeHtml(title), "</h1>\n<p>", BriefDuration(outcomes.front().duration),
      " of simulated time. A machine is paid for from its launch.</p>\n",
      TableToHtml(SummaryRows(outcomes)));
  const bool has_unpriced = outcomes.front().unpriced_nodes + outcomes.back().unpriced_nodes > 0;
  absl::StrAppend(
      &body, "<div class=\"charts\">\n", LevelChart(outcomes, "Workers", &Levels::workers),
      LevelChart(outcomes, has_unpriced ? "Dollars an hour, at least" : "Dollars an hour",
                 &Levels::price_per_hour),
      LevelChart(outcomes, "Work waiting", &Levels::waiting),
      LevelChart(outcomes, "Work running", &Levels::running),
      LevelChart(outcomes, "CPUs", &Levels::cpus, &Levels::used_cpus),
      LevelChart(outcomes, "GPUs", &Levels::gpus, &Levels::used_gpus), "</div>\n");
  for (const Outcome& outcome : outcomes) {
    absl::StrAppend(&body, "<h2>", EscapeHtml(outcome.name), "</h2>\n",
                    TableToHtml(NodeTypeRows(outcome)));
    for (const std::string& note : outcome.notes) {
      absl::StrAppend(&body, "<p>", EscapeHtml(note), "</p>\n");
    }
  }
  return HtmlPage(title, body);
}

}  // namespace autoscaler::harness
