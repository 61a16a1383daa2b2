#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Text for a terminal of 80 columns.
namespace autoscaler {

// With each control character but the line break replaced, so that names cannot steer a terminal.
std::string Printable(absl::string_view text);

// Printable lines of at most 80 columns. The first begins with `lead`, the others with as many
// spaces.
std::string Paragraph(absl::string_view lead, absl::string_view text);

using TableRows = std::vector<std::vector<std::string>>;

// The first column is aligned left, and shortened if the table would be too wide; the others are
// aligned right.
std::string FigureTable(const TableRows& rows);

// To the cent: "$3.06".
std::string Dollars(double amount);
// For a sum that leaves out unknown prices unless `is_whole`: "at least $3.06", or "?" where
// nothing of it is known.
std::string DollarsOrMore(double known, bool is_whole);

}  // namespace autoscaler
