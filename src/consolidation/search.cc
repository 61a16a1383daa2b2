#include "consolidation/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "model/labels.h"
#include "model/offering_ref.h"

namespace autoscaler::consolidation {
namespace {

// Emptying a node must save this share of its cost.
constexpr double kLeastSaving = 0.06;
// An option that pays within this many idle timeouts is waited for, if it is better than the rest.
constexpr int kLongestWait = 3;
// Past this many excess moves, each further as many double what a restart must save. So a cluster
// whose actors come and go makes only its best moves.
constexpr double kMovesPerDoubling = 6;
constexpr double kMaxDoublings = 10;
// Work moves only in with work that is at least this share of its age, or it would soon be alone.
constexpr double kYoungestCompany = 0.3;
// Sets rank by their saving for each move once few moves are left. With few kinds of node they rank
// by their whole saving all the same, since the best set is likely the last move that is needed.
constexpr double kFewMovesLeft = 20;
constexpr size_t kFewKinds = 8;
// These bound a search on a large cluster.
constexpr size_t kMostKinds = 256;
constexpr size_t kMostSeeds = 16;
constexpr size_t kMostNodes = 16;
constexpr size_t kMostRoomsTried = 64;

// Indexes into the workers.
using Nodes = std::vector<size_t>;

struct Unit {
  int shape_id = 0;
  size_t from = 0;
  const Piece* piece = nullptr;
  std::optional<size_t> to;
};

struct Outcome {
  Nodes nodes;
  std::vector<Unit> units;
  // For the units that have no `to`, in their order.
  const Purchase* purchase = nullptr;
  double old_cost = 0;
  double new_cost = 0;
  bool raises_priority = false;

  double Saving() const { return old_cost - new_cost; }
  double Worth() const { return Saving() - kLeastSaving * old_cost; }
};

class Search {
 public:
  Search(std::vector<Worker> workers, SearchLimits limits, Market& market)
      : workers_(std::move(workers)),
        limits_(std::move(limits)),
        market_(market),
        units_(workers_.size()),
        costs_(workers_.size()) {
    for (size_t index = 0; index < workers_.size(); ++index) {
      Worker& worker = workers_[index];
      costs_[index] = market_.CostOf(worker.offering);
      mean_cost_ += costs_[index] / static_cast<double>(workers_.size());
      if (!worker.work) continue;
      for (Piece& piece : *worker.work) {
        if (worker.is_needed) {
          Restrict(piece.shape, {.key = kNodeGroupLabel, .values = {worker.offering.node_type}});
        }
        units_[index].push_back({market_.IdOf(piece.shape), index, &piece});
      }
    }
  }

  std::vector<Option> Run() && {
    for (size_t index = 0; index < workers_.size() && limits_.nodes > 0; ++index) {
      if (!workers_[index].is_due) continue;
      if (const std::optional<Outcome> outcome = Try({index})) Take(*outcome, absl::ZeroDuration());
    }
    for (const Nodes& nodes : BestSets()) {
      if (limits_.nodes <= 0) break;
      // Options that were taken since may have used its nodes or its room.
      const std::optional<Outcome> outcome = Try(nodes);
      if (outcome) Take(*outcome, PaysIn(*outcome));
    }
    return std::move(options_);
  }

 private:
  const NodeType& TypeOf(size_t worker) const {
    return *market_.policy().FindType(workers_[worker].offering.node_type);
  }

  bool IsSpot(const OfferingKey& offering) const {
    return FindOfferingOrType(market_.policy(), offering)->spot();
  }

  double WasteOf(size_t worker) const {
    double waste = costs_[worker];
    for (const Unit& unit : units_[worker]) waste -= market_.ShareOf(unit.shape_id);
    return waste;
  }

  // The nodes that may be emptied to save money, grouped by offering and work. The most wasteful
  // kind is first, and in each kind the oldest work.
  std::vector<Nodes> Kinds() const {
    std::map<std::tuple<OfferingKey, bool, std::vector<int>>, Nodes> alike;
    for (size_t index = 0; index < workers_.size(); ++index) {
      const Worker& worker = workers_[index];
      if (!worker.work || worker.is_due) continue;
      std::vector<int> shapes;
      for (const Unit& unit : units_[index]) shapes.push_back(unit.shape_id);
      std::ranges::sort(shapes);
      alike[{worker.offering, worker.is_settled, std::move(shapes)}].push_back(index);
    }
    std::vector<Nodes> kinds;
    for (auto& [kind, nodes] : alike) {
      std::ranges::stable_sort(nodes, std::greater(), [&](size_t n) { return workers_[n].age; });
      kinds.push_back(std::move(nodes));
    }
    std::ranges::stable_sort(kinds, std::greater(), [&](const Nodes& n) { return WasteOf(n[0]); });
    if (kinds.size() > kMostKinds) kinds.resize(kMostKinds);
    return kinds;
  }

  // The sets of nodes worth emptying, best first. Tries each node, several of a kind, pairs, and
  // the most wasteful together.
  std::vector<Nodes> BestSets() {
    std::vector<Outcome> found;
    const auto consider = [&](Nodes nodes) {
      std::optional<Outcome> outcome = Try(std::move(nodes));
      if (outcome) found.push_back(*outcome);
      return outcome.has_value();
    };
    std::vector<Nodes> kinds = Kinds();
    for (const Nodes& kind : kinds) {
      for (size_t i = 0;
           i < kind.size() && std::cmp_less(i, limits_.nodes) && consider({kind[i]});) {
        ++i;
      }
    }
    std::erase_if(kinds, [&](const Nodes& kind) { return workers_[kind[0]].is_settled; });
    Nodes most_wasteful;
    for (size_t seed = 0; seed < kinds.size(); ++seed) {
      const Nodes& kind = kinds[seed];
      for (size_t count = 1; count <= std::min(kind.size(), kMostNodes); ++count) {
        if (count > 1) consider({kind.begin(), kind.begin() + static_cast<int64_t>(count)});
        if (most_wasteful.size() == kMostNodes) continue;
        most_wasteful.push_back(kind[count - 1]);
        if (seed > 0) consider(most_wasteful);
      }
      for (size_t other = seed + 1; seed < kMostSeeds && other < kinds.size(); ++other) {
        consider({kind[0], kinds[other][0]});
      }
    }
    const bool is_per_move =
        Surcharge() > 0 || (kinds.size() > kFewKinds && limits_.excess_moves > -kFewMovesLeft);
    std::ranges::stable_sort(found, std::greater(), [&](const Outcome& outcome) {
      const double moves = is_per_move ? static_cast<double>(outcome.units.size()) : 1;
      return std::pair(outcome.raises_priority, outcome.Worth() / moves);
    });
    std::vector<Nodes> sets;
    sets.reserve(found.size());
    for (Outcome& outcome : found) sets.push_back(std::move(outcome.nodes));
    return sets;
  }

  // The nodes that had room for the unit when it was first asked about, tightest first.
  const Nodes& RoomsFor(const Unit& unit) {
    const auto [entry, is_new] = rooms_.try_emplace(unit.shape_id);
    Nodes& rooms = entry->second;
    if (!is_new) return rooms;
    const Shape& shape = unit.piece->shape;
    for (size_t index = 0; index < workers_.size(); ++index) {
      if (workers_[index].room && workers_[index].room->Fits(shape)) rooms.push_back(index);
    }
    std::ranges::stable_sort(rooms, {},
                             [&](size_t n) { return workers_[n].room->LeftAfter(shape); });
    if (rooms.size() > kMostRoomsTried) rooms.resize(kMostRoomsTried);
    return rooms;
  }

  // Puts the largest units first into the room of the nodes that stay.
  void FillRooms(Outcome& outcome) {
    std::ranges::stable_sort(outcome.units, std::greater(),
                             [&](const Unit& unit) { return market_.ShareOf(unit.shape_id); });
    std::map<size_t, FreeRoom> used;
    for (Unit& unit : outcome.units) {
      const Worker& from = workers_[unit.from];
      // Tasks need no new node to leave for free room: their node is just cordoned.
      if (from.is_needed || unit.piece->actor_id.empty()) continue;
      for (const size_t index : RoomsFor(unit)) {
        const Worker& to = workers_[index];
        if (to.work && !from.is_due && to.age < from.age * kYoungestCompany) continue;
        if (!to.room || to.priority < from.priority ||
            std::ranges::count(outcome.nodes, index) > 0) {
          continue;
        }
        const auto before = used.find(index);
        if (!(before == used.end() ? *to.room : before->second).Fits(unit.piece->shape)) continue;
        used.try_emplace(index, *to.room).first->second.Take(unit.piece->shape);
        unit.to = index;
        break;
      }
    }
    std::ranges::stable_sort(outcome.units, {}, &Unit::shape_id);
  }

  bool KeepsMinimums(const Outcome& outcome) const {
    std::map<std::string, int64_t> lost;
    for (const size_t node : outcome.nodes) ++lost[workers_[node].offering.node_type];
    for (const OfferingKey& offering : outcome.purchase->nodes) --lost[offering.node_type];
    return std::ssize(outcome.nodes) - std::ssize(outcome.purchase->nodes) <=
               limits_.above_cluster_minimum &&
           std::ranges::all_of(lost, [&](const auto& entry) {
             return entry.second <= 0 || entry.second <= limits_.above_minimum.at(entry.first);
           });
  }

  // Unset if the nodes cannot be done without, or must not be.
  std::optional<Outcome> Try(Nodes nodes) {
    Outcome outcome{std::move(nodes)};
    for (const size_t node : outcome.nodes) {
      if (!workers_[node].work) return std::nullopt;
      outcome.units.insert(outcome.units.end(), units_[node].begin(), units_[node].end());
      outcome.old_cost += costs_[node];
    }
    FillRooms(outcome);
    std::vector<int> to_buy;
    for (const Unit& unit : outcome.units) {
      if (unit.to) continue;
      to_buy.push_back(unit.shape_id);
      outcome.new_cost += market_.ShareOf(unit.shape_id);
    }
    // No purchase costs less than its units' shares, and finding one is slow.
    if (outcome.nodes.size() > 1 && !PaysSoon(outcome)) return std::nullopt;
    const std::optional<Purchase>& purchase = market_.Buy(to_buy);
    if (!purchase) return std::nullopt;
    outcome.purchase = &*purchase;
    outcome.new_cost = purchase->cost;

    const Worker& first = workers_[outcome.nodes.front()];
    if (first.is_due) return KeepsMinimums(outcome) ? std::optional(outcome) : std::nullopt;
    const int highest = std::ranges::max(outcome.nodes | std::views::transform([&](size_t node) {
                                           return workers_[node].priority;
                                         }));
    const bool replaces_one = outcome.nodes.size() == 1 && !purchase->nodes.empty();
    outcome.raises_priority = replaces_one;
    bool returns_to_spot = replaces_one && first.is_settled && !IsSpot(first.offering);
    for (const OfferingKey& offering : purchase->nodes) {
      const NodeType& type = *market_.policy().FindType(offering.node_type);
      if (type.priority < highest) return std::nullopt;
      outcome.raises_priority &= type.priority > highest;
      returns_to_spot &= IsSpot(offering);
    }
    // Only a change in what the cloud has makes settled work move again.
    if (first.is_settled && !outcome.raises_priority && !returns_to_spot) return std::nullopt;
    if (!PaysSoon(outcome) || !KeepsMinimums(outcome)) return std::nullopt;
    return outcome;
  }

  // What each restart costs on top, in idle timeouts of an average node.
  double Surcharge() const {
    return std::exp2(std::clamp(limits_.excess_moves / kMovesPerDoubling - 1, 0.0, kMaxDoublings)) -
           1;
  }

  bool PaysSoon(const Outcome& outcome) const {
    return (outcome.raises_priority || outcome.Worth() > 0) &&
           PaysIn(outcome) <= TypeOf(outcome.nodes.front()).idle_timeout * kLongestWait;
  }

  // Acting costs the new nodes for a boot, and the old ones for an idle timeout, which stands for
  // the restarts.
  absl::Duration PaysIn(const Outcome& outcome) const {
    absl::Duration acting = limits_.boot_time * outcome.new_cost;
    absl::Duration age = absl::InfiniteDuration();
    for (const size_t node : outcome.nodes) {
      const double surcharge = Surcharge() * mean_cost_ * static_cast<double>(units_[node].size());
      acting += TypeOf(node).idle_timeout * (costs_[node] + surcharge);
      age = std::min(age, workers_[node].age);
    }
    // The user's preference is taken to be worth the cost of the node that it replaces.
    const double gain = outcome.raises_priority ? outcome.old_cost : outcome.Saving();
    return std::max(acting / gain - age, absl::ZeroDuration());
  }

  void Take(const Outcome& outcome, absl::Duration pays_in) {
    Option& option = options_.emplace_back(Option{.purchases = outcome.purchase->nodes,
                                                  .raises_priority = outcome.raises_priority,
                                                  .pays_in = pays_in});
    size_t bought = 0;
    for (const Unit& unit : outcome.units) {
      Move& move = option.moves.emplace_back(Move{*unit.piece, workers_[unit.from].instance_id});
      if (!unit.to) move.new_node = outcome.purchase->node_of_unit[bought++];
      if (!unit.to) continue;
      move.to = workers_[*unit.to].instance_id;
      workers_[*unit.to].room->Take(unit.piece->shape);
      workers_[*unit.to].work.reset();
    }
    for (const OfferingKey& offering : option.purchases) {
      ++limits_.above_minimum[offering.node_type];
    }
    for (const size_t node : outcome.nodes) {
      option.nodes.push_back(workers_[node].instance_id);
      --limits_.above_minimum[workers_[node].offering.node_type];
      workers_[node].work.reset();
      workers_[node].room.reset();
    }
    limits_.above_cluster_minimum += std::ssize(option.purchases) - std::ssize(option.nodes);
    if (pays_in > absl::ZeroDuration()) return;
    limits_.nodes -= std::ssize(option.nodes);
    limits_.excess_moves += static_cast<double>(option.moves.size());
  }

  std::vector<Worker> workers_;
  SearchLimits limits_;
  Market& market_;
  // By worker.
  std::vector<std::vector<Unit>> units_;
  std::vector<double> costs_;
  double mean_cost_ = 0;
  // By shape id.
  std::map<int, Nodes> rooms_;
  std::vector<Option> options_;
};

}  // namespace

std::vector<Option> FindOptions(std::vector<Worker> workers, SearchLimits limits, Market& market) {
  return Search(std::move(workers), std::move(limits), market).Run();
}

}  // namespace autoscaler::consolidation
