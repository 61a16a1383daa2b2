#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// Above the index of any request from the GCS.
constexpr int kFirstDisplacedIndex = 1 << 30;
constexpr int64_t kMostPieces = 256;

bool IsDisplaced(DemandRef demand) {
  return demand.kind == DemandKind::kRequest && demand.index >= kFirstDisplacedIndex;
}

// Objects are rebuilt, not scheduled, so the object store's share is left out.
Resources HeldByWork(const RayNode& node) {
  Resources used;
  for (const auto& [name, total] : node.total) {
    const Amount amount = total - node.available.Get(name);
    if (amount > Amount() && IsTypeResource(name.text()) && name.text() != "object_store_memory") {
      used.Set(name, amount);
    }
  }
  return used;
}

// As in Ray, more than one accelerator is a whole number of them.
Resources PieceOf(const Resources& used, int64_t pieces) {
  Resources piece;
  for (const auto& [name, amount] : used) {
    Amount share = Amount::FromTicks((amount.ticks() + pieces - 1) / pieces);
    if (IsAccelerator(name.text()) && share > Amount::Units(1)) {
      share = Amount::Units(std::llround(std::ceil(share.ToDouble())));
    }
    piece.Set(name, share);
  }
  return piece;
}

bool CanBeBought(const State& state, const Resources& piece) {
  return std::ranges::any_of(state.policy.node_types, [&](const NodeType& type) {
    const Resources host = type.HostResources().OverriddenBy(type.first_host_resources);
    return type.max_workers > 0 && !state.fleet.unavailable_types.contains(type.name) &&
           (HasAccelerator(piece) || !HasAccelerator(host)) && Covers(host, piece);
  });
}

// Ray reports only the sum of a node's work. It is kept whole, which is sure to fit, unless only
// smaller types can be had.
Request AsRequest(const State& state, const Machine& machine, const Resources& used) {
  Request request{.shape = {PieceOf(used, 1)}, .count = 1};
  for (int64_t pieces = 1; pieces <= kMostPieces; pieces *= 2) {
    if (!CanBeBought(state, PieceOf(used, pieces))) continue;
    request = {.shape = {PieceOf(used, pieces)}, .count = pieces};
    break;
  }
  // The work may have asked for any of the labels that the user gave the type.
  const NodeType* type = state.policy.FindType(machine.record.node_type);
  if (type == nullptr || type->labels.empty()) return request;
  request.shape.selectors.resize(2);
  for (const auto& [key, value] : type->labels) {
    request.shape.selectors.front().push_back({.key = key, .values = {value}});
  }
  return request;
}

}  // namespace

std::vector<Request> DisplacedWork(Round& round) {
  State& state = round.state;
  std::vector<Request> requests;
  std::set<std::string> raylets;
  for (const auto& [id, machine] : state.machines) {
    const InstanceRecord& record = machine.record;
    // A drain that nobody follows up must not keep a second node waiting for ever.
    if (record.phase != Phase::kDraining || record.cause != ExitCause::kPreempted ||
        round.now - record.phase_since > round.timing().busy_drain_timeout) {
      continue;
    }
    for (const size_t index : machine.live) {
      const RayNode& node = state.snapshot.nodes[index];
      const Resources used = HeldByWork(node);
      if (used.empty()) continue;
      raylets.insert(node.node_id);
      requests.push_back(AsRequest(state, machine, used));
      requests.back().index = kFirstDisplacedIndex + static_cast<int>(requests.size());
    }
  }
  if (!std::ranges::includes(raylets, state.displaced_raylets)) state.work_displaced_at = round.now;
  state.displaced_raylets = std::move(raylets);
  return requests;
}

void ExplainDisplacedWork(Plan& plan) {
  std::erase_if(plan.unplaced,
                [](const Unplaced& unplaced) { return IsDisplaced(unplaced.demand); });
  std::map<std::string, int64_t> hosts_by_type;
  for (const Placement& placement : plan.placements) {
    if (placement.new_nodes > 0 &&
        std::ranges::any_of(placement.holds, IsDisplaced, &Holding::demand)) {
      hosts_by_type[placement.node_type] += placement.new_nodes;
    }
  }
  for (auto& [type, target] : plan.launch) {
    if (!hosts_by_type.contains(type)) continue;
    absl::StrAppend(&target.reason, ", to take over from nodes that are being preempted");
    // The notice is shorter than several boots in a row.
    target.unpaced = std::min(target.count, target.unpaced + hosts_by_type.at(type));
  }
}

}  // namespace autoscaler::reconciler
