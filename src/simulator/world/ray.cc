#include "simulator/world/ray.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace autoscaler::world {
namespace {

constexpr absl::Duration kTimeToExit = absl::Milliseconds(50);
constexpr absl::Duration kDeadStayListed = absl::Minutes(2);
constexpr size_t kMostDeadListed = 1000;

}  // namespace

Ray::Ray(Agenda& agenda, uint64_t seed)
    : agenda_(agenda),
      random_(seed),
      scheduler_(agenda, raylets_, random_.Bits(),
                 [this](const Raylet& raylet) { ExitIfDrained(raylet); }),
      session_start_(agenda.now()) {}

std::string Ray::StartNode(RayNode node) {
  // The same length as Ray's node ids, and unique across sessions.
  std::string id =
      absl::StrFormat("%016x%012x", absl::ToUnixMicros(session_start_), ++nodes_started_);
  node.node_id = id;
  node.total.Set(absl::StrCat("node:", node.ip), Amount::Units(1));
  scheduler_.OfferRoom(
      raylets_.try_emplace(id, std::move(node), random_.Bits(), agenda_.now()).first->second);
  return id;
}

void Ray::StopNode(absl::string_view node_id) {
  const auto found = raylets_.find(node_id);
  if (found == raylets_.end()) return;
  scheduler_.NodeLost(found->second);
  const RayNode& node = found->second.node();
  dead_.push_back({{.node_id = node.node_id,
                    .instance_id = node.instance_id,
                    .node_type = node.node_type,
                    .ip = node.ip,
                    .status = NodeStatus::kDead},
                   agenda_.now() + kDeadStayListed});
  while (dead_.size() > kMostDeadListed || dead_.front().listed_until < agenda_.now()) {
    dead_.pop_front();
  }
  raylets_.erase(found);
}

bool Ray::Drain(absl::string_view node_id, DrainKind kind) {
  const auto found = raylets_.find(node_id);
  if (found == raylets_.end()) return true;
  Raylet& raylet = found->second;
  if (kind == DrainKind::kIfIdle && (raylet.IsBusy() || raylet.HasReservation())) return false;
  raylet.StartDraining();
  ExitIfDrained(raylet);
  return true;
}

bool Ray::Reserve(absl::string_view node_id, int bundle, Amount cpus) {
  const auto found = raylets_.find(node_id);
  return found != raylets_.end() && found->second.Reserve(bundle, cpus);
}

void Ray::Unreserve(absl::string_view node_id, int bundle) {
  const auto found = raylets_.find(node_id);
  if (found == raylets_.end() || !found->second.Unreserve(bundle, agenda_.now())) return;
  scheduler_.OfferRoom(found->second);
  ExitIfDrained(found->second);
}

void Ray::Restart() {
  while (!raylets_.empty()) StopNode(raylets_.begin()->first);
  dead_.clear();
  resource_constraint_.clear();
  session_start_ = std::max(agenda_.now(), session_start_ + absl::Microseconds(1));
}

Snapshot Ray::Observe(std::vector<RayNode> earlier) const {
  // Both are in the order of the node ids, and new raylets come last.
  std::vector<RayNode>& nodes = earlier;
  size_t kept = 0;
  size_t next = 0;
  for (const auto& [id, raylet] : raylets_) {
    while (next < nodes.size() && (nodes[next].node_id != id || !nodes[next].IsAlive())) ++next;
    if (kept == nodes.size()) nodes.emplace_back();
    if (next < nodes.size() && nodes[next].node_id == id) {
      if (next != kept) nodes[kept] = std::move(nodes[next]);
      raylet.UpdateView(agenda_.now(), nodes[kept]);
    } else {
      nodes[kept] = raylet.View(agenda_.now());
    }
    ++kept;
    ++next;
  }
  nodes.resize(kept);
  Snapshot snapshot{
      .session_name = SessionName(), .nodes = std::move(nodes), .demand = scheduler_.Waiting()};
  snapshot.demand.floor = resource_constraint_;
  for (const DeadNode& dead : dead_) {
    if (dead.listed_until >= agenda_.now()) snapshot.nodes.push_back(dead.node);
  }
  return snapshot;
}

std::string Ray::SessionName() const {
  return absl::StrCat("session_", absl::ToUnixMicros(session_start_));
}

const Raylet* Ray::Find(absl::string_view node_id) const {
  const auto found = raylets_.find(node_id);
  return found == raylets_.end() ? nullptr : &found->second;
}

void Ray::ExitIfDrained(const Raylet& raylet) {
  if (!raylet.IsDraining() || raylet.IsBusy() || raylet.HasReservation()) return;
  agenda_.After(kTimeToExit, [this, id = raylet.node().node_id] { StopNode(id); });
}

}  // namespace autoscaler::world
