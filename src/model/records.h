#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/plan.h"
#include "autoscaler/resources.h"
#include "model/launched_as.h"

// What must survive a restart. It lives in the model so that the store can write it without
// knowing the reconciler.
namespace autoscaler {

// Before kBooting an instance is only a count in a launch; after kTerminating it has no record.
enum class Phase : uint8_t { kBooting, kRunning, kDraining, kTerminating };

// "booting": the words of the state file and of `status --json`.
absl::string_view Name(Phase phase);

struct LaunchRecord {
  std::string request_id;
  std::string node_type;
  int64_t count = 0;
  absl::Time requested_at;
  std::string reason;
  LaunchedAs launched_as;
  // The Launch call is no longer repeated; listings will show what the earlier calls created.
  bool abandoned = false;

  OfferingKey Key() const { return {node_type, launched_as.offering}; }

  bool operator==(const LaunchRecord&) const = default;
};

struct InstanceRecord {
  std::string id;
  // Updated when the type is renamed, unlike the machine's tag.
  std::string node_type;
  std::string request_id;
  Phase phase = Phase::kBooting;
  // When it was launched or adopted, and when it entered its phase.
  absl::Time created_at;
  absl::Time phase_since;
  // Its price tracks the config for as long as the type's spec hash is unchanged.
  LaunchedAs launched_as;
  // Why it is draining or terminating.
  std::optional<RemovalCause> cause;
  std::string reason;
  // When a forced drain ends, busy or not.
  std::optional<absl::Time> drain_deadline;
  // Its raylet died together with many others, which tripped the circuit breaker. Stays set when
  // the dead are no longer many, because replacements have joined or some nodes have come back.
  bool held_by_breaker = false;
  // Set once work has been moved here. The node is not replaced for its price while its work still
  // asks for this much, so steady work moves only once.
  Resources settled_with;

  OfferingKey Key() const { return {node_type, launched_as.offering}; }

  bool operator==(const InstanceRecord&) const = default;
};

struct Backoff {
  absl::Time since;
  absl::Time until;
  // Bursts of failures since the offering last worked.
  int failures = 0;
  std::string reason;

  bool operator==(const Backoff&) const = default;
};

// The resources and labels that the nodes of an offering have reported.
struct LearnedResources {
  // The record is valid only while the type has this spec hash.
  std::string spec_hash;
  // What the next node is expected to have: the least of those that joined lately.
  Resources resources;
  // The most of each resource that any node has had.
  Resources most;
  // Until this time a joining node can only lower `resources`, and a shortfall is not retested.
  absl::Time trusted_until = absl::UnixEpoch();
  // How many times in a row the offering was tried again to retest a shortfall.
  int retries = 0;
  // Those of kDetectedTypeLabels that a node has had, and that the type does not declare.
  Labels labels;

  bool operator==(const LearnedResources&) const = default;
};

using Learned = std::map<OfferingKey, LearnedResources>;

// What the last config allowed, and the edits that must stand for a while before they act.
struct Limits {
  int64_t max_workers = 0;
  // By node type. Empty if no config is known.
  std::map<std::string, int64_t> of_types;
  // When an edit last lowered a limit or removed a type, unless the user has confirmed the edit.
  std::optional<absl::Time> tightened_at;
  // When an edit last took away or changed something that could be launched.
  std::optional<absl::Time> types_changed_at;
  // The sizes and labels of the types that such an edit removed. Work waits for them meanwhile.
  std::vector<NodeType> withdrawn_types;

  bool operator==(const Limits&) const = default;
};

struct Records {
  std::vector<LaunchRecord> launches;
  std::vector<InstanceRecord> instances;
  std::map<OfferingKey, Backoff> backoffs;
  Learned learned;
  // The types of the last config, and earlier ones that still have machines.
  TypeSpecs specs;
  Limits limits;
  std::string ray_session;
  // By node type: how long its last node took to join.
  std::map<std::string, int64_t> boot_seconds;
  // Only read: the dollars that a release without a ledger had counted.
  double spend = 0;

  void ShiftTimes(absl::Duration by);
  // The latest of the times that were past when they were recorded.
  absl::Time LatestEvent() const;

  bool operator==(const Records&) const = default;
};

}  // namespace autoscaler
