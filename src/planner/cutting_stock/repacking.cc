#include "planner/cutting_stock/repacking.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace autoscaler::planner {
namespace {

constexpr int kRepackingVisits = 20'000;
constexpr int kStepsPerVisit = 50;
constexpr int kMaxRepackedReplicas = 16;

// Branch and bound over replicas. Any solution costs the relaxation's objective plus the waste of
// its patterns, so a branch ends once its waste exceeds that of the best solution.
class Repacker {
 public:
  Repacker(Solution& best, const Relaxation& root)
      : market_(best.market()), root_(root), best_(best), solution_(best) {}

  // False once there is no point in trying more replicas.
  bool Try(int replicas) {
    solution_ = best_;
    best_objective_ = best_.Objective();
    for (int i = 0; i < replicas && !solution_.orders().empty(); ++i) ReturnMostWasteful();
    const bool is_whole = solution_.orders().empty();
    double waste = 0;
    for (const Order& order : solution_.orders()) {
      waste += Waste(order.pattern) * static_cast<double>(order.copies);
    }
    goods_.clear();
    for (int good = 0; good < std::ssize(market_.goods); ++good) {
      if (solution_.wanted()[good] > 0) goods_.push_back(good);
    }
    std::ranges::stable_sort(goods_, std::greater(),
                             [&](int good) { return market_.goods[good].value; });
    max_orders_ = solution_.orders().size() + 2 * kMaxRepackedReplicas;
    seen_.clear();
    OpenReplica(0, waste);
    return !is_whole && visits_ < kRepackingVisits;
  }

  int visits() const { return visits_; }

 private:
  // A replica that is being filled.
  struct Draft {
    Pattern pattern;
    // The position in `goods_` of the good that it is opened for.
    size_t lead = 0;
    // The waste of the solution so far plus that of this replica as now filled.
    double waste = 0;
  };

  double Waste(const Pattern& pattern) const {
    return root_.costs[pattern.offer] - Worth(pattern.contents, root_.dual_prices);
  }

  void ReturnMostWasteful() {
    const auto& orders = solution_.orders();
    const auto worst = std::ranges::max_element(
        orders, {}, [&](const Order& order) { return Waste(order.pattern); });
    solution_.Return(static_cast<size_t>(worst - orders.begin()));
  }

  bool IsHopeless(double waste) const { return root_.objective + waste >= best_objective_ - 1e-9; }

  // Whether the search has already reached the same remaining work and limits at no higher cost.
  bool WasSeen(size_t lead) {
    std::vector<int64_t> state = {static_cast<int64_t>(lead)};
    for (const int good : goods_) state.push_back(solution_.wanted()[good]);
    const auto add_limit = [&](int64_t left) {
      state.push_back(std::min<int64_t>(left, kMaxRepackedReplicas));
    };
    add_limit(solution_.new_left());
    for (const int64_t left : solution_.shared_left()) add_limit(left);
    for (int offer = 0; offer < std::ssize(market_.offers); ++offer) {
      add_limit(solution_.offer_left(offer));
    }
    const auto [entry, added] = seen_.try_emplace(std::move(state), solution_.cost());
    if (!added && entry->second <= solution_.cost() + 1e-12) return true;
    entry->second = solution_.cost();
    return false;
  }

  // The goods before `lead` get nothing more.
  void OpenReplica(size_t lead, double waste) {
    while (lead < goods_.size() && solution_.wanted()[goods_[lead]] == 0) ++lead;
    if (lead == goods_.size()) {
      if (solution_.Objective() < best_objective_ - 1e-9) {
        best_objective_ = solution_.Objective();
        best_ = solution_;
      }
      return;
    }
    visits_ += 4;
    if (visits_ >= kRepackingVisits || IsHopeless(waste) || WasSeen(lead)) return;
    const int good = goods_[lead];
    for (int offer = 0; offer < std::ssize(market_.offers); ++offer) {
      const Offer& terms = market_.offers[offer];
      if (terms.hosts > 1 || terms.roles[good] == Role::kBarred) continue;
      if (solution_.Available(offer) == 0 || solution_.orders().size() >= max_orders_) continue;
      Draft draft{{offer}, lead, waste + root_.costs[offer]};
      Extend(draft, lead, *terms.first_host);
    }
    const auto left = static_cast<double>(solution_.wanted()[good]);
    OpenReplica(lead + 1, waste + left * (market_.goods[good].penalty - root_.dual_prices[good]));
  }

  int64_t Addable(const Draft& draft, int good, const Room& room) const {
    const Needs& needs = *market_.goods[good].needs;
    if (market_.offers[draft.pattern.offer].roles[good] == Role::kBarred || !room.Fits(needs)) {
      return 0;
    }
    return std::min(solution_.wanted()[good], room.Capacity(needs));
  }

  // Tries every count of the goods from `position` on.
  void Extend(Draft& draft, size_t position, const Room& room) {
    ++visits_;
    double attainable = 0;
    size_t next = goods_.size();
    for (size_t later = goods_.size(); later-- > position;) {
      const int64_t count = Addable(draft, goods_[later], room);
      attainable += std::max(root_.dual_prices[goods_[later]], 0.0) * static_cast<double>(count);
      if (count > 0) next = later;
    }
    if (IsHopeless(draft.waste - attainable)) return;
    if (next == goods_.size()) {
      Close(draft, room);
      return;
    }
    const int good = goods_[next];
    const double waste = draft.waste;
    if (depth_ == rooms_.size()) rooms_.emplace_back();
    Room& rest = rooms_[depth_++];
    for (int64_t count = Addable(draft, good, room); count > 0 && visits_ < kRepackingVisits;
         --count) {
      rest = room;
      rest.Take(*market_.goods[good].needs, count);
      draft.pattern.contents.push_back({good, count});
      draft.waste = waste - root_.dual_prices[good] * static_cast<double>(count);
      Extend(draft, next + 1, rest);
      draft.pattern.contents.pop_back();
    }
    --depth_;
    draft.waste = waste;
    if (next != draft.lead && visits_ < kRepackingVisits) Extend(draft, next + 1, room);
  }

  // Only a replica with no room for anything that is still wanted needs to be tried.
  void Close(const Draft& draft, const Room& room) {
    for (size_t position = draft.lead; position < goods_.size(); ++position) {
      const int good = goods_[position];
      const bool has_all = CountOf(draft.pattern.contents, good) == solution_.wanted()[good];
      if (!has_all && Addable(draft, good, room) > 0) return;
    }
    Pattern pattern = draft.pattern;
    std::ranges::sort(pattern.contents);
    if (!solution_.Trim(pattern)) return;
    solution_.Add(std::move(pattern), 1);
    OpenReplica(draft.lead, draft.waste);
    solution_.Return(solution_.orders().size() - 1);
  }

  const Market& market_;
  const Relaxation& root_;
  Solution& best_;
  double best_objective_ = 0;
  Solution solution_;
  // The goods that are still wanted, the most valuable first.
  std::vector<int> goods_;
  size_t max_orders_ = 0;
  absl::flat_hash_map<std::vector<int64_t>, double> seen_;
  // Scratch space, one for each level of Extend.
  std::deque<Room> rooms_;
  size_t depth_ = 0;
  int visits_ = 0;
};

}  // namespace

void Repack(Solution& solution, const Relaxation& root, Effort& effort) {
  Repacker repacker(solution, root);
  int replicas = 2;
  while (replicas <= kMaxRepackedReplicas && repacker.Try(replicas)) replicas += replicas / 2;
  effort.Spend(repacker.visits() * kStepsPerVisit);
}

}  // namespace autoscaler::planner
