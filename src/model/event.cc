#include "model/event.h"

namespace autoscaler {

absl::string_view Name(EventKind kind) {
  switch (kind) {
    case EventKind::kLaunch:
      return "launch";
    case EventKind::kAdopted:
      return "adopted";
    case EventKind::kJoined:
      return "joined";
    case EventKind::kLearned:
      return "learned";
    case EventKind::kDrain:
      return "drain";
    case EventKind::kDrainRefused:
      return "drain_refused";
    case EventKind::kTerminate:
      return "terminate";
    case EventKind::kVanished:
      return "vanished";
    case EventKind::kLaunchFailed:
      return "launch_failed";
    case EventKind::kBootFailed:
      return "boot_failed";
    case EventKind::kUpdateFailed:
      return "update_failed";
    case EventKind::kWarning:
      return "warning";
    case EventKind::kRecovered:
      return "recovered";
    case EventKind::kReplace:
      return "replace";
    case EventKind::kReplaceCancelled:
      return "replace_cancelled";
    case EventKind::kActorMoved:
      return "actor_moved";
    case EventKind::kInterruption:
      return "interruption";
    case EventKind::kAutostop:
      return "autostop";
    case EventKind::kPaused:
      return "paused";
    case EventKind::kResumed:
      return "resumed";
    case EventKind::kSchedule:
      return "schedule";
  }
  return "";
}

bool IsTrouble(EventKind kind) {
  return kind == EventKind::kVanished || kind == EventKind::kLaunchFailed ||
         kind == EventKind::kBootFailed || kind == EventKind::kUpdateFailed ||
         kind == EventKind::kWarning || kind == EventKind::kInterruption;
}

}  // namespace autoscaler
