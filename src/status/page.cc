#include "status/page.h"

#include <ranges>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "status/page_markup.h"
#include "status/prices.h"
#include "status/summary.h"
#include "status/waste.h"
#include "status/why.h"
#include "support/chart.h"
#include "support/clock.h"
#include "support/html.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

constexpr char kStatusStyle[] = R"(<style>
h1 + p { margin-top: 0; }
.problem { color: var(--text); white-space: pre-wrap; padding: .5rem .75rem; margin: .5rem 0;
  border-left: 4px solid var(--series-1); background: color-mix(in srgb, var(--series-1) 10%, var(--page)); }
.tiles { display: flex; flex-wrap: wrap; gap: .75rem; margin: 1.25rem 0 0; }
.tiles div { flex: 1 1 8rem; border: 1px solid var(--rule); border-radius: 8px; padding: .6rem .9rem;
  color: var(--faint); font-size: .85rem; }
.tiles b { display: block; font-size: 1.6rem; font-weight: 600; color: var(--text); }
.charts { grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); }
.charts svg text { font-size: 17px; }
.pair { display: grid; gap: 0 2.5rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.pair > * { min-width: 0; overflow-x: auto; }
table { width: 100%; }
th, td { padding-left: .9rem; white-space: nowrap; }
th { color: var(--faint); font-weight: 500; font-size: .85rem; }
tr > :first-child { white-space: normal; }
dt { font-weight: 600; margin-top: .6rem; }
dd { margin: 0; color: var(--faint); }
dd.advice { color: var(--series-2); }
dd.advice::before { content: "To change it: "; }
.events td { text-align: left; white-space: pre-wrap; vertical-align: top; }
.events td:first-child { white-space: nowrap; width: 1%; color: var(--faint); }
.events .warning td:last-child { color: var(--series-1); }
.wide { overflow-x: auto; }
.busy { --use: var(--series-0); }
.idle { --use: var(--series-1); }
.boot { --use: var(--series-3); }
.head { --use: var(--series-2); }
.unwatched { --use: var(--faint); }
</style>
)";

std::string Section(absl::string_view heading, absl::string_view markup) {
  return absl::StrCat("<section>", Element("h2", heading), markup, "</section>\n");
}

std::string Tiles(const Status& status) {
  const History::Sample now = History::SampleOf(status);
  const auto tile = [](absl::string_view figure, absl::string_view label) {
    return absl::StrCat("<div>", Element("b", figure), label, "</div>");
  };
  const auto count = [](double figure) { return absl::StrCat(static_cast<int64_t>(figure)); };
  std::string tiles = tile(count(now.running), "nodes running") +
                      tile(count(now.pending), "nodes pending") +
                      tile(count(now.demand), "requests waiting");
  if (HasPrices(status)) {
    tiles += tile(PriceOfCluster(status), "an hour" + UnpricedNote(status)) +
             (status.ideal_price_per_hour
                  ? tile(Dollars(*status.ideal_price_per_hour), "an hour on the cheapest fleet")
                  : "") +
             tile(SpendOfCluster(status), "spent so far");
  }
  return absl::StrCat("<div class=\"tiles\">", tiles, "</div>\n");
}

std::string Charts(const Status& status, const History& history) {
  using Sample = History::Sample;
  std::vector<Sample> samples = history.samples();
  samples.push_back(History::SampleOf(status));
  const absl::Time start = samples.front().at;
  const auto series = [&](std::string name, int colour, double Sample::* figure) {
    Chart::Series line{.name = std::move(name), .colour = colour};
    for (const Sample& sample : samples) line.points.push_back({sample.at - start, sample.*figure});
    return line;
  };
  const auto chart = [&](std::string title, std::vector<Chart::Series> lines) {
    return ChartToHtml({.title = std::move(title),
                        .length = samples.back().at - start,
                        .series = std::move(lines),
                        .ends_now = true});
  };
  return absl::StrCat(
      "<div class=\"charts\">",
      chart("Nodes",
            {series("running", 0, &Sample::running), series("pending", 1, &Sample::pending)}),
      chart("Demand",
            {series("waiting", 0, &Sample::demand), series("held back", 1, &Sample::unplaced)}),
      HasPrices(status) && status.price_per_hour.has_value()
          ? chart(status.unpriced_nodes > 0 ? "Dollars an hour, at least" : "Dollars an hour",
                  {series("", 2, &Sample::price_per_hour)})
          : "",
      "</div>\n");
}

std::string ItemList(const std::vector<WhyItem>& items) {
  if (items.empty()) return Element("p", "None.");
  std::string list;
  for (const WhyItem& item : items) {
    list += Element("dt", item.title);
    for (const std::string& reason : item.reasons) list += Element("dd", reason);
    for (const std::string& advice : item.advice) list += Element("dd", advice, "advice");
  }
  return absl::StrCat("<dl>", list, "</dl>");
}

std::string Tables(const Status& status) {
  const TableRows offerings = OfferingTable(status);
  return absl::StrCat(
      Section("Nodes by type", TableToHtml(NodeTypeTable(status))),
      offerings.size() > 1 ? Section("Nodes by offering", TableToHtml(offerings)) : "",
      Section("Usage", TableToHtml(UsageTable(status))));
}

std::string Reasons(const Status& status) {
  std::vector<WhyItem> nodes = NodeItems(status);
  // The list of all nodes has each one's reason.
  for (WhyItem& item : nodes) item.reasons.clear();
  std::vector<WhyItem> waste = CostItems(status);
  std::erase_if(waste, [&](const WhyItem& item) { return item.title == IdealSentence(status); });
  return absl::StrCat(Section("Why demand waits", ItemList(DemandItems(status))),
                      Section("Why nodes stay", ItemList(nodes)),
                      waste.empty() ? "" : Section("Waste and replacements", ItemList(waste)));
}

std::string Events(const std::vector<Event>& events, int most, absl::Time now) {
  std::string rows;
  for (const Event& event : events | std::views::reverse | std::views::take(most)) {
    const absl::Duration age = now - event.at;
    absl::StrAppend(&rows, IsTrouble(event.kind) ? "<tr class=\"warning\">" : "<tr>",
                    Element("td", BriefDuration(age) + " ago"), Element("td", event.message),
                    "</tr>\n");
  }
  return rows.empty() ? Element("p", "None yet.")
                      : absl::StrCat("<table class=\"events\">", rows, "</table>");
}

}  // namespace

std::string PageHtml(const Status& status, const Past& past) {
  constexpr int kFailuresOnPage = 5;
  constexpr int kEventsOnPage = 12;
  constexpr size_t kFewNodes = 20;
  const std::string& name = status.cluster_name;
  const absl::Time updated_at = status.updated_at;
  std::string body = absl::StrCat(
      kStatusStyle, Element("h1", name),
      Element("p", absl::StrCat("On ", status.provider, ", watched for ",
                                BriefDuration(updated_at - status.daemon.started_at),
                                absl::FormatTime(". As of %H:%M:%S UTC.", ToWall(updated_at),
                                                 absl::UTCTimeZone()))));
  for (const std::string& problem : Problems(status)) {
    body += Element("p", problem, "problem");
  }
  // A long list would bury what follows it.
  const bool has_few_nodes = status.nodes.size() <= kFewNodes;
  const std::string nodes =
      Section(absl::StrCat("All nodes (", status.nodes.size(), ")"), NodeListHtml(status));
  absl::StrAppend(&body, Tiles(status), Charts(status, past.history), "<div class=\"pair\"><div>",
                  Tables(status), "</div><div>", Reasons(status), "</div></div>\n",
                  has_few_nodes ? nodes : "", Section("Cost by day", CostByDayHtml(past.cost)));
  if (!status.failures.empty()) {
    body += Section("Recent failures", Events(status.failures, kFailuresOnPage, updated_at));
  }
  absl::StrAppend(&body, Section("Recent events", Events(past.events, kEventsOnPage, updated_at)),
                  has_few_nodes ? "" : nodes);
  return HtmlPage(name + " - autoscaler", body);
}

}  // namespace autoscaler::status
