#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "model/dollars.h"

// Text for a terminal of 80 columns.
namespace autoscaler {

// Replaces each control character but the line break with '?', so text cannot control the terminal.
// Unicode's controls, line separators and overrides of the writing direction count too.
std::string Printable(absl::string_view text);

// One line, with each byte of a control character or a line break written as \xNN.
std::string Escaped(absl::string_view text);

// Printable lines of at most 80 columns. The first begins with `lead`, the others with as many
// spaces.
std::string Paragraph(absl::string_view lead, absl::string_view text);

using TableRows = std::vector<std::vector<std::string>>;

// The first column is aligned left, and shortened if the table would be too wide; the others are
// aligned right.
std::string FigureTable(const TableRows& rows);

// Aligned left and never shortened, for a last column of prose. Ends with an empty line, and is
// empty if there are only headings.
std::string ListTable(const TableRows& rows);

// As Dollars if `is_whole`. Otherwise the sum leaves out unknown prices: "at least $3.06", or "?"
// if the known part rounds to zero.
std::string DollarsOrMore(double known, bool is_whole);

}  // namespace autoscaler
