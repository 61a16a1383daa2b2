#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "autoscaler/provider.h"

namespace autoscaler::reconciler {

struct Timing {
  // Views older than these justify no action. A listing may be three intervals older still.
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
  // The grace when many nodes look bad at once.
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
  // How long an edit that would end work must stand before it acts.
  absl::Duration edit_hold = absl::Minutes(2);
  // Work that an idle node could hold, and that stays pending for this long, does not land there.
  absl::Duration landing = absl::Seconds(30);
  // Accelerator demand that seems to fit but has not moved for this long does not fit.
  absl::Duration stuck_demand = absl::Seconds(10);
};

struct Settings {
  std::string cluster_name;
  // Starts every request id, so it must differ from one run to the next.
  std::string run_id;
  ProviderInfo provider;
  // Plans and reports, but gives no commands.
  bool observe_only = false;
  // A renamed type keeps its machines. A Pod cannot move to another worker group.
  bool follows_renames = true;
  // How many hosts may be set up at once. The others wait for their turn.
  int64_t setup_slots = 1024;
  Timing timing;
};

}  // namespace autoscaler::reconciler
