#include "absl/strings/str_cat.h"
#include "simulator/harness/report/report.h"
#include "simulator/harness/report/tables.h"

namespace autoscaler::harness {

std::string ReportAsText(const Results& results) {
  const std::vector<Outcome>& outcomes = results.outcomes;
  std::string text = absl::StrCat(Headline(results), "\n\n", FigureTable(SummaryRows(results)));
  for (const Outcome& outcome : outcomes) {
    absl::StrAppend(&text, "\n", outcomes.size() > 1 ? outcome.name + ":\n" : "",
                    FigureTable(NodeTypeRows(outcome)));
    for (const std::string& note : outcome.notes) absl::StrAppend(&text, "Note: ", note, "\n");
  }
  if (results.recorded) {
    text += "\nAbout the replay:\n";
    for (const std::string& note : results.recorded->notes) text += Paragraph("- ", note);
  }
  return text;
}

}  // namespace autoscaler::harness
