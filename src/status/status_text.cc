#include "status/status_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "status/prices.h"
#include "status/summary.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

constexpr size_t kDemandShown = 8;
constexpr size_t kFailuresShown = 3;
constexpr size_t kResourcesShown = 10;

std::string AndMore(size_t total, size_t shown, absl::string_view where) {
  return total <= shown ? "" : absl::StrCat("  and ", total - shown, " more; see ", where, "\n");
}

std::string Headline(const Value& status, absl::Time now) {
  constexpr absl::Duration kStaleReport = absl::Seconds(15);
  std::string line = absl::StrCat("Cluster ", status["cluster_name"].AsString(), " on ",
                                  status["provider"].AsString());
  if (HasPrices(status)) {
    absl::StrAppend(&line, ": ", PriceOfCluster(status), " an hour", UnpricedNote(status), ", ",
                    SpendOfCluster(status), " spent so far");
  }
  const absl::Duration age = now - TimeOf(status["updated_at"]);
  if (age > kStaleReport) absl::StrAppend(&line, " (as of ", BriefDuration(age), " ago)");
  return Paragraph("", line);
}

std::string UsageSection(const Value& status) {
  TableRows rows = UsageTable(status);
  const size_t resources = rows.size() - 1;
  if (resources == 0) return "";
  rows.resize(std::min(resources, kResourcesShown) + 1);
  return absl::StrCat("\n", FigureTable(rows), AndMore(resources, kResourcesShown, "--json"));
}

std::string DemandList(absl::string_view heading, const Value::List& demand) {
  if (demand.empty()) return "";
  std::string text = absl::StrCat("\n", heading, "\n");
  for (size_t i = 0; i < std::min(demand.size(), kDemandShown); ++i) {
    text += Paragraph("  ", DemandTitle(demand[i]));
  }
  return text + AndMore(demand.size(), kDemandShown, "--json");
}

std::string DemandSection(const Value::List& demand) {
  Value::List pending;
  Value::List met;
  for (const Value& entry : demand) (IsMetFloor(entry) ? met : pending).push_back(entry);
  return absl::StrCat(pending.empty() ? "\nNo pending demand.\n" : "",
                      DemandList("Pending demand (`autoscaler why` explains it)", pending),
                      DemandList("In force and met", met));
}

std::string FailureSection(const Value::List& failures, absl::Time now) {
  if (failures.empty()) return "";
  std::string text = "\nRecent failures\n";
  for (size_t i = 0; i < std::min(failures.size(), kFailuresShown); ++i) {
    const Value& failure = failures[failures.size() - 1 - i];
    text += Paragraph(absl::StrCat("  ", BriefDuration(now - TimeOf(failure["at"])), " ago: "),
                      failure["message"].AsString());
  }
  return text + AndMore(failures.size(), kFailuresShown, "`autoscaler monitor`");
}

}  // namespace

std::string StatusText(const Value& status, absl::Time now) {
  std::string text = Headline(status, now);
  for (const std::string& problem : Problems(status)) text += Paragraph("! ", problem);
  const std::string request = RequestSentence(status["request"], now);
  return absl::StrCat(text, "\n", FigureTable(NodeTypeTable(status)), UsageSection(status),
                      DemandSection(status["demand"].AsList()),
                      request.empty() ? "" : "\n" + Paragraph("", request),
                      FailureSection(status["failures"].AsList(), now));
}

}  // namespace autoscaler::status
