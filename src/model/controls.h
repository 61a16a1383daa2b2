#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"

// What the operator has ordered with `pause` and `drain`.
namespace autoscaler {

struct Pause {
  bool removals_only = false;
  // Unset if it lasts until `resume`.
  std::optional<absl::Time> until;

  bool IsInForce(absl::Time now) const { return !until || now < *until; }

  bool operator==(const Pause&) const = default;
};

// The `launch_hold` or `removal_hold` of a cluster that only a pause holds back.
inline constexpr char kPausedHold[] = "the operator has paused scaling";

struct DrainOrder {
  // An order is not for a later machine with the same instance id.
  absl::Time asked_at;
  // How long the node's work may go on once its turn has come. Unset for as long as it takes.
  std::optional<absl::Duration> deadline;
  // The node waits for its turn in the budget of disruptions, and goes only if still outdated.
  bool as_outdated = false;

  bool operator==(const DrainOrder&) const = default;
};

struct Controls {
  std::optional<Pause> pause;
  // By instance id.
  std::map<std::string, DrainOrder> drains;

  bool operator==(const Controls&) const = default;
};

}  // namespace autoscaler
