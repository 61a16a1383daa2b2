#include "status/status_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "status/autostop_text.h"
#include "status/prices.h"
#include "status/summary.h"
#include "status/waste.h"
#include "support/terminal_text.h"

namespace autoscaler::status {
namespace {

constexpr size_t kDemandShown = 8;
constexpr size_t kFailuresShown = 3;
constexpr size_t kNodesShown = 3;
constexpr size_t kRowsShown = 10;

std::string AndMore(size_t total, size_t shown, absl::string_view where) {
  return total <= shown ? "" : absl::StrCat("  and ", total - shown, " more; see ", where, "\n");
}

std::string Headline(const Status& status, absl::Time now) {
  constexpr absl::Duration kStaleReport = absl::Seconds(15);
  std::string line = absl::StrCat("Cluster ", status.cluster_name, " on ", status.provider);
  if (HasPrices(status)) {
    absl::StrAppend(&line, ": ", PriceOfCluster(status), " an hour", UnpricedNote(status), ", ",
                    SpendOfCluster(status), " spent so far");
  }
  const absl::Duration age = now - status.updated_at;
  if (age > kStaleReport) absl::StrAppend(&line, " (as of ", BriefDuration(age), " ago)");
  return Paragraph("", line);
}

std::string TableSection(TableRows rows) {
  const size_t all = rows.size() - 1;
  if (all == 0) return "";
  rows.resize(std::min(all, kRowsShown) + 1);
  return absl::StrCat("\n", FigureTable(rows), AndMore(all, kRowsShown, "--json"));
}

std::string DemandList(absl::string_view heading, const std::vector<const DemandStatus*>& demand) {
  if (demand.empty()) return "";
  std::string text = absl::StrCat("\n", heading, "\n");
  for (size_t i = 0; i < std::min(demand.size(), kDemandShown); ++i) {
    text += Paragraph("  ", DemandTitle(*demand[i]));
  }
  return text + AndMore(demand.size(), kDemandShown, "--json");
}

std::string DemandSection(const std::vector<DemandStatus>& demand) {
  std::vector<const DemandStatus*> pending;
  std::vector<const DemandStatus*> met;
  for (const auto& entry : demand) (IsMetConstraint(entry) ? met : pending).push_back(&entry);
  return absl::StrCat(pending.empty() ? "\nNo pending demand.\n" : "",
                      DemandList("Pending demand (`autoscaler why` explains it)", pending),
                      DemandList("In force and met", met));
}

std::string WasteSection(const Status& status) {
  const std::string outdated = OutdatedSentence(status);
  const std::string ideal = IdealSentence(status);
  std::string text = ideal.empty() ? "" : Paragraph("", ideal);
  const std::vector<const NodeStatus*> wasteful = WastefulNodes(status);
  for (size_t i = 0; i < std::min(wasteful.size(), kNodesShown); ++i) {
    text += Paragraph("  ", WasteTitle(*wasteful[i]));
  }
  text += AndMore(wasteful.size(), kNodesShown, "`autoscaler why`");
  if (!outdated.empty()) text += Paragraph("", outdated);
  for (size_t i = 0; i < std::min(status.replacements.size(), kNodesShown); ++i) {
    text += Paragraph("", ReplacementTitle(status.replacements[i]));
  }
  text += AndMore(status.replacements.size(), kNodesShown, "`autoscaler why`");
  return text.empty() ? "" : "\n" + text;
}

std::string FailureSection(const std::vector<Event>& failures, absl::Time now) {
  if (failures.empty()) return "";
  std::string text = "\nRecent failures\n";
  for (size_t i = 0; i < std::min(failures.size(), kFailuresShown); ++i) {
    const Event& failure = failures[failures.size() - 1 - i];
    text +=
        Paragraph(absl::StrCat("  ", BriefDuration(now - failure.at), " ago: "), failure.message);
  }
  return text + AndMore(failures.size(), kFailuresShown, "`autoscaler monitor`");
}

}  // namespace

std::string StatusText(const Status& status, absl::Time now) {
  std::string text = Headline(status, now);
  for (const std::string& problem : Problems(status)) text += Paragraph("! ", problem);
  if (const std::string autostop = AutostopSentence(status); !autostop.empty()) {
    text += Paragraph("", autostop);
  }
  const std::string request = status.request ? RequestSentence(*status.request, now) : "";
  return absl::StrCat(text, "\n", FigureTable(NodeTypeTable(status)),
                      TableSection(OfferingTable(status)), TableSection(UsageTable(status)),
                      DemandSection(status.demand), WasteSection(status),
                      request.empty() ? "" : "\n" + Paragraph("", request), ScheduleLines(status),
                      FailureSection(status.failures, now));
}

}  // namespace autoscaler::status
