#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "model/enum_names.h"
#include "status/page_markup.h"

namespace autoscaler::status {
namespace {

constexpr char kCostStyle[] = R"(<style>
.days tr > :first-child { white-space: nowrap; }
.days tr > :nth-child(2) { width: 36%; min-width: 6rem; }
.days td div { display: flex; height: .8rem; }
.days td i { background: var(--use); }
.days th[class]::before { content: "■ "; color: var(--use); }
.days + p { font-size: .85rem; margin: .5rem 0; }
</style>)";

std::string DayBar(const CostLine& day, double Spend::* figure, double longest) {
  std::string bar;
  for (const Use use : kUses) {
    if (day[use].*figure <= 0) continue;
    absl::StrAppendFormat(&bar, R"(<i class="%s" style="width:%.1f%%"></i>)", Name(use),
                          100 * (day[use].*figure) / longest);
  }
  return bar;
}

}  // namespace

std::string CostByDayHtml(const CostReport& report) {
  if (report.by_day.empty()) return Element("p", "Nothing yet.");
  const bool is_priced = IsPriced(report);
  const auto figure = is_priced ? &Spend::dollars : &Spend::hours;
  const TableRows rows = DayTable(report);
  const auto day_of = [&](const std::vector<std::string>& row) {
    const auto day = std::ranges::find(report.by_day, row.front(), &CostLine::name);
    return day == report.by_day.end() ? nullptr : &*day;
  };
  double longest = 0;
  for (const auto& row : rows) {
    if (const CostLine* day = day_of(row)) longest = std::max(longest, day->Total().*figure);
  }
  std::string html = absl::StrCat(kCostStyle, "<div class=\"wide\"><table class=\"days\">\n<tr>",
                                  Element("th", rows.front().front()), "<th></th>");
  for (const std::string& heading : rows.front() | std::views::drop(1)) {
    const std::string use = absl::AsciiStrToLower(heading);
    html += Element("th", heading, FromName<Use>(use) ? use : "");
  }
  html += "</tr>\n";
  for (const auto& row : rows | std::views::drop(1)) {
    const CostLine* day = day_of(row);
    absl::StrAppend(&html, "<tr>", Element("td", row.front()), "<td><div>",
                    day != nullptr ? DayBar(*day, figure, longest) : "", "</div></td>");
    for (const std::string& cell : row | std::views::drop(1)) html += Element("td", cell);
    html += "</tr>\n";
  }
  return absl::StrCat(
      html, "</table>",
      Element("p", is_priced
                       ? "An estimate at list prices. The ideal is the cheapest fleet for the "
                         "work that ran."
                       : "In machine-hours, since no price is known."),
      "</div>");
}

}  // namespace autoscaler::status
