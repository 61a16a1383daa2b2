#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "simulator/harness/report/report.h"
#include "simulator/harness/report/tables.h"

namespace autoscaler::harness {

std::string ReportAsText(const std::vector<Outcome>& outcomes) {
  std::string text = absl::StrCat("Simulated ", BriefDuration(outcomes.front().duration), ".\n\n",
                                  FigureTable(SummaryRows(outcomes)));
  for (const Outcome& outcome : outcomes) {
    absl::StrAppend(&text, "\n", outcomes.size() > 1 ? outcome.name + ":\n" : "",
                    FigureTable(NodeTypeRows(outcome)));
    for (const std::string& note : outcome.notes) absl::StrAppend(&text, "Note: ", note, "\n");
  }
  return text;
}

}  // namespace autoscaler::harness
