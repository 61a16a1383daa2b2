#pragma once

#include <string>
#include <vector>

#include "simulator/harness/outcome.h"
#include "support/terminal_text.h"

// The figures that the text and the page both show. The first row of a table is its header.
namespace autoscaler::harness {

// "Simulated 8h2m."
std::string Headline(const Results& results);
// A column for each of Results::Columns and, with several, the change from the last but one.
TableRows SummaryRows(const Results& results);
TableRows NodeTypeRows(const Outcome& outcome);

}  // namespace autoscaler::harness
