#pragma once

#include <functional>

#include "daemon/plan/what_if.h"
#include "loop/environment.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {

// How `plan` gets the plan of a running daemon, over the socket in the cluster's state folder.

struct PlanRequest {
  WhatIf what_if;
  // A resolved cluster file to plan with, in place of the daemon's. Null for none.
  Value config;
  bool as_json = false;
  bool wants_snapshot = false;
};

struct PlanReply {
  // What `plan` prints, and what it adds on stderr.
  std::string report;
  std::string note;
  // As Protobuf JSON, if it was asked for.
  std::string snapshot;
};

// Unavailable if no daemon on this machine answers.
absl::StatusOr<PlanReply> AskDaemonForPlan(const ClusterPaths& paths, const PlanRequest& request);

// The daemon's side: the body of the reply to the body of a request. `state` is a copy of the
// reconciler's.
std::string AnswerPlanRequest(const std::string& body, reconciler::State state, Provider& provider);

}  // namespace autoscaler::daemon
