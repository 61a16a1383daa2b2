#pragma once

#include <string>
#include <vector>

#include "simulator/harness/outcome.h"
#include "support/terminal_text.h"

// The figures that the text and the page both show. The first row of a table is its header.
namespace autoscaler::harness {

// A column for each outcome and, with two, one for the change.
TableRows SummaryRows(const std::vector<Outcome>& outcomes);
TableRows NodeTypeRows(const Outcome& outcome);

}  // namespace autoscaler::harness
