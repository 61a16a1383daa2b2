#include "planner/sizing/roomiest.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {
namespace {

// How many offerings with accelerators LargestAloneOffers tries, and how many without.
constexpr int kMaxLargestOfferings = 3;

// An offering that can be launched for some of the work.
struct Contender {
  int offering = kNoOffering;
  int hosts = 1;
  // By item: the rank of the selector that it meets, or kNoMatch if it does not serve the item.
  std::vector<int> ranks;
  // By dimension, in ticks of one host.
  std::vector<double> room;
};

std::vector<Contender> ContendersFor(const ClusterState& cluster, const Workload& workload,
                                     const PendingCounts& counts) {
  std::vector<Contender> contenders;
  for (int offering = 0; offering < std::ssize(counts); ++offering) {
    if (Launchable(cluster, counts, offering) == 0) continue;
    Contender contender{offering, cluster.offerings[offering].type().hosts_per_replica};
    for (const Item& item : workload.items) {
      contender.ranks.push_back(Serves(cluster, workload, offering, item)
                                    ? MatchRank(item, workload.profiles[offering])
                                    : kNoMatch);
    }
    if (std::ranges::all_of(contender.ranks, [](int rank) { return rank == kNoMatch; })) continue;
    const Room& room = workload.templates[offering].first_host;
    for (int dimension = 0; dimension < std::ssize(workload.dimensions); ++dimension) {
      contender.room.push_back(static_cast<double>(room.Left(dimension)));
    }
    contenders.push_back(std::move(contender));
  }
  return contenders;
}

// What the items that one offering serves ask of one resource.
struct ResourceDemand {
  double total = 0;
  int64_t divisor = 0;
  bool shares_device = false;
  // By other resource: the most ticks of this resource that any item takes per tick of the other.
  std::vector<double> ratios;
};

void AddAppetite(const Item& item, double units, const Need& need, ResourceDemand& appetite) {
  appetite.total += units * static_cast<double>(need.ticks);
  appetite.divisor = std::gcd(appetite.divisor, need.ticks);
  appetite.shares_device |= need.shares_device;
  for (int other = 0; other < std::ssize(appetite.ratios); ++other) {
    if (appetite.ratios[other] == std::numeric_limits<double>::infinity()) continue;
    const auto found = std::ranges::find(item.needs, other, &Need::dimension);
    const double ratio = found == item.needs.end()
                             ? std::numeric_limits<double>::infinity()
                             : static_cast<double>(need.ticks) / static_cast<double>(found->ticks);
    appetite.ratios[other] = std::max(appetite.ratios[other], ratio);
  }
}

// The contender's room, less what no mix of its items could use.
std::vector<double> UsableRoom(const Workload& workload, const Contender& contender) {
  const size_t dimensions = workload.dimensions.size();
  std::vector<ResourceDemand> appetites(dimensions);
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (contender.ranks[index] == kNoMatch) continue;
    const Item& item = workload.items[index];
    const size_t times =
        item.group_set == kNoGroupSet ? 1 : workload.group_sets[item.group_set].members.size();
    for (const Need& need : item.needs) {
      if (workload.dimensions[need.dimension].kind == Dimension::Kind::kSpread) continue;
      ResourceDemand& appetite = appetites[need.dimension];
      appetite.ratios.resize(dimensions);
      AddAppetite(item, static_cast<double>(item.count) * static_cast<double>(times), need,
                  appetite);
    }
  }
  std::vector<double> whole(dimensions);
  for (int dimension = 0; dimension < std::ssize(whole); ++dimension) {
    const ResourceDemand& appetite = appetites[dimension];
    if (appetite.divisor == 0) continue;
    const int64_t ticks = workload.templates[contender.offering].first_host.Left(dimension);
    // Fractions of an accelerator can leave a part of every device unused.
    whole[dimension] =
        appetite.shares_device
            ? static_cast<double>(ticks)
            : std::min(static_cast<double>(ticks - ticks % appetite.divisor), appetite.total);
  }
  std::vector<double> usable = whole;
  for (size_t dimension = 0; dimension < dimensions; ++dimension) {
    const ResourceDemand& appetite = appetites[dimension];
    if (appetite.divisor == 0 || appetite.shares_device) continue;
    for (size_t other = 0; other < dimensions; ++other) {
      if (whole[other] == 0) continue;
      usable[dimension] = std::min(usable[dimension], whole[other] * appetite.ratios[other]);
    }
  }
  return usable;
}

// Whether a replica of `large` holds anything that a replica of `small` does, given that a host of
// `small` uses at most `load`.
bool HoldsLoadsOf(const Contender& large, const Contender& small, const std::vector<double>& load) {
  const auto fits = [](double room, double taken) { return room >= taken * (1 - 1e-12); };
  const auto suits = [](int large_rank, int small_rank) {
    return small_rank == kNoMatch || (large_rank != kNoMatch && large_rank <= small_rank);
  };
  return large.hosts >= small.hosts && std::ranges::equal(large.room, load, fits) &&
         std::ranges::equal(large.ranks, small.ranks, suits);
}

// The contenders that no other outdoes in every resource; of equals, the cheapest.
std::vector<const Contender*> Undominated(const ClusterState& cluster,
                                          const std::vector<Contender>& contenders) {
  const auto order = [&](const Contender& one) {
    return std::pair(cluster.offerings[one.offering].cost, one.offering);
  };
  std::vector<const Contender*> largest;
  for (const Contender& one : contenders) {
    const bool is_outdone = std::ranges::any_of(contenders, [&](const Contender& other) {
      return HoldsLoadsOf(other, one, one.room) &&
             (!HoldsLoadsOf(one, other, other.room) || order(other) < order(one));
    });
    if (!is_outdone) largest.push_back(&one);
  }
  return largest;
}

// About how much work, by value, one replica holds, if each item is packed on replicas of its own.
double ValuePerReplica(const Workload& workload, const Contender& contender) {
  double served = 0;
  double replicas = 0;
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (contender.ranks[index] == kNoMatch) continue;
    const Item& item = workload.items[index];
    const int64_t each = workload.templates[contender.offering].first_host.Capacity(item.needs);
    served += static_cast<double>(item.count) * item.value;
    replicas += static_cast<double>(item.count) / static_cast<double>(each) / contender.hosts;
  }
  return served / replicas;
}

// By offering: the cost of the cheapest larger one that holds the pending work at about the same
// price for each unit. Infinite if there is none. One that the budget could not buy for each of the
// `places` left does not count, since the budget would then run out before the places.
std::vector<double> CostsOfNextSize(const ClusterState& cluster, const Workload& workload,
                                    const PendingCounts& counts, int64_t places) {
  constexpr double kSimilarUnitCost = 1.25;
  const std::vector<Contender> contenders = ContendersFor(cluster, workload, counts);
  std::vector<double> unit_costs;
  unit_costs.reserve(contenders.size());
  for (const Contender& each : contenders) {
    unit_costs.push_back(cluster.offerings[each.offering].cost / ValuePerReplica(workload, each));
  }
  const double budget_of_each = BudgetHeadroom(cluster, counts) / static_cast<double>(places);
  std::vector<double> costs(counts.size(), std::numeric_limits<double>::infinity());
  for (size_t small = 0; small < contenders.size(); ++small) {
    const OfferingInfo& smaller = cluster.offerings[contenders[small].offering];
    double& cost = costs[contenders[small].offering];
    for (size_t large = 0; large < contenders.size(); ++large) {
      const OfferingInfo& larger = cluster.offerings[contenders[large].offering];
      if (larger.cost > kSimilarUnitCost * smaller.cost && larger.cost < cost &&
          larger.price <= budget_of_each &&
          unit_costs[large] <= kSimilarUnitCost * unit_costs[small] &&
          larger.type().priority >= smaller.type().priority &&
          HoldsLoadsOf(contenders[large], contenders[small], contenders[small].room)) {
        cost = larger.cost;
      }
    }
  }
  return costs;
}

}  // namespace

bool Serves(const ClusterState& cluster, const Workload& workload, int offering, const Item& item) {
  const OfferingInfo& info = cluster.offerings[offering];
  if (info.limit == 0 || !workload.OfferingHolds(offering, item)) return false;
  return !info.has_accelerator || !item.spares_accelerators ||
         MatchRank(item, workload.profiles[offering]) < item.plain_rank;
}

PendingCounts RoomiestOffer(const ClusterState& cluster, const Workload& workload,
                            const PendingCounts& counts) {
  const std::vector<Contender> contenders = ContendersFor(cluster, workload, counts);
  std::vector<std::vector<double>> usable;
  usable.reserve(contenders.size());
  for (const Contender& contender : contenders) usable.push_back(UsableRoom(workload, contender));
  PendingCounts allowance(counts.size());
  for (size_t small = 0; small < contenders.size(); ++small) {
    // What is left of the shared limits once every roomier offering is at its own maximum.
    int64_t workers = OverallHeadroom(cluster, counts);
    double budget = BudgetHeadroom(cluster, counts);
    const int type = cluster.offerings[contenders[small].offering].type_index;
    int64_t of_type = TypeHeadroom(cluster, counts, type);
    for (size_t large = 0; large < contenders.size() && workers > 0; ++large) {
      if (!HoldsLoadsOf(contenders[large], contenders[small], usable[small]) ||
          HoldsLoadsOf(contenders[small], contenders[large], usable[large])) {
        continue;
      }
      const int64_t count = Headroom(cluster, counts, contenders[large].offering);
      workers -= count;
      if (cluster.offerings[contenders[large].offering].type_index == type) of_type -= count;
      budget -= cluster.offerings[contenders[large].offering].price * static_cast<double>(count);
    }
    const int offering = contenders[small].offering;
    workers = std::min(workers, of_type);
    if (workers > 0 && budget >= -1e-7) {
      allowance[offering] = std::min(workers, Headroom(cluster, counts, offering));
    }
  }
  return allowance;
}

std::optional<PendingCounts> AllowanceWithoutSmallNodes(const ClusterState& cluster,
                                                        const Workload& workload,
                                                        const PendingCounts& counts,
                                                        const PendingCounts& cheapest) {
  // The next size up may cost this many times as much as all the busy small nodes together.
  constexpr double kLargestStep = 4;
  const int64_t half = std::max<int64_t>(2, (cluster.policy.max_workers + 1) / 2);
  const int64_t places = OverallHeadroom(cluster, counts);
  if (cluster.running < half || places == 0 || workload.items.empty() || cheapest == counts)
    return std::nullopt;

  const std::vector<double> next_size = CostsOfNextSize(cluster, workload, counts, places);
  int64_t busy_and_small = 0;
  double busy_cost = 0;
  for (const ReplicaInfo& member : cluster.members) {
    if (member.state != NodeState::kBusy || std::isinf(next_size[member.offering])) continue;
    ++busy_and_small;
    busy_cost += cluster.offerings[member.offering].cost;
  }
  if (busy_and_small < half) return std::nullopt;

  double most = busy_cost;
  for (size_t offering = 0; offering < counts.size(); ++offering) {
    const double step = next_size[offering];
    if (cheapest[offering] <= counts[offering] || std::isinf(step)) continue;
    if (places == 1 || step <= kLargestStep * busy_cost) most = std::max(most, step);
  }
  PendingCounts allowance(counts.size());
  bool changes_plan = false;
  for (int offering = 0; offering < std::ssize(counts); ++offering) {
    const bool is_small = next_size[offering] <= most;
    allowance[offering] = is_small ? 0 : Headroom(cluster, counts, offering);
    changes_plan |= is_small && cheapest[offering] > counts[offering];
  }
  return changes_plan ? std::optional(allowance) : std::nullopt;
}

std::vector<PendingCounts> LargestAloneOffers(const ClusterState& cluster, const Workload& workload,
                                              const PendingCounts& counts) {
  const std::vector<Contender> contenders = ContendersFor(cluster, workload, counts);
  std::vector<std::pair<double, int>> largest;
  for (const Contender* contender : Undominated(cluster, contenders)) {
    largest.emplace_back(-ValuePerReplica(workload, *contender), contender->offering);
  }
  std::ranges::sort(largest);
  const PendingCounts roomiest = RoomiestOffer(cluster, workload, counts);
  std::vector<PendingCounts> offers;
  for (const bool has_accelerator : {false, true}) {
    PendingCounts others = roomiest;
    for (size_t offering = 0; offering < counts.size(); ++offering) {
      if (cluster.offerings[offering].has_accelerator == has_accelerator) others[offering] = 0;
    }
    int left = kMaxLargestOfferings;
    for (const auto& [reach, offering] : largest) {
      if (cluster.offerings[offering].has_accelerator != has_accelerator || left-- <= 0) continue;
      offers.emplace_back(others)[offering] = Headroom(cluster, counts, offering);
    }
  }
  return offers;
}

}  // namespace autoscaler::planner
