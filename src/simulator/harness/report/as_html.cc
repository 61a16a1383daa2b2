#include <algorithm>

#include "absl/strings/str_cat.h"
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
std::string LevelChart(const Results& results, std::string title, Level level,
                       Level used = nullptr) {
  const std::vector<const Outcome*> columns = results.Columns();
  const int count = static_cast<int>(columns.size());
  const int first_outcome = results.recorded ? 1 : 0;
  const bool is_recorded = level == &Levels::workers || level == &Levels::price_per_hour;
  Chart chart{.title = std::move(title), .length = columns.front()->duration};
  bool has_any = false;
  for (int i = is_recorded ? 0 : first_outcome; i < count; ++i) {
    const Outcome& outcome = *columns[i];
    const std::string name = count > 1 ? outcome.name : used != nullptr ? "paid for" : "";
    const int colour = i < first_outcome ? 2 : i - first_outcome;
    chart.series.push_back(
        SeriesOf(outcome, level, {.name = name, .colour = colour, .lines_above = count - 1 - i}));
    if (used != nullptr) {
      chart.series.push_back(
          SeriesOf(outcome, used, {.name = "used", .colour = 1, .dashed = true}));
    }
    has_any = has_any || std::ranges::any_of(outcome.timeline, [&](const Sample& sample) {
                return sample.levels.*level > 0;
              });
  }
  return has_any ? ChartToHtml(chart) : "";
}

// Four lines in one chart would hide each other.
std::string UsageCharts(const Results& results, const std::string& title, Level paid, Level used) {
  if (results.Columns().size() == 1) return LevelChart(results, title, paid, used);
  return LevelChart(results, title + " paid for", paid) +
         LevelChart(results, title + " used", used);
}

std::string NotesToHtml(const Outcome& outcome) {
  std::string html;
  for (const std::string& note : outcome.notes) {
    absl::StrAppend(&html, "<p>", EscapeHtml(note), "</p>\n");
  }
  return html;
}

}  // namespace

std::string ReportAsHtml(const Results& results, absl::string_view workload_name) {
  const std::string title =
      absl::StrCat(results.recorded ? "Replay of " : "Simulation of ", workload_name);
  std::string body = absl::StrCat("<h1>", EscapeHtml(title), "</h1>\n<p>", Headline(results),
                                  " A machine is paid for from its launch.</p>\n",
                                  TableToHtml(SummaryRows(results)));
  const bool has_unpriced = std::ranges::any_of(results.Columns(), &Outcome::unpriced_nodes);
  absl::StrAppend(
      &body, "<div class=\"charts\">\n", LevelChart(results, "Workers", &Levels::workers),
      LevelChart(results, has_unpriced ? "Dollars an hour, at least" : "Dollars an hour",
                 &Levels::price_per_hour),
      LevelChart(results, "Work waiting", &Levels::waiting),
      LevelChart(results, "Work running", &Levels::running),
      UsageCharts(results, "CPUs", &Levels::cpus, &Levels::used_cpus),
      UsageCharts(results, "GPUs", &Levels::gpus, &Levels::used_gpus), "</div>\n");
  for (const Outcome& outcome : results.outcomes) {
    absl::StrAppend(&body, "<h2>", EscapeHtml(outcome.name), "</h2>\n",
                    TableToHtml(NodeTypeRows(outcome)), NotesToHtml(outcome));
  }
  if (results.recorded) {
    absl::StrAppend(&body, "<h2>About the replay</h2>\n", NotesToHtml(*results.recorded));
  }
  return HtmlPage(title, body);
}

}  // namespace autoscaler::harness
