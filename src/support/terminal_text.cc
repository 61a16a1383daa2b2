#include "support/terminal_text.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace autoscaler {
namespace {

constexpr size_t kTerminalWidth = 80;

// The longest start of at most `size` bytes that ends between two UTF-8 characters.
absl::string_view Prefix(absl::string_view text, size_t size) {
  while (size > 1 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

// The bytes of the control character with which `text` starts, or 0.
size_t ControlLength(absl::string_view text) {
  if (absl::ascii_isascii(text[0])) return absl::ascii_iscntrl(text[0]) ? 1 : 0;
  // U+0080 to U+009F, U+2028 to U+202E, and U+2066 to U+2069.
  constexpr std::pair<absl::string_view, absl::string_view> kRanges[] = {
      {"\xc2\x80", "\xc2\x9f"},
      {"\xe2\x80\xa8", "\xe2\x80\xae"},
      {"\xe2\x81\xa6", "\xe2\x81\xa9"}};  // NOLINT(misc-misleading-bidirectional)
  for (const auto& [first, last] : kRanges) {
    const absl::string_view start = text.substr(0, first.size());
    if (first <= start && start <= last) return first.size();
  }
  return 0;
}

template <typename Replace>
std::string ReplaceControls(absl::string_view text, const Replace& replace) {
  std::string shown;
  while (!text.empty()) {
    const size_t length = ControlLength(text);
    if (length == 0) {
      shown += text[0];
    } else {
      shown += replace(text.substr(0, length));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

}  // namespace

std::string Printable(absl::string_view text) {
  return ReplaceControls(text,
                         [](absl::string_view control) { return control == "\n" ? '\n' : '?'; });
}

std::string Escaped(absl::string_view text) {
  return ReplaceControls(text, [](absl::string_view control) {
    std::string escapes;
    for (const unsigned char byte : control) absl::StrAppendFormat(&escapes, "\\x%02x", byte);
    return escapes;
  });
}

std::string Paragraph(absl::string_view lead, absl::string_view text) {
  const size_t width = kTerminalWidth - lead.size();
  const std::string printable = Printable(text);
  std::string lines;
  for (absl::string_view rest : absl::StrSplit(printable, '\n')) {
    while (!rest.empty()) {
      absl::string_view line = Prefix(rest, width);
      const size_t space = rest.rfind(' ', width);
      if (line.size() < rest.size() && space != absl::string_view::npos && space > 0) {
        line = rest.substr(0, space);
      }
      absl::StrAppend(&lines, lines.empty() ? std::string(lead) : std::string(lead.size(), ' '),
                      line, "\n");
      rest = absl::StripLeadingAsciiWhitespace(rest.substr(line.size()));
    }
  }
  return lines;
}

std::string FigureTable(const TableRows& rows) {
  constexpr size_t kGap = 2;
  constexpr size_t kNarrowestName = 12;
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size() + (i == 0 ? 0 : kGap));
    }
  }
  const size_t figures = std::accumulate(widths.begin() + 1, widths.end(), size_t{0});
  widths[0] =
      std::min(widths[0], kTerminalWidth - std::min(figures, kTerminalWidth - kNarrowestName));
  std::string table;
  for (const auto& row : rows) {
    std::string line =
        row[0].size() <= widths[0] ? row[0] : absl::StrCat(Prefix(row[0], widths[0] - 3), "...");
    line.resize(widths[0], ' ');
    for (size_t i = 1; i < row.size(); ++i) {
      absl::StrAppend(&line, std::string(widths[i] - row[i].size(), ' '), row[i]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    absl::StrAppend(&table, absl::StrReplaceAll(Printable(line), {{"\n", "?"}}), "\n");
  }
  return table;
}

std::string ListTable(const TableRows& rows) {
  if (rows.size() == 1) return "";
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppend(&line, row[i], std::string(widths[i] - row[i].size() + 2, ' '));
    }
    absl::StripTrailingAsciiWhitespace(&line);
    absl::StrAppend(&table, absl::StrReplaceAll(Printable(line), {{"\n", "?"}}), "\n");
  }
  return table + "\n";
}

std::string DollarsOrMore(double known, bool is_whole) {
  constexpr double kHalfACent = 0.005;
  if (is_whole) return Dollars(known);
  return known < kHalfACent ? "?" : "at least " + Dollars(known);
}

}  // namespace autoscaler
