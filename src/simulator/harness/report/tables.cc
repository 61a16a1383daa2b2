#include "simulator/harness/report/tables.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/brief_duration.h"
#include "support/terminal_text.h"

namespace autoscaler::harness {
namespace {

using Figure = std::optional<double>;

struct Measure {
  std::string name;
  std::function<Figure(const Outcome&)> figure;
  std::string (*format)(double);
  // A history tells it.
  bool is_recorded = false;
};

std::string AsWait(double seconds) { return BriefDuration(absl::Seconds(seconds)); }
std::string AsShare(double share) { return absl::StrFormat("%.0f%%", 100 * share); }
std::string AsCount(double count) { return absl::StrFormat("%.0f", count); }
std::string AsMean(double mean) { return absl::StrFormat("%.1f", mean); }

Figure InSeconds(std::optional<absl::Duration> wait) {
  return wait ? Figure(absl::ToDoubleSeconds(*wait)) : std::nullopt;
}

std::vector<Measure> Measures() {
  const auto of_work = [](int64_t world::Progress::* counter) {
    return [counter](const Outcome& outcome) { return outcome.work.*counter; };
  };
  return {
      {"Ideal cost", &Outcome::ideal_cost, Dollars},
      {"Wait, median", [](const Outcome& o) { return InSeconds(o.median_wait); }, AsWait, true},
      {"Wait, p95", [](const Outcome& o) { return InSeconds(o.p95_wait); }, AsWait, true},
      {"Wait, longest", [](const Outcome& o) { return InSeconds(o.longest_wait); }, AsWait, true},
      {"CPU utilisation", &Outcome::cpu_utilisation, AsShare},
      {"GPU utilisation", &Outcome::gpu_utilisation, AsShare},
      {"Workers, peak", &Outcome::peak_workers, AsCount, true},
      {"Workers, mean", &Outcome::mean_workers, AsMean, true},
      {"Workers launched", &Outcome::workers_launched, AsCount},
      {"Work finished", of_work(&world::Progress::finished), AsCount, true},
      {"Work still running", of_work(&world::Progress::running), AsCount, true},
      {"Work still waiting", of_work(&world::Progress::waiting), AsCount},
      {"Work interrupted", of_work(&world::Progress::interrupted), AsCount},
      {"Actors moved", of_work(&world::Progress::moved), AsCount},
  };
}

std::string Change(Figure before, Figure after) {
  if (!before || !after || *before == 0 || before == after) return "";
  const double percent = 100 * (*after / *before - 1);
  return std::abs(percent) < 0.05 ? "" : absl::StrFormat("%+.1f%%", percent);
}

// The difference of two shares, as they are shown.
std::string ChangeOfShare(Figure before, Figure after) {
  if (!before || !after) return "";
  const double points = std::nearbyint(100 * *after) - std::nearbyint(100 * *before);
  if (points == 0) return "";
  return absl::StrFormat("%+.0f %s", points, std::abs(points) == 1 ? "point" : "points");
}

// Long paths would leave no room for the names of the rows.
std::string HeadingOf(const Outcome& outcome, const std::vector<Outcome>& all) {
  constexpr size_t kLongestPath = 20;
  const auto file_of = [](const Outcome& one) { return one.name.substr(one.name.rfind('/') + 1); };
  const bool is_unique = std::ranges::count(all, file_of(outcome), file_of) == 1;
  return is_unique && outcome.name.size() > kLongestPath ? file_of(outcome) : outcome.name;
}

// Adds no row if no column has a known cost.
void AddCostRow(const std::vector<const Outcome*>& columns, TableRows& rows) {
  if (std::ranges::none_of(columns, [](const Outcome* one) { return one->cost.has_value(); }))
    return;
  std::vector<std::string>& row = rows.emplace_back(1, "Cost");
  for (const Outcome* one : columns) {
    row.push_back(DollarsOrMore(one->cost.value_or(0), one->unpriced_nodes == 0));
  }
  if (columns.size() < 2) return;
  const Outcome& before = *columns[columns.size() - 2];
  const Outcome& after = *columns.back();
  // An unpriced head, which both sides have, does not spoil the comparison.
  bool is_comparable = before.unpriced_nodes <= after.unpriced_nodes || !before.node_types.empty();
  for (const Outcome* one : {&before, &after}) {
    for (const auto& [name, usage] : one->node_types) {
      is_comparable &= !usage.has_unpriced || usage.launched == 0;
    }
  }
  row.push_back(is_comparable ? Change(before.cost, after.cost) : "");
}

}  // namespace

std::string Headline(const Results& results) {
  const std::string length = BriefDuration(results.outcomes.front().duration);
  if (!results.recorded) return absl::StrCat("Simulated ", length, ".");
  const auto minute = [](absl::Time time) {
    return absl::FormatTime("%F %H:%M", time, absl::UTCTimeZone());
  };
  return absl::StrCat("Replayed ", length, " of history, from ", minute(results.recorded_from),
                      " to ", minute(results.recorded_to), " UTC.");
}

TableRows SummaryRows(const Results& results) {
  const std::vector<const Outcome*> columns = results.Columns();
  TableRows rows = {{""}};
  for (const Outcome* one : columns) rows.front().push_back(HeadingOf(*one, results.outcomes));
  if (columns.size() > 1) rows.front().emplace_back("Change");
  AddCostRow(columns, rows);
  for (const Measure& measure : Measures()) {
    std::vector<Figure> figures;
    figures.reserve(columns.size());
    for (const Outcome* one : columns) figures.push_back(measure.figure(*one));
    if (results.recorded && !measure.is_recorded) figures.front().reset();
    if (std::ranges::none_of(figures, &Figure::has_value)) continue;
    std::vector<std::string>& row = rows.emplace_back(1, measure.name);
    for (const Figure& figure : figures) row.push_back(figure ? measure.format(*figure) : "-");
    if (columns.size() == 1) continue;
    const auto change = measure.format == AsShare ? ChangeOfShare : Change;
    row.push_back(change(figures[figures.size() - 2], figures.back()));
  }
  return rows;
}

TableRows NodeTypeRows(const Outcome& outcome) {
  TableRows rows = {{"Node type", "Launched", "Peak", "At the end", "Hours", "Cost"}};
  for (const auto& [name, usage] : outcome.node_types) {
    rows.push_back({name, absl::StrCat(usage.launched), absl::StrCat(usage.peak),
                    absl::StrCat(usage.at_end), AsMean(usage.hours),
                    usage.cost ? Dollars(*usage.cost) : "?"});
  }
  return rows;
}

}  // namespace autoscaler::harness
