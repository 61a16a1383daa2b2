#include "planner/sizing/roomiest.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "planner/cutting_stock/market.h"

namespace autoscaler::planner {
namespace {

// For types with accelerators, and again for those without.
constexpr int kMaxLargestTypes = 3;

// A type that can be launched for some of the work.
struct Contender {
  int type = kNoType;
  int hosts = 1;
  // By item: the rank of the selector that it meets, or kNoMatch if it does not serve the item.
  std::vector<int> ranks;
  // By dimension, in ticks of one host.
  std::vector<double> room;
};

std::vector<Contender> ContendersFor(const Census& census, const Workload& workload,
                                     const Pool& pool) {
  std::vector<Contender> contenders;
  for (int type = 0; type < std::ssize(pool); ++type) {
    if (Launchable(census, pool, type) == 0) continue;
    Contender contender{type, census.catalog[type].config->hosts_per_replica};
    for (const Item& item : workload.items) {
      contender.ranks.push_back(Serves(census, workload, type, item)
                                    ? MatchRank(item, workload.profiles[type])
                                    : kNoMatch);
    }
    if (std::ranges::all_of(contender.ranks, [](int rank) { return rank == kNoMatch; })) continue;
    const Room& room = workload.blanks[type].first_host;
    for (int dimension = 0; dimension < std::ssize(workload.dimensions); ++dimension) {
      contender.room.push_back(static_cast<double>(room.Left(dimension)));
    }
    contenders.push_back(std::move(contender));
  }
  return contenders;
}

// What the items that one type serves ask of one resource.
struct Appetite {
  double total = 0;
  int64_t divisor = 0;
  bool shares_device = false;
  // For each resource, the most of this one that any item takes for a tick of that one.
  std::vector<double> ratios;
};

void AddAppetite(const Item& item, double units, const Need& need, Appetite& appetite) {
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
  std::vector<Appetite> appetites(dimensions);
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (contender.ranks[index] == kNoMatch) continue;
    const Item& item = workload.items[index];
    const size_t times = item.gang == kNoGang ? 1 : workload.gangs[item.gang].members.size();
    for (const Need& need : item.needs) {
      if (workload.dimensions[need.dimension].kind == Dimension::Kind::kSpread) continue;
      Appetite& appetite = appetites[need.dimension];
      appetite.ratios.resize(dimensions);
      AddAppetite(item, static_cast<double>(item.count) * static_cast<double>(times), need,
                  appetite);
    }
  }
  std::vector<double> whole(dimensions);
  for (int dimension = 0; dimension < std::ssize(whole); ++dimension) {
    const Appetite& appetite = appetites[dimension];
    if (appetite.divisor == 0) continue;
    const int64_t ticks = workload.blanks[contender.type].first_host.Left(dimension);
    // Fractions of an accelerator can leave a part of every device unused.
    whole[dimension] =
        appetite.shares_device
            ? static_cast<double>(ticks)
            : std::min(static_cast<double>(ticks - ticks % appetite.divisor), appetite.total);
  }
  std::vector<double> usable = whole;
  for (size_t dimension = 0; dimension < dimensions; ++dimension) {
    const Appetite& appetite = appetites[dimension];
    if (appetite.divisor == 0 || appetite.shares_device) continue;
    for (size_t other = 0; other < dimensions; ++other) {
      if (whole[other] == 0) continue;
      usable[dimension] = std::min(usable[dimension], whole[other] * appetite.ratios[other]);
    }
  }
  return usable;
}

// Whether a replica of `large` holds any load of one of `small`, which takes at most `load`.
bool HoldsLoadsOf(const Contender& large, const Contender& small, const std::vector<double>& load) {
  const auto fits = [](double room, double taken) { return room >= taken * (1 - 1e-12); };
  const auto suits = [](int large_rank, int small_rank) {
    return small_rank == kNoMatch || (large_rank != kNoMatch && large_rank <= small_rank);
  };
  return large.hosts >= small.hosts && std::ranges::equal(large.room, load, fits) &&
         std::ranges::equal(large.ranks, small.ranks, suits);
}

// The contenders that no other outdoes in every resource; of equals, the cheapest.
std::vector<const Contender*> Undominated(const Census& census,
                                          const std::vector<Contender>& contenders) {
  const auto order = [&](const Contender& one) {
    return std::pair(census.catalog[one.type].cost, one.type);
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

// The share of all the work, by value, that one replica of the contender holds, item by item.
double Reach(const Workload& workload, const Contender& contender) {
  double served = 0;
  double replicas = 0;
  for (size_t index = 0; index < workload.items.size(); ++index) {
    if (contender.ranks[index] == kNoMatch) continue;
    const Item& item = workload.items[index];
    const int64_t each = workload.blanks[contender.type].first_host.Capacity(item.needs);
    served += static_cast<double>(item.count) * item.value;
    replicas += static_cast<double>(item.count) / static_cast<double>(each) / contender.hosts;
  }
  return served / replicas;
}

}  // namespace

bool Serves(const Census& census, const Workload& workload, int type, const Item& item) {
  const TypeInfo& info = census.catalog[type];
  if (info.config->max_workers == 0 || !workload.TypeHolds(type, item)) return false;
  return !info.has_accelerator || !item.spares_accelerators ||
         MatchRank(item, workload.profiles[type]) < item.plain_rank;
}

Pool RoomiestOffer(const Census& census, const Workload& workload, const Pool& pool) {
  const std::vector<Contender> contenders = ContendersFor(census, workload, pool);
  std::vector<std::vector<double>> usable;
  usable.reserve(contenders.size());
  for (const Contender& contender : contenders) usable.push_back(UsableRoom(workload, contender));
  Pool offer(pool.size());
  for (size_t small = 0; small < contenders.size(); ++small) {
    // What the roomier types leave of the shared limits, once each is at its own maximum.
    int64_t workers = OverallHeadroom(census, pool);
    double budget = BudgetHeadroom(census, pool);
    for (size_t large = 0; large < contenders.size() && workers > 0; ++large) {
      if (!HoldsLoadsOf(contenders[large], contenders[small], usable[small]) ||
          HoldsLoadsOf(contenders[small], contenders[large], usable[large])) {
        continue;
      }
      const int64_t count = TypeHeadroom(census, pool, contenders[large].type);
      workers -= count;
      budget -= census.catalog[contenders[large].type].price * static_cast<double>(count);
    }
    const int type = contenders[small].type;
    if (workers > 0 && budget >= -1e-7) {
      offer[type] = std::min(workers, TypeHeadroom(census, pool, type));
    }
  }
  return offer;
}

std::vector<Pool> LargestAloneOffers(const Census& census, const Workload& workload,
                                     const Pool& pool) {
  const std::vector<Contender> contenders = ContendersFor(census, workload, pool);
  std::vector<std::pair<double, int>> largest;
  for (const Contender* contender : Undominated(census, contenders)) {
    largest.emplace_back(-Reach(workload, *contender), contender->type);
  }
  std::ranges::sort(largest);
  const Pool roomiest = RoomiestOffer(census, workload, pool);
  std::vector<Pool> offers;
  for (const bool has_accelerator : {false, true}) {
    Pool others = roomiest;
    for (size_t type = 0; type < pool.size(); ++type) {
      if (census.catalog[type].has_accelerator == has_accelerator) others[type] = 0;
    }
    int left = kMaxLargestTypes;
    for (const auto& [reach, type] : largest) {
      if (census.catalog[type].has_accelerator != has_accelerator || left-- <= 0) continue;
      offers.emplace_back(others)[type] = TypeHeadroom(census, pool, type);
    }
  }
  return offers;
}

}  // namespace autoscaler::planner
