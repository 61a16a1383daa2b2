#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"
#include "simulator/harness/outcome.h"

// One outcome, or two side by side, for people and for programs.
namespace autoscaler::harness {

std::string ReportAsText(const Results& results);
Value ReportAsValue(const Results& results);
std::string ReportAsHtml(const Results& results, absl::string_view workload_name);

}  // namespace autoscaler::harness
