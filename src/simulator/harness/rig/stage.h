#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "simulator/world/cloud.h"

namespace autoscaler::harness {

inline constexpr char kClusterName[] = "simulated";

// How many faults of each kind are in force.
struct Troubles {
  int gcs_down = 0;
  int provider_down = 0;
  // Calls are throttled, hang or lose their replies, and some machines resist termination.
  int calls_flaky = 0;
  int disk_full = 0;
};

// The call of the daemon that has just reached the world, and what becomes of it.
struct CallInFlight {
  absl::Time sent_at;
  bool is_lost = false;
  bool reply_is_lost = false;
};

// The simulated world around the daemon. Its story begins at the epoch, and its clock early enough
// for the head to be listed by then.
struct Stage {
  explicit Stage(const world::Cloud::Options& options)
      : random(~options.seed),
        agenda(absl::UnixEpoch() - options.listing_lag),
        cloud(agenda, ray, options) {}

  absl::Time now() const { return agenda.now(); }
  absl::Duration elapsed() const { return now() - absl::UnixEpoch(); }

  world::Random random;
  world::Agenda agenda;
  world::Ray ray{agenda};
  world::Cloud cloud;
  Troubles troubles;
  CallInFlight call;
};

}  // namespace autoscaler::harness
