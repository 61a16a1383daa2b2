#include "model/causes.h"

namespace autoscaler {

RemovalRules RulesOf(RemovalCause cause) {
  const auto replacement = [](absl::string_view name) -> RemovalRules {
    return {
        .name = name, .is_voluntary = true, .counts_toward_budget = true, .is_replacement = true};
  };
  switch (cause) {
    case RemovalCause::kIdle:
      return {.name = "idle", .is_voluntary = true};
    case RemovalCause::kNotNeeded:
      return {.name = "not_needed", .is_voluntary = true};
    case RemovalCause::kOverLimit:
      return {.name = "over_limit",
              .is_voluntary = true,
              .counts_toward_budget = true,
              .waits_for_edit = true,
              .advice = "Raise max_workers again before the drain begins."};
    case RemovalCause::kTypeRemoved:
      return {.name = "type_removed",
              .is_voluntary = true,
              .counts_toward_budget = true,
              .waits_for_edit = true,
              .advice = "Put it back in the config before the drain begins."};
    case RemovalCause::kPreempted:
      return {.name = "preempted", .ignores_pause = true};
    case RemovalCause::kUnhealthy:
      return {.name = "unhealthy",
              .advice = "Look for the cause in the raylet's log on that node."};
    case RemovalCause::kBootFailed:
      return {.name = "boot_failed", .advice = "`autoscaler status` shows what failed."};
    case RemovalCause::kConsolidated:
      return replacement("consolidated");
    case RemovalCause::kLowerPriority:
      return replacement("lower_priority");
    case RemovalCause::kOutdated:
      return replacement("outdated");
    case RemovalCause::kTooOld:
      return replacement("too_old");
    case RemovalCause::kScheduledEvent:
      return replacement("scheduled_event");
    case RemovalCause::kOperator:
      return {.name = "operator", .lets_work_finish = true, .ignores_pause = true};
    case RemovalCause::kSchedule:
      return {.name = "schedule", .is_voluntary = true, .lets_work_finish = true};
  }
  return {};
}

absl::string_view Name(UnplacedCause cause) {
  switch (cause) {
    case UnplacedCause::kInfeasible:
      return "infeasible";
    case UnplacedCause::kLimit:
      return "limit";
    case UnplacedCause::kBudget:
      return "budget";
    case UnplacedCause::kBackOff:
      return "back_off";
    case UnplacedCause::kUnknownResources:
      return "unknown_resources";
    case UnplacedCause::kNodeTooSmall:
      return "node_too_small";
    case UnplacedCause::kDidNotLand:
      return "did_not_land";
    case UnplacedCause::kWaiting:
      return "waiting";
  }
  return "";
}

absl::string_view Name(KeepCause cause) {
  switch (cause) {
    case KeepCause::kHead:
      return "head";
    case KeepCause::kBusy:
      return "busy";
    case KeepCause::kNotIdleLongEnough:
      return "not_idle_long_enough";
    case KeepCause::kMinimum:
      return "min_workers";
    case KeepCause::kFloor:
      return "request_resources";
    case KeepCause::kDemand:
      return "pending_demand";
    case KeepCause::kSpare:
      return "spare_workers";
  }
  return "";
}

absl::string_view Name(DemandKind kind) {
  switch (kind) {
    case DemandKind::kRequest:
      return "request";
    case DemandKind::kGroup:
      return "group";
    case DemandKind::kFloor:
      return "request_resources";
  }
  return "";
}

absl::string_view Name(Consolidation consolidation) {
  switch (consolidation) {
    case Consolidation::kNone:
      return "none";
    case Consolidation::kWindDown:
      return "wind_down";
    case Consolidation::kMove:
      return "move";
  }
  return "";
}

}  // namespace autoscaler
