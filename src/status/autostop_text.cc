#include "status/autostop_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"

namespace autoscaler::status {

std::string AutostopSentence(const Status& status) {
  if (!status.autostop || !status.daemon.running) return "";
  const auto& [after_s, at, kept_by, has_begun] = *status.autostop;
  const std::string after = BriefDuration(absl::Seconds(after_s));
  if (has_begun) {
    return absl::StrCat("Autostop: the cluster was unused for ", after, " and is going down; ",
                        kept_by, ". `autoscaler up` calls that off.");
  }
  if (!at) {
    return absl::StrCat("Autostop: the cluster stays up because ", kept_by, ". It goes down after ",
                        after, " without use.");
  }
  const absl::Duration left = std::max(*at - status.updated_at, absl::ZeroDuration());
  return absl::StrCat("Autostop: the cluster is unused, and goes down in ", BriefDuration(left),
                      ". A job or a login starts the ", after, " again.");
}

}  // namespace autoscaler::status
