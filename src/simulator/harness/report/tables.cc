#include "simulator/harness/report/tables.h"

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
      {"Wait, median", [](const Outcome& o) { return InSeconds(o.median_wait); }, AsWait},
      {"Wait, p95", [](const Outcome& o) { return InSeconds(o.p95_wait); }, AsWait},
      {"Wait, longest", [](const Outcome& o) { return InSeconds(o.longest_wait); }, AsWait},
      {"CPU utilisation", &Outcome::cpu_utilisation, AsShare},
      {"GPU utilisation", &Outcome::gpu_utilisation, AsShare},
      {"Workers, peak", &Outcome::peak_workers, AsCount},
      {"Workers, mean", &Outcome::mean_workers, AsMean},
      {"Workers launched", &Outcome::workers_launched, AsCount},
      {"Work finished", of_work(&world::Progress::finished), AsCount},
      {"Work still running", of_work(&world::Progress::running), AsCount},
      {"Work still waiting", of_work(&world::Progress::waiting), AsCount},
      {"Work interrupted", of_work(&world::Progress::interrupted), AsCount},
      {"Actors moved", of_work(&world::Progress::moved), AsCount},
  };
}

std::string Change(Figure before, Figure after) {
  if (!before || !after || *before == 0 || before == after) return "";
  return absl::StrFormat("%+.1f%%", 100 * (*after / *before - 1));
}

// Adds no row if no outcome has a known cost.
void AddCostRow(const std::vector<Outcome>& outcomes, TableRows& rows) {
  if (!outcomes.front().cost && !outcomes.back().cost) return;
  std::vector<std::string>& row = rows.emplace_back(1, "Cost");
  // An unpriced head, which both sides have, does not spoil the comparison.
  bool is_comparable = true;
  for (const Outcome& outcome : outcomes) {
    row.push_back(DollarsOrMore(outcome.cost.value_or(0), outcome.unpriced_nodes == 0));
    for (const auto& [name, usage] : outcome.node_types) {
      is_comparable &= !usage.has_unpriced || usage.launched == 0;
    }
  }
  if (outcomes.size() < 2) return;
  row.push_back(is_comparable ? Change(outcomes.front().cost, outcomes.back().cost) : "");
}

}  // namespace

TableRows SummaryRows(const std::vector<Outcome>& outcomes) {
  const bool compares = outcomes.size() == 2;
  TableRows rows = {{""}};
  for (const Outcome& outcome : outcomes) rows.front().push_back(outcome.name);
  if (compares) rows.front().emplace_back("Change");
  AddCostRow(outcomes, rows);
  for (const Measure& measure : Measures()) {
    const Figure first = measure.figure(outcomes.front());
    const Figure last = measure.figure(outcomes.back());
    if (!first && !last) continue;
    rows.push_back({measure.name, first ? measure.format(*first) : "-"});
    if (!compares) continue;
    rows.back().push_back(last ? measure.format(*last) : "-");
    rows.back().push_back(Change(first, last));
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
