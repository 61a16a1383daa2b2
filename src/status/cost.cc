#include "status/cost.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/known_price.h"
#include "support/clock.h"
#include "support/millionths.h"

namespace autoscaler::status {
namespace {

constexpr int kCostVersion = 1;
constexpr size_t kDaysShown = 31;
constexpr size_t kLinesShown = 15;

std::string Hours(double hours) { return absl::StrFormat("%.2f", hours); }

std::string DollarsOf(const Spend& spend) {
  return DollarsOrMore(spend.dollars, spend.unpriced_hours == 0);
}

std::string Minute(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M", ToWall(time), absl::UTCTimeZone());
}

// How the tables of one report write their figures. Large sums lose their fractions, so that a
// table fits a terminal.
class Figures {
 public:
  explicit Figures(const CostReport& report) : total_(report.whole.Total()) {}

  std::string Hours(double hours) const { return Rounded(hours, total_.hours); }
  std::string Dollars(double dollars) const { return "$" + Rounded(dollars, total_.dollars); }
  // "$3.06", "$3.06+" if some prices are unknown, or the hours if all the report's are.
  std::string Of(const Spend& spend) const {
    if (!total_.KnownDollars()) return Hours(spend.hours);
    if (!spend.KnownDollars()) return "?";
    return Dollars(spend.dollars) + (spend.unpriced_hours > 0 ? "+" : "");
  }

 private:
  static std::string Rounded(double figure, double sum) {
    return absl::StrFormat("%.*f", sum < 1000 ? 2 : 0, figure);
  }

  Spend total_;
};

CostLine SumOfLines(std::string name, std::span<const CostLine> lines) {
  CostLine sum{.name = std::move(name)};
  for (const CostLine& line : lines) {
    for (const Use use : kUses) sum[use].Add(line[use]);
    if (line.ideal) sum.ideal = sum.ideal.value_or(0) + *line.ideal;
  }
  return sum;
}

TableRows LineTable(std::string heading, std::span<const CostLine> lines,
                    const CostReport& report) {
  const bool in_dollars = IsPriced(report);
  const Figures figures(report);
  const bool has_ideal = in_dollars && !lines.empty() && lines.back().ideal;
  std::vector<Use> uses(kUses.begin(), kUses.end());
  std::erase_if(uses, [&](Use use) {
    const bool is_optional = use == Use::kHead || use == Use::kUnwatched;
    return is_optional && figures.Of(report.whole[use]) == figures.Of({});
  });
  TableRows rows = {{std::move(heading)}};
  if (in_dollars) rows[0].emplace_back("Hours");
  for (const Use use : uses) {
    std::string& name = rows[0].emplace_back(Name(use));
    name[0] = absl::ascii_toupper(name[0]);
  }
  rows[0].emplace_back("Total");
  if (has_ideal) rows[0].emplace_back("Ideal");
  for (const CostLine& line : lines) {
    const char* unnamed = line.ideal ? "earlier" : "unknown";
    std::vector<std::string>& row = rows.emplace_back(1, line.name.empty() ? unnamed : line.name);
    if (in_dollars) row.push_back(figures.Hours(line.Total().hours));
    for (const Use use : uses) row.push_back(figures.Of(line[use]));
    row.push_back(figures.Of(line.Total()));
    if (has_ideal) row.push_back(figures.Dollars(line.ideal.value_or(0)));
  }
  return rows;
}

std::string DearestLines(std::string heading, std::vector<CostLine> lines,
                         const CostReport& report) {
  if (lines.empty()) return "";
  if (lines.size() > kLinesShown + 1) {
    const auto rest = std::span(lines).subspan(kLinesShown);
    lines[kLinesShown] = SumOfLines(absl::StrCat(rest.size(), " others"), rest);
    lines.resize(kLinesShown + 1);
  }
  return "\n" + FigureTable(LineTable(std::move(heading), lines, report));
}

std::string DearestJobs(const CostReport& report) {
  if (report.by_job.empty()) return "";
  std::vector<JobCost> jobs = report.by_job;
  if (jobs.size() > kLinesShown + 1) {
    JobCost rest{.job = absl::StrCat(jobs.size() - kLinesShown, " others")};
    for (const JobCost& job : std::span(jobs).subspan(kLinesShown)) rest.spend.Add(job.spend);
    jobs.resize(kLinesShown);
    jobs.push_back(rest);
  }
  const Figures figures(report);
  TableRows rows = {{"Ray job", "First seen", "Hours", "Busy"}};
  for (const JobCost& job : jobs) {
    rows.push_back({job.job.empty() ? "not named" : absl::StrCat(job.job, " ", job.runs),
                    job.first_seen_at ? Minute(*job.first_seen_at) : "",
                    figures.Hours(job.spend.hours), figures.Of(job.spend)});
  }
  for (auto& row : rows) row.resize(IsPriced(report) ? 4 : 3);
  return "\n" + FigureTable(rows);
}

Value NameOrNull(const std::string& name) { return name.empty() ? Value() : Value(name); }

Value UnixSeconds(absl::Time time) {
  return static_cast<double>(absl::ToUnixMillis(ToWall(time))) / 1000;
}

// Adds the line's figures to `value`.
Value WithFigures(Value value, const CostLine& line) {
  const Spend total = line.Total();
  value.Set("total", total.KnownDollars());
  if (line.ideal) value.Set("ideal", total.KnownDollars() ? ToMillionths(*line.ideal) : Value());
  Value hours = Value::Map{{"total", ToMillionths(total.hours)}};
  for (const Use use : kUses) {
    value.Set(Name(use), line[use].KnownDollars());
    hours.Set(Name(use), ToMillionths(line[use].hours));
  }
  hours.Set("unpriced", ToMillionths(total.unpriced_hours));
  value.Set("hours", std::move(hours));
  return value;
}

Value LinesValue(const char* key, const std::vector<CostLine>& lines) {
  Value::List list;
  for (const CostLine& line : lines) {
    list.push_back(WithFigures(Value::Map{{key, NameOrNull(line.name)}}, line));
  }
  return list;
}

}  // namespace

absl::string_view Name(Use use) {
  switch (use) {
    case Use::kBusy:
      return "busy";
    case Use::kIdle:
      return "idle";
    case Use::kBoot:
      return "boot";
    case Use::kHead:
      return "head";
    case Use::kUnwatched:
      return "unwatched";
  }
  return "";
}

void Spend::Add(const Spend& more, double times) {
  dollars += more.dollars * times;
  hours += more.hours * times;
  unpriced_hours += more.unpriced_hours * times;
}

std::optional<double> Spend::KnownDollars() const {
  return KnownPrice(ToMillionths(dollars), unpriced_hours > 0 ? 1 : 0);
}

Spend CostLine::Total() const {
  Spend total;
  for (const Spend& part : by_use) total.Add(part);
  return total;
}

bool IsPriced(const CostReport& report) { return report.whole.Total().KnownDollars().has_value(); }

TableRows DayTable(const CostReport& report) {
  std::vector<CostLine> days = report.by_day;
  if (days.size() > kDaysShown + 1) {
    days.front() = SumOfLines("", std::span(days).first(days.size() - kDaysShown));
    days.erase(days.begin() + 1, days.end() - kDaysShown);
  }
  if (days.size() > 1) days.push_back(SumOfLines("All days", report.by_day));
  return LineTable("Day (UTC)", days, report);
}

std::string CostText(absl::string_view cluster_name, const CostReport& report) {
  const Spend total = report.whole.Total();
  const bool is_priced = IsPriced(report);
  std::string lead =
      absl::StrCat("Cluster ", cluster_name,
                   is_priced ? " cost " + DollarsOf(total)
                             : absl::StrCat(" used ", Hours(total.hours), " machine-hours"),
                   " from ", Minute(report.from), " to ", Minute(report.to), " UTC");
  if (is_priced && report.runs > 1) {
    absl::StrAppend(&lead, ", ", DollarsOf(report.last_run), " of it since the last `up`");
  }
  absl::StrAppend(&lead, is_priced ? ". That is an estimate at list prices, not a bill."
                                   : ". No price is known, so the tables are in hours; "
                                     "`price_per_hour` gives a node type one.");
  std::string text = Paragraph("", lead);
  if (is_priced && total.unpriced_hours > 0) {
    text += Paragraph("! ", absl::StrCat("Sums with a + leave out machines of unknown price: ",
                                         Hours(total.unpriced_hours), " hours in all."));
  }
  for (const std::string& warning : report.warnings) text += Paragraph("! ", warning);
  return absl::StrCat(text, "\n", FigureTable(DayTable(report)),
                      DearestLines("Node type", report.by_type, report),
                      DearestLines("Instance type", report.by_instance_type, report),
                      DearestLines("Market", report.by_market, report), DearestJobs(report));
}

Value CostValue(absl::string_view cluster_name, const CostReport& report) {
  Value value = WithFigures(Value::Map{{"version", kCostVersion},
                                       {"cluster_name", cluster_name},
                                       {"basis", "an estimate at list prices"},
                                       {"from", UnixSeconds(report.from)},
                                       {"to", UnixSeconds(report.to)}},
                            report.whole);
  value.Set("since_up", report.last_run.KnownDollars());
  value.Set("by_day", LinesValue("day", report.by_day));
  value.Set("by_type", LinesValue("node_type", report.by_type));
  value.Set("by_instance_type", LinesValue("instance_type", report.by_instance_type));
  value.Set("by_market", LinesValue("market", report.by_market));
  Value::List jobs;
  for (const JobCost& job : report.by_job) {
    jobs.emplace_back(
        Value::Map{{"job", NameOrNull(job.job)},
                   {"session", NameOrNull(job.session)},
                   {"runs", NameOrNull(job.runs)},
                   {"first_seen_at", job.first_seen_at ? UnixSeconds(*job.first_seen_at) : Value()},
                   {"total", job.spend.KnownDollars()},
                   {"hours", ToMillionths(job.spend.hours)}});
  }
  value.Set("by_job", std::move(jobs));
  value.Set("warnings", Value::List(report.warnings.begin(), report.warnings.end()));
  return value;
}

std::string CostSentence(const CostReport& report) {
  const Spend total = report.whole.Total();
  if (total.dollars == 0) return "";
  return absl::StrCat(
      "It cost ", DollarsOf(report.last_run),
      report.runs > 1 ? absl::StrCat(" since the last `up`, and ", DollarsOf(total)) : "",
      " in all, as an estimate at list prices; see `autoscaler cost`.");
}

}  // namespace autoscaler::status
