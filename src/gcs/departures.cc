#include "gcs/departures.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "gcs/connection.h"
#include "proto/ray/gcs.grpc.pb.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

constexpr size_t kLongestDeathReason = 300;

// Keeps in `known` only the raylets of this status, and returns the ids of those that it lacks.
template <typename T>
std::vector<std::string> KeepCurrent(const Snapshot& snapshot, NodeStatus status,
                                     std::map<std::string, T>& known) {
  std::map<std::string, T> before = std::exchange(known, {});
  std::vector<std::string> unknown;
  for (const RayNode& node : snapshot.nodes) {
    if (node.status != status) continue;
    if (auto entry = before.extract(node.node_id)) {
      known.insert(std::move(entry));
    } else {
      unknown.push_back(node.node_id);
    }
  }
  return unknown;
}

}  // namespace

void Departures::AddTo(Snapshot& snapshot, absl::Time deadline) {
  AddDeadlines(snapshot, deadline);
  AddDeaths(snapshot, deadline);
}

void Departures::AddDeadlines(Snapshot& snapshot, absl::Time deadline) {
  const std::vector<std::string> unknown = KeepCurrent(snapshot, NodeStatus::kDraining, deadlines_);
  if (!unknown.empty()) {
    const auto reply = gcs_.connection().Call(
        &rpc::NodeResourceInfoGcsService::Stub::GetDrainingNodes, {}, deadline);
    if (reply.ok()) {
      for (const std::string& id : unknown) deadlines_.try_emplace(id);
      for (const auto& node : reply->draining_nodes()) {
        const int64_t ms = node.draining_deadline_timestamp_ms();
        if (ms > 0) deadlines_[node.node_id()] = FromWall(absl::FromUnixMillis(ms));
      }
    }
  }
  for (RayNode& node : snapshot.nodes) {
    const auto found = deadlines_.find(node.node_id);
    if (found != deadlines_.end()) node.drain_deadline = found->second;
  }
}

void Departures::AddDeaths(Snapshot& snapshot, absl::Time deadline) {
  const std::vector<std::string> unknown = KeepCurrent(snapshot, NodeStatus::kDead, deaths_);
  if (!unknown.empty()) {
    rpc::GetAllNodeInfoRequest question;
    for (const std::string& id : unknown) question.add_node_selectors()->set_node_id(id);
    const auto reply =
        gcs_.connection().Call(&rpc::NodeInfoGcsService::Stub::GetAllNodeInfo, question, deadline);
    if (reply.ok()) {
      for (const std::string& id : unknown) deaths_.try_emplace(id);
      for (const rpc::GcsNodeInfo& node : reply->node_info_list()) {
        if (!node.has_death_info()) continue;
        const rpc::NodeDeathInfo& death = node.death_info();
        deaths_[node.node_id()] = {
            death.reason() == rpc::NodeDeathInfo::AUTOSCALER_DRAIN_PREEMPTED ||
                death.reason() == rpc::NodeDeathInfo::AUTOSCALER_DRAIN_IDLE,
            absl::CHexEscape(death.reason_message().substr(0, kLongestDeathReason))};
      }
    }
  }
  for (RayNode& node : snapshot.nodes) {
    const auto found = node.IsAlive() ? deaths_.end() : deaths_.find(node.node_id);
    if (found == deaths_.end()) continue;
    node.was_drained = found->second.was_drained;
    node.death_reason = found->second.reason;
  }
}

}  // namespace autoscaler::gcs
