#include "model/causes.h"

namespace autoscaler {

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
      break;
  }
  return "waiting";
}

}  // namespace autoscaler
