#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "absl/time/time.h"
#include "autoscaler/provider.h"

namespace autoscaler::reconciler {

struct Timing {
  // No action is taken on older views. A listing is allowed three listing intervals on top.
  absl::Duration snapshot_max_age = absl::Seconds(15);
  absl::Duration listing_max_age = absl::Seconds(30);
  // A call that has not come back by then has an unknown outcome.
  absl::Duration provider_call = absl::Minutes(3);
  absl::Duration gcs_call = absl::Seconds(15);
  // For this long, Ray may report work that a new node has taken as still queued.
  absl::Duration demand_lag = absl::Seconds(2);
  // A dead raylet may be restarting in place; an absent one may be reconnecting.
  absl::Duration dead_grace = absl::Seconds(3);
  absl::Duration absent_grace = absl::Seconds(60);
  // Replaces both graces when many nodes lose Ray at once.
  absl::Duration breaker_hold = absl::Minutes(5);
  // From the end of a node's setup until its raylet must have joined.
  absl::Duration join_timeout = absl::Minutes(3);
  // A launch is cancelled only once it has been needless for this long.
  absl::Duration cancel_delay = absl::Seconds(10);
  absl::Duration refused_drain_pause = absl::Seconds(5);
  // From an accepted idle drain until the raylet should have exited.
  absl::Duration idle_drain_timeout = absl::Seconds(60);
  // How long the work on a node that must go may take to finish.
  absl::Duration busy_drain_timeout = absl::Minutes(10);
  // From the deadline that Ray was told until the node is ended. Ray charges tasks a retry unless
  // the deadline has passed on the node's own clock.
  absl::Duration kill_margin = absl::Seconds(5);
  // How long a config edit that would end running work is held before it takes effect.
  absl::Duration edit_hold = absl::Minutes(2);
  // Work that stays pending this long beside an idle node that could hold it counts as a Miss.
  absl::Duration landing = absl::Seconds(30);
  // Accelerator demand that seems to fit on running nodes counts as stuck after pending this long.
  absl::Duration stuck_demand = absl::Seconds(10);
};

struct Settings {
  std::string cluster_name;
  // The prefix of every request id, so it must differ from one run to the next.
  std::string run_id;
  ProviderInfo provider;
  // Plans and reports, but gives no commands.
  bool observe_only = false;
  // Whether a renamed type keeps its nodes. False on KubeRay: a Pod cannot change worker group.
  bool follows_renames = true;
  // How many hosts may be set up at once. The others wait for their turn.
  int64_t setup_slots = 1024;
  // With this many kinds of pending work, a plan may take seconds, and is made in the background.
  size_t background_plans_from = std::numeric_limits<size_t>::max();
  Timing timing;
};

}  // namespace autoscaler::reconciler
