#include "model/records.h"

namespace autoscaler {

absl::string_view Name(Phase phase) {
  switch (phase) {
    case Phase::kBooting:
      return "booting";
    case Phase::kRunning:
      return "running";
    case Phase::kDraining:
      return "draining";
    case Phase::kTerminating:
      return "terminating";
  }
  return "";
}

}  // namespace autoscaler
