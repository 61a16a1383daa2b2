#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "autoscaler/plan.h"
#include "consolidation/search.h"
#include "model/survey.h"

// The state of consolidation. None of it is saved: a daemon that starts again opens every cordon,
// goes on with the drains that had begun, and finds the rest anew.
namespace autoscaler::reconciler {

// Short tasks that keep coming to a node, counted over windows of its idle timeout.
struct TaskStream {
  // Since when every window has seen tasks start.
  absl::Time since = absl::InfiniteFuture();
  absl::Time window_began_at = absl::InfinitePast();
  int64_t starts = 0;
  // The most that tasks have held at once in this window, and in the one before.
  Resources peak;
  Resources earlier_peak;
};

// What runs on a node.
struct Occupancy {
  // As of the last survey. An idle node has at most drivers.
  std::vector<Occupant> occupants;
  // Actors that are alike have one entry, with a count, since no node type moves actors.
  bool has_merged_actors = false;
  absl::Time surveyed_at = absl::InfinitePast();
  absl::Status error;
  // A hash of the resources in use, and when a snapshot last showed them changed.
  uint64_t usage = 0;
  absl::Time changed_at = absl::InfinitePast();
  TaskStream stream;
  // When this run last saw work moved here.
  absl::Time settled_at = absl::InfinitePast();

  bool IsKnown() const { return error.ok() && surveyed_at >= changed_at; }
  bool Has(OccupantKind kind) const;
};

// A node's part in winding down.
struct WindDown {
  // Since when its work would have fitted on the nodes that stay open.
  std::optional<absl::Time> spare_since;
  // When waiting work last had a use for it.
  absl::Time wanted_at = absl::InfinitePast();
  // The order in which cordoned nodes are opened.
  size_t rank = 0;
};

struct Replacement : consolidation::Option {
  RemovalCause cause = RemovalCause::kConsolidated;
  std::string reason;
  // Unset if a price is unknown. Negative if the new nodes cost more.
  std::optional<double> saving_per_hour;
  // What it waits for.
  std::string obstacle;

  // The rest is set once it has begun. `new_nodes` has the instance id for each of `purchases`,
  // which is empty until the node has joined.
  std::set<std::string> request_ids;
  std::vector<std::string> new_nodes;
  absl::Time began_at;
  // When the new nodes had all joined, or an old one last began to leave.
  std::optional<absl::Time> progress_at;

  // How many it has yet to restart.
  int64_t Actors() const;
  // "a, b with 1 small, restarting 2 actors"
  std::string Describe() const;
};

// The actors that are being restarted. All are meant for one node.
struct ActorBatch {
  std::string from;
  std::string to;
  std::vector<Occupant> actors;
  // The other nodes on which Ray could place them.
  std::vector<std::string> to_cordon;
  absl::Time chosen_at;
  // The number of the first Save that says that `to` has taken them. Zero until they may go.
  uint64_t saved_by = 0;
  std::optional<absl::Time> sent_at;
  // The ids of the actors whose call has not been answered.
  std::set<std::string> unanswered;
};

struct Evacuation {
  std::optional<ActorBatch> batch;
  // By actor id, or for a Serve replica by deployment: when it was restarted, until a survey shows
  // it on another node.
  std::map<std::string, absl::Time> in_transit;
  // By actor id: when a call to restart it last failed.
  std::map<std::string, absl::Time> failed_at;
  // By deployment: when its last replica was restarted, and how many were ready before.
  std::map<std::string, std::pair<absl::Time, int64_t>> serve_moves;
};

struct Consolidating {
  // Of the last survey.
  std::map<std::string, ServeReplicas> deployments;
  bool charges_restarts = false;
  absl::Time surveyed_at = absl::InfinitePast();
  absl::Time first_surveyed_at = absl::InfiniteFuture();
  absl::Status survey_error;

  // Under way, and found but not begun.
  std::vector<Replacement> replacements;
  std::vector<Replacement> proposals;
  absl::Time searched_at = absl::InfinitePast();
  // When the work on some node last changed.
  absl::Time work_changed_at = absl::InfinitePast();
  // When the newest actor started, of those that were not moved.
  absl::Time actors_changed_at = absl::InfinitePast();
  // How many more restarts there have been than the actors that started have earned.
  double excess_moves = 0;
  consolidation::Market market;
  Evacuation evacuation;

  // The instance ids of the nodes that are winding down, and when they were last chosen.
  std::set<std::string> winding_down;
  absl::Time wound_at = absl::InfinitePast();
  // The raylets that the loop is to keep cordoned.
  std::set<std::string> cordons;
};

}  // namespace autoscaler::reconciler
