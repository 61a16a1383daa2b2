#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "status/cost.h"
#include "status/status.h"
#include "support/html.h"

// The larger parts of the page, and their markup.
namespace autoscaler::status {

// `style` is a class of ours; `text` may be anything.
inline std::string Element(absl::string_view tag, absl::string_view text,
                           absl::string_view style = "") {
  return absl::StrCat("<", tag, style.empty() ? "" : absl::StrCat(" class=\"", style, "\""), ">",
                      EscapeHtml(text), "</", tag, ">");
}

// A row for each node. Those that are most worth a look come first.
std::string NodeListHtml(const Status& status);

// The table of days, with a bar for each that shows what the money went to.
std::string CostByDayHtml(const CostReport& report);

}  // namespace autoscaler::status
