#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/policy.h"
#include "autoscaler/provider.h"
#include "autoscaler/snapshot.h"
#include "catalog/policy_in_force.h"
#include "model/controls.h"
#include "model/drain.h"
#include "model/event.h"
#include "model/survey.h"

// What the reconciler is told. Any input may come late, twice or never.
namespace autoscaler::reconciler {

struct PolicyLoaded {
  // As the cluster file declares it.
  Policy policy;
  catalog::Facts facts;
  // The provider is about to describe some of the types, and another PolicyLoaded will follow.
  bool awaits_type_facts = false;
  // Unset to leave Settings::provider as it is.
  std::optional<ProviderInfo> provider;
};

// The user has confirmed that the policy in force may end running work. Ends the edit hold.
struct EditConfirmed {};

// What the operator has ordered so far, all of it.
struct ControlsChanged {
  Controls controls;
};

// How far the system's clock, which schedules go by, is ahead of the reconciler's.
struct WallClockSet {
  absl::Duration offset;
};

// A view is only as fresh as the moment it was asked for. Snapshots must be taken one at a time:
// of two calls that overlap, the later one may show the earlier state.
struct SnapshotTaken {
  absl::Time asked_at;
  absl::StatusOr<Snapshot> snapshot;
  // A message if another autoscaler runs on this cluster, else empty. Blocks every change.
  std::string other_autoscaler;
};

// Of the raylets that RayletsToSurvey named.
struct SurveyTaken {
  absl::Time asked_at;
  absl::StatusOr<Survey> survey;
};

struct ListingTaken {
  absl::Time asked_at;
  absl::StatusOr<std::vector<Instance>> instances;
  // Only equal listings have the same. Zero if it is not known.
  uint64_t version = 0;
  // It is the Inventory::settled_listing of when it was asked for, and `instances` is left empty.
  bool is_unchanged = false;
};

struct SaveFinished {
  absl::Status status;
};

// The last save has been deleted, or a step of the clock has made its times wrong.
struct SaveLost {};

struct LaunchFinished {
  std::string request_id;
  absl::StatusOr<LaunchResult> result;
};

struct SetupFinished {
  std::string instance_id;
  // From the command.
  uint64_t job = 0;
  absl::Status status;
};

struct DrainFinished {
  std::string instance_id;
  std::string node_id;
  absl::StatusOr<DrainReply> reply;
};

struct RestartFinished {
  std::string actor_id;
  absl::Status status;
};

struct TerminateFinished {
  std::vector<std::string> instance_ids;
  absl::Status status;
};

struct State;

struct PlanFinished {
  // The command's copy, with its plan.
  std::shared_ptr<State> copy;
  std::vector<Event> events;
};

using Input =
    std::variant<PolicyLoaded, EditConfirmed, SnapshotTaken, SurveyTaken, ListingTaken,
                 SaveFinished, SaveLost, LaunchFinished, SetupFinished, DrainFinished,
                 RestartFinished, TerminateFinished, PlanFinished, ControlsChanged, WallClockSet>;

}  // namespace autoscaler::reconciler
