#include "reconciler/notice.h"

namespace autoscaler::reconciler {

absl::string_view Name(NoticeKind kind) {
  switch (kind) {
    case NoticeKind::kLaunch:
      return "launch";
    case NoticeKind::kAdopted:
      return "adopted";
    case NoticeKind::kJoined:
      return "joined";
    case NoticeKind::kLearned:
      return "learned";
    case NoticeKind::kDrain:
      return "drain";
    case NoticeKind::kDrainRefused:
      return "drain_refused";
    case NoticeKind::kTerminate:
      return "terminate";
    case NoticeKind::kVanished:
      return "vanished";
    case NoticeKind::kLaunchFailed:
      return "launch_failed";
    case NoticeKind::kBootFailed:
      return "boot_failed";
    case NoticeKind::kUpdateFailed:
      return "update_failed";
    case NoticeKind::kWarning:
      return "warning";
    case NoticeKind::kRecovered:
      return "recovered";
  }
  return "";
}

bool IsTrouble(NoticeKind kind) {
  return kind == NoticeKind::kVanished || kind == NoticeKind::kLaunchFailed ||
         kind == NoticeKind::kBootFailed || kind == NoticeKind::kUpdateFailed ||
         kind == NoticeKind::kWarning;
}

}  // namespace autoscaler::reconciler
