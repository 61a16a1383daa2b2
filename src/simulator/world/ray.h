#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/snapshot.h"
#include "model/drain.h"
#include "simulator/world/agenda.h"
#include "simulator/world/raylet.h"
#include "simulator/world/scheduler.h"

namespace autoscaler::world {

// A Ray cluster as an autoscaler sees it: raylets, their work, and the GCS's view of both.
class Ray {
 public:
  explicit Ray(Agenda& agenda, uint64_t seed = 0);
  Ray(const Ray&) = delete;
  Ray& operator=(const Ray&) = delete;

  // Takes the instance id, type, address, total resources and labels, and gives the node id.
  std::string StartNode(RayNode node);
  // Requeues the node's work, and lists the node as dead for a while. Ignores an unknown id.
  void StopNode(absl::string_view node_id);
  // False if the raylet refuses, which happens only for kIfIdle on a busy node. Otherwise the node
  // takes no new work and exits once idle. An unknown or dead node accepts.
  bool Drain(absl::string_view node_id, DrainKind kind);
  // As Raylet::Reserve and Unreserve. Both ignore an unknown node.
  bool Reserve(absl::string_view node_id, int bundle, Amount cpus);
  void Unreserve(absl::string_view node_id, int bundle);
  // Starts a new session, which knows none of the old nodes. Drivers submit their work again.
  void Restart();

  void RequestResources(std::vector<Request> floor) { resource_constraint_ = std::move(floor); }

  // `earlier` may be the nodes of any earlier snapshot, which are cheaper to update than to make.
  Snapshot Observe(std::vector<RayNode> earlier = {}) const;
  std::string SessionName() const;
  const Raylets& raylets() const { return raylets_; }
  // Null unless it is alive.
  const Raylet* Find(absl::string_view node_id) const;
  Scheduler& scheduler() { return scheduler_; }
  const Scheduler& scheduler() const { return scheduler_; }

 private:
  struct DeadNode {
    RayNode node;
    absl::Time listed_until;
  };

  void ExitIfDrained(const Raylet& raylet);

  Agenda& agenda_;
  Random random_;
  Raylets raylets_;
  Scheduler scheduler_;
  std::deque<DeadNode> dead_;
  std::vector<Request> resource_constraint_;
  absl::Time session_start_;
  int64_t nodes_started_ = 0;
};

}  // namespace autoscaler::world
