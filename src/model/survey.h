#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/snapshot.h"

// What runs on raylets, by name. A snapshot gives only the sums.
namespace autoscaler {

enum class OccupantKind : uint8_t { kDriver, kGroup, kActor, kTask, kObjects };

absl::string_view Name(OccupantKind kind);

// Why an actor must not be restarted, whatever the config says.
enum class Pin : uint8_t {
  kNone,
  kNoRestarts,
  // This Ray charges a move to `max_restarts`, and the actor has only one left.
  kLastRestart,
  // Objects or actors that it owns would be lost with it.
  kOwner,
  kStarting,
};

// Something that keeps a raylet busy.
struct Occupant {
  OccupantKind kind = OccupantKind::kTask;
  // Raw bytes. An actor keeps its id when it restarts, and each task has a new one.
  std::string id;
  // Of an actor or a placement group, if it has one. For objects, their size.
  std::string name;
  std::string job;
  Shape shape;
  // Above 1 for equal tasks or actors that are not told apart.
  int64_t count = 1;
  // The infinite future if Ray does not say.
  absl::Time started_at = absl::InfiniteFuture();

  // The rest is for actors.
  std::string class_name;
  std::string ray_namespace;
  // "APP#DEPLOYMENT" for a Serve replica.
  std::string deployment;
  Pin pin = Pin::kNone;
  bool is_in_call = false;

  // "actor Trainer 'main' of job 02000000"
  std::string ToString() const;
  // What names it after a restart too. Serve replaces a replica with a new actor.
  const std::string& LastingId() const { return deployment.empty() ? id : deployment; }
};

// "actor Cache of job 01000000, 3 x task of job 02000000". Names the first few.
std::string DescribeOccupants(const std::vector<Occupant>& occupants);

struct ServeReplicas {
  int64_t ready = 0;
  int64_t starting = 0;
};

struct Survey {
  // By node id, for the raylets that were asked for. An error if the raylet did not answer.
  std::map<std::string, absl::StatusOr<std::vector<Occupant>>> raylets;
  // Of the whole cluster, by Occupant::deployment.
  std::map<std::string, ServeReplicas> deployments;
  // This Ray counts a restart toward `max_restarts` even on a draining node.
  bool charges_restarts = false;
};

// A raylet as it is when the autoscaler holds none of its CPUs.
struct UncordonedView {
  Amount free_cpus;
  // Unset if it is busy.
  std::optional<absl::Duration> idle_for;
  // Of an idle raylet: how many tasks its present workers have run.
  int64_t tasks_run = 0;
};

}  // namespace autoscaler
