#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/family.h"
#include "model/resource_kinds.h"
#include "planner/input/unknowns.h"
#include "reconciler/eligibility.h"
#include "reconciler/passes.h"
#include "reconciler/time_limits.h"

namespace autoscaler::reconciler {
namespace {

constexpr int64_t kMostPieces = 256;

// One of `pieces` equal shares. As in Ray, an accelerator amount above 1 must be a whole number.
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

bool MightHold(const OfferingRef& offering, const Resources& piece) {
  const Resources host = offering.FirstHostResources();
  return offering.type().max_workers > 0 && (HasAccelerator(piece) || !HasAccelerator(host)) &&
         std::ranges::all_of(piece, [&](const Resources::Entry& entry) {
           return entry.second <= host.Get(entry.first) ||
                  planner::IsResourceUnknown(offering, entry.first.text());
         });
}

// How many equal requests to split a raylet's work into, since Ray reports only the sum. One is
// sure to fit the work. More are used if only smaller offerings are available, or if the work needs
// no accelerator and all the larger offerings have one.
int64_t ChoosePieces(const State& state, const DisplacedWork& work, const Resources& used) {
  const int64_t fewest = std::max<int64_t>(1, work.request.count);
  for (const bool must_be_available : {true, false}) {
    for (int64_t pieces = fewest; pieces <= kMostPieces; pieces *= 2) {
      const Resources piece = PieceOf(used, pieces);
      if (std::ranges::any_of(OfferingsOf(state.policy), [&](const OfferingRef& offering) {
            const auto is_available = [&] {
              return !offering.IsWithheld() &&
                     FindInScopes(state.fleet.unavailable_offerings, offering) == nullptr &&
                     !work.avoided.contains(FamilyAsOne(offering.key()));
            };
            return MightHold(offering, piece) && (!must_be_available || is_available());
          })) {
        return pieces;
      }
    }
  }
  return fewest;
}

bool IsDisplacing(const Round& round, const Node& node) {
  const InstanceRecord& record = node.record;
  if (record.phase != Phase::kTerminating && IsExpiring(node, round.now)) return true;
  if (record.phase != Phase::kDraining) return false;
  // If the preemption never comes, stop holding a replacement node for the work.
  const absl::Duration patience = round.timing().busy_drain_timeout;
  const bool is_recent = round.now - record.phase_since <= patience;
  if (record.cause == RemovalCause::kPreempted) {
    // A replacement that was bought long before the deadline would only idle.
    const absl::Time deadline = round.state.DeadlineInRay(node).value_or(absl::InfinitePast());
    return deadline - round.now <= patience && (is_recent || round.now - deadline <= patience);
  }
  // Tasks may end before the operator's deadline. Actors and placement groups will not.
  if (LetsWorkFinish(node) && record.drain_deadline &&
      *record.drain_deadline - round.now <= patience &&
      (node.occupancy.Has(OccupantKind::kActor) || node.occupancy.Has(OccupantKind::kGroup))) {
    return true;
  }
  return node.has_stranded_actor && (is_recent || ObstacleToMove(round.state, node).empty());
}

}  // namespace

std::vector<LabelSelector> PreferredLabels(const State& state, const Node& node,
                                           const Resources& used) {
  const std::optional<OfferingRef> offering = FindOfferingOrType(state.policy, node.record.Key());
  if (!offering || HasAccelerator(offering->HostResources()) != HasAccelerator(used)) return {};
  LabelSelector same;
  for (const auto& [key, value] : offering->type().labels) {
    if (!key.starts_with("ray.io/")) same.push_back({.key = key, .values = {value}});
  }
  if (same.empty()) return {};
  return {same, {}};
}

void NoteDisplacedWork(const Round& round, DemandHistory& history) {
  const State& state = round.state;
  std::map<std::string, DisplacedWork> before = std::exchange(history.displaced, {});
  for (const auto& [id, node] : state.nodes) {
    if (!IsDisplacing(round, node)) continue;
    const InstanceRecord& record = node.record;
    const NodeType* type = state.policy.FindType(record.node_type);
    const auto held = state.held_launches.find(record.node_type);
    for (const size_t index : node.live) {
      const RayNode& raylet = state.snapshot.nodes[index];
      const Resources used = HeldByWork(raylet);
      if (used.empty()) continue;
      DisplacedWork& work = history.displaced[raylet.node_id];
      if (auto earlier = before.extract(raylet.node_id)) work = std::move(earlier.mapped());
      // A limit blocks this type until a node is released, perhaps this very node. Use other types.
      if (type != nullptr && held != state.held_launches.end() && held->second.awaits_release) {
        for (const OfferingRef& offering : OfferingsOf(*type)) {
          work.avoided.insert(FamilyAsOne(offering.key()));
        }
      }
      const int64_t pieces = ChoosePieces(state, work, used);
      work.request = {.shape = {PieceOf(used, pieces), PreferredLabels(state, node, used)},
                      .count = pieces,
                      .index = kFirstDisplacedIndex + static_cast<int>(history.displaced.size())};
    }
  }
  if (!before.empty()) history.work_displaced_at = round.now;
}

void ExplainDisplacedWork(Plan& plan) {
  for (Unplaced& unplaced : plan.unplaced) {
    if (!IsDisplaced(unplaced.demand) || unplaced.cause != UnplacedCause::kInfeasible) continue;
    unplaced.cause = UnplacedCause::kWaiting;
    unplaced.reason = "the limits leave no room for it until its node has gone";
  }
  std::set<std::string> explained;
  for (const Placement& placement : plan.placements) {
    const auto launch = plan.launch.find(placement.node_type);
    if (placement.new_nodes == 0 || launch == plan.launch.end() ||
        !launch->second.offerings.contains(placement.offering) ||
        std::ranges::none_of(placement.holds, IsDisplaced, &Holding::demand)) {
      continue;
    }
    LaunchTarget& target = launch->second;
    if (explained.insert(placement.node_type).second) {
      absl::StrAppend(&target.reason,
                      ", to take over from nodes that are being drained or near their time limit");
    }
    // Bypass upscaling_speed: a preemption does not leave time for several boots in a row.
    int64_t& unpaced = target.unpaced_offerings[placement.offering];
    const int64_t more =
        std::min(placement.new_nodes, target.offerings[placement.offering] - unpaced);
    unpaced += more;
    target.unpaced += more;
  }
}

}  // namespace autoscaler::reconciler
