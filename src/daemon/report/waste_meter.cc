#include "daemon/report/waste_meter.h"

#include <algorithm>
#include <cmath>

#include "consolidation/ideal.h"
#include "model/resource_kinds.h"
#include "reconciler/eligibility.h"
#include "support/clock.h"
#include "support/millionths.h"

namespace autoscaler::daemon {
namespace {

using reconciler::Node;
using reconciler::State;

constexpr int kPausePerMeasureTime = 100;
// Where no work changes, prices and the config still may.
constexpr absl::Duration kPauseAtRest = absl::Seconds(5);
// A node counts as wasteful from this share of its price.
constexpr double kWastefulShare = 0.1;

// The work on the node. What the last survey does not account for counts as one unit for each host.
std::map<Shape, int64_t> WorkOn(const State& state, const Node& node) {
  std::map<Shape, int64_t> work;
  for (const size_t raylet : node.live) {
    Resources rest = HeldByWork(state.snapshot.nodes[raylet]);
    for (size_t i = 0; node.live.size() == 1 && i < node.occupancy.occupants.size(); ++i) {
      const Occupant& one = node.occupancy.occupants[i];
      Shape shape{.selectors = one.shape.selectors};
      for (const auto& [name, amount] : one.shape.resources) {
        if (IsTypeResource(name.text())) shape.resources.Set(name, amount);
      }
      const int64_t count = std::min(one.count, consolidation::UnitsThatFit(rest, shape.resources));
      if (count == 0 || shape.resources.empty()) continue;
      autoscaler::AddTo(rest, shape.resources, -count);
      work[shape] += count;
    }
    Shape remainder;
    for (const auto& [name, amount] : rest) {
      // As in Ray, more than one device is a whole number of them.
      const bool is_rounded = IsAccelerator(name.text()) && amount > Amount::Units(1);
      if (!amount.IsZero()) {
        remainder.resources.Set(
            name, is_rounded ? Amount::Units(std::llround(std::ceil(amount.ToDouble()))) : amount);
      }
    }
    if (!remainder.resources.empty()) ++work[remainder];
  }
  return work;
}

std::optional<double> IdealWorkersPrice(const State& state, const std::map<Shape, int64_t>& work) {
  const Node* head = state.Head();
  const RayNode* raylet =
      head == nullptr || head->live.empty() ? nullptr : &state.snapshot.nodes[head->live.front()];
  Demand demand;
  for (const auto& [shape, count] : work) {
    demand.requests.push_back({shape, count, static_cast<int>(demand.requests.size())});
  }
  if (const auto price = consolidation::IdealPrice(state.policy, demand, raylet)) return price;
  // A selector may name a single node.
  for (Request& request : demand.requests) request.shape.selectors.clear();
  return consolidation::IdealPrice(state.policy, std::move(demand), raylet);
}

std::string WhyWorkStays(const State& state, const Node& node, absl::Time now) {
  if (node.record.phase == Phase::kRunning &&
      FindReplacement(state.replacements, node) != nullptr) {
    return "";
  }
  if (FindReplacement(state.proposals, node) != nullptr) return "";
  if (std::string obstacle = ObstacleToMove(state, node); !obstacle.empty()) return obstacle;
  if (node.occupancy.Has(OccupantKind::kTask)) {
    return "tasks are never moved; it can go once they have ended";
  }
  if (node.record.phase != Phase::kRunning || node.occupancy.occupants.empty()) return "";
  if (DueOf(state, node, now)) return "it waits for its turn, or for room within the limits";
  return node.record.settled_with.empty()
             ? "no move within the limits and minimums would pay yet"
             : "work was moved here, and moves again only after some of it has ended";
}

}  // namespace

void WasteMeter::Measure(const State& state) {
  market_.Open(state.policy, {});
  readings_.clear();
  std::map<Shape, int64_t> all;
  double busy_price = 0;
  // By node: the part of its price that its work does not need, were each unit on its best node.
  std::map<std::string, double> unneeded;
  double all_unneeded = 0;
  for (const auto& [id, node] : state.nodes) {
    if (state.IsIdle(node)) continue;
    readings_[id].kept_by = DescribeOccupants(node.occupancy.occupants);
    double needed = 0;
    for (const auto& [shape, count] : WorkOn(state, node)) {
      all[shape] += count;
      needed += market_.ShareOf(market_.IdOf(shape)) * static_cast<double>(count);
    }
    const double price = node.is_head ? 0 : node.record.launched_as.price_per_hour.value_or(0);
    busy_price += price;
    if (price == 0 || market_.CostOf(node.record.Key()) == 0) continue;
    all_unneeded += unneeded[id] =
        price * std::max(0.0, 1 - needed / market_.CostOf(node.record.Key()));
  }
  const std::optional<double> workers = IdealWorkersPrice(state, all);
  const Node* head = state.Head();
  const std::optional<double> of_head =
      head ? head->record.launched_as.price_per_hour : std::nullopt;
  ideal_ = workers && (*workers > 0 || of_head || busy_price > 0)
               ? std::optional(ToMillionths(*workers + of_head.value_or(0)))
               : std::nullopt;
  if (!workers || all_unneeded == 0) return;
  for (const auto& [id, amount] : unneeded) {
    const double price = *state.nodes.at(id).record.launched_as.price_per_hour;
    const double wasted = std::min(price, (busy_price - *workers) * amount / all_unneeded);
    if (wasted >= kWastefulShare * price) readings_[id].wasted_per_hour = ToMillionths(wasted);
  }
}

void WasteMeter::AddTo(const State& state, status::Status& status) {
  const absl::Time now = status.updated_at;
  const absl::Duration age = absl::AbsDuration(now - measured_at_);
  if (age >=
      (state.work_changed_at >= measured_at_ ? pause_ : std::max(10 * pause_, kPauseAtRest))) {
    const absl::Time start = SteadyNow();
    Measure(state);
    measured_at_ = now;
    pause_ = (SteadyNow() - start) * kPausePerMeasureTime;
  }
  status.ideal_price_per_hour = ideal_;
  for (status::NodeStatus& listed : status.nodes) {
    const auto reading = readings_.find(listed.instance_id);
    if (!listed.work || reading == readings_.end()) continue;
    listed.work->kept_by = reading->second.kept_by;
    listed.work->wasted_per_hour = reading->second.wasted_per_hour;
    const bool is_due = listed.removal && RulesOf(*listed.removal).is_replacement;
    if (listed.work->wasted_per_hour || is_due) {
      listed.work->obstacle = WhyWorkStays(state, state.nodes.at(listed.instance_id), now);
    }
  }
}

}  // namespace autoscaler::daemon
