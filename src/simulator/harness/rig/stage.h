#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "simulator/world/cloud.h"

namespace autoscaler::harness {

inline constexpr char kClusterName[] = "simulated";

// How many faults of each kind are in force.
struct ActiveFaults {
  int gcs_down = 0;
  int provider_down = 0;
  // Calls are throttled, hang or lose their replies, and some machines resist termination.
  int calls_flaky = 0;
  int disk_full = 0;
};

// The daemon's call that Peers is serving now, and whether the network loses it or its reply.
struct CallInFlight {
  absl::Time sent_at;
  bool is_lost = false;
  bool reply_is_lost = false;
};

// The simulated world around the daemon. Elapsed time counts from the Unix epoch. The clock starts
// one listing lag earlier, so that the head is listed by then.
struct Stage {
  explicit Stage(const world::Cloud::Options& options)
      : random(~options.seed),
        agenda(absl::UnixEpoch() - options.listing_lag),
        ray(agenda, options.seed),
        cloud(agenda, ray, options) {}

  absl::Time now() const { return agenda.now(); }
  absl::Duration elapsed() const { return now() - absl::UnixEpoch(); }

  world::Random random;
  world::Agenda agenda;
  world::Ray ray;
  world::Cloud cloud;
  ActiveFaults troubles;
  // When the daemon's latest suspension began, and ends or ended.
  absl::Time suspended_at = absl::InfinitePast();
  absl::Time wakes_at = absl::InfinitePast();
  CallInFlight call;
};

}  // namespace autoscaler::harness
