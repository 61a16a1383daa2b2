// If a unit is left waiting, then every node that could hold it is too full in some resource. Give
// each unit of work a weight. A node that is too full for the unit holds at least some weight, and
// if those weights add up to more than all the other work has, the unit cannot be left waiting.
//
// Any weights give a true bound. Here a unit weighs the largest share that it takes of some
// resource of a reference node, and a few reference nodes are tried.

#include "planner/sizing/worst_case.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "planner/cutting_stock/market.h"
#include "planner/sizing/roomiest.h"

namespace autoscaler::planner {
namespace {

// How many offerings to try as reference nodes, besides a node with the most of every resource.
constexpr size_t kMaxReferenceOfferings = 3;

// What all the work that competes for some nodes asks of one resource.
struct Pressure {
  double total = 0;
  // The GCD of the needs, so the amount in use on a node is a multiple of it.
  int64_t divisor = 0;
  int64_t least = kUnbounded;
  bool shares_device = false;
  // The least weight per tick of this resource among the competing units.
  double weight_per_tick = std::numeric_limits<double>::infinity();
};

// Items that fit on the same offerings and need the same resources.
struct Family {
  std::vector<int> offerings;
  std::vector<int> dimensions;

  auto operator<=>(const Family&) const = default;
};

// A family and the work that competes with it, weighed against one reference node.
struct Weighing {
  // These two are in the order of Family::dimensions.
  std::vector<double> reference;
  std::vector<Pressure> pressures;
  double total_weight = 0;
};

// Hosts that each hold `weight` or more once they are too full for some item.
struct FullHosts {
  double weight = 0;
  double count = 0;
};

// Calls `visit` with each of the item's needs that the family has too, and its position there.
template <typename Visit>
void ForSharedNeeds(const Family& family, const Item& item, const Visit& visit) {
  for (const Need& need : item.needs) {
    const auto found = std::ranges::find(family.dimensions, need.dimension);
    if (found != family.dimensions.end()) visit(need, found - family.dimensions.begin());
  }
}

double UnitWeight(const Family& family, const Weighing& weighing, const Item& item) {
  double weight = 0;
  ForSharedNeeds(family, item, [&](const Need& need, size_t position) {
    weight = std::max(weight, static_cast<double>(need.ticks) / weighing.reference[position]);
  });
  return weight;
}

// The fewest ticks that must be taken of `free` before the need no longer fits.
double TicksToBlock(const Need& need, const Pressure& pressure, int64_t free) {
  const auto to_block = [&](int64_t ticks) {
    const int64_t multiples = (ticks - need.ticks) / pressure.divisor + 1;
    return static_cast<double>(std::max(multiples * pressure.divisor, pressure.least));
  };
  if (!pressure.shares_device) return to_block(free);
  constexpr int64_t kDevice = Amount::kTicksPerUnit;
  const int64_t devices = free / kDevice;
  if (need.shares_device) return static_cast<double>(devices) * to_block(kDevice);
  // The smallest share spoils a whole device.
  const int64_t spoiled = devices - need.ticks / kDevice + 1;
  return static_cast<double>(spoiled * std::min(pressure.least, kDevice));
}

// The least weight on a host that is too full for the item. Zero if the item never fitted.
double WeightWhenFull(const Family& family, const Weighing& weighing, const Item& item,
                      const Room& room) {
  if (!room.Fits(item.needs)) return 0;
  // Above the total weight, for a host that all the work together cannot fill.
  double weight = 2 * weighing.total_weight;
  ForSharedNeeds(family, item, [&](const Need& need, size_t position) {
    const Pressure& pressure = weighing.pressures[position];
    const double ticks = TicksToBlock(need, pressure, room.Left(need.dimension));
    if (ticks > pressure.total - static_cast<double>(need.ticks)) return;
    weight = std::min(weight, ticks * pressure.weight_per_tick);
  });
  return weight;
}

// The total weight on all the hosts except the `spared` roomiest.
double WeightOnAllBut(std::vector<FullHosts> hosts, double spared) {
  if (spared > 0) std::ranges::sort(hosts, std::greater(), &FullHosts::weight);
  double weight = 0;
  for (const auto& [each, count] : hosts) {
    weight += each * std::max(count - spared, 0.0);
    spared = std::max(spared - count, 0.0);
  }
  return weight;
}

class WorstCaseFinder {
 public:
  WorstCaseFinder(const ClusterState& cluster, const Workload& workload, const Admission& admission,
                  const PendingCounts& counts, const Squatting& squatting, Effort& effort)
      : cluster_(cluster),
        workload_(workload),
        counts_(counts),
        squatting_(squatting),
        effort_(effort) {
    CountUnits(admission);
    for (int index = 0; index < std::ssize(workload.items); ++index) {
      if (units_[index] == 0) continue;
      Family family = FamilyOf(workload.items[index]);
      if (!family.offerings.empty() && !family.dimensions.empty()) {
        families_[std::move(family)].push_back(index);
      }
    }
  }

  WorstCase Run() {
    // Far from any limit, the running nodes need not be looked at.
    WorstCase best = Assess(kNoOffering, /*with_running=*/false);
    for (const int reference : References()) {
      if (best.risk == Risk::kNone) break;
      const WorstCase other = Assess(reference, /*with_running=*/true);
      best.risk = std::min(best.risk, other.risk);
      best.most_waiting = std::min(best.most_waiting, other.most_waiting);
    }
    return best;
  }

 private:
  // Work that is left out competes for the nodes too, if only the shared limits keep it out.
  void CountUnits(const Admission& admission) {
    units_.resize(workload_.items.size());
    units_on_scarce_.resize(workload_.items.size());
    for (const Hosts& hosts : admission.packing.hosts) {
      for (const auto& [item, count] : hosts.holds) {
        const double units = static_cast<double>(count) * static_cast<double>(hosts.count);
        units_[item] += units;
        if (IsScarce(hosts.offering)) units_on_scarce_[item] += units;
      }
    }
    for (size_t index = 0; index < workload_.items.size(); ++index) {
      const Item& item = workload_.items[index];
      auto left = static_cast<double>(admission.packing.left[index]);
      if (item.group_set != kNoGroupSet && workload_.group_sets[item.group_set].alternative == 0) {
        left = static_cast<double>(item.count) *
               static_cast<double>(GroupsLeftOut(workload_, admission.groups, item.group_set));
      }
      if (left == 0 || LimitOn(item, counts_) != Risk::kSharedLimit) continue;
      units_[index] += left;
      units_on_scarce_[index] += left;
    }
  }

  bool IsScarce(int offering) const {
    return offering != kNoOffering && !squatting_.is_scarce.empty() &&
           squatting_.is_scarce[offering];
  }

  // What keeps any more from being launched for the item, if anything does.
  Risk LimitOn(const Item& item, const PendingCounts& counts) const {
    Risk limit = Risk::kTypeLimit;
    for (int offering = 0; offering < std::ssize(counts); ++offering) {
      if (!Serves(cluster_, workload_, offering, item)) continue;
      if (Launchable(cluster_, counts, offering) > 0) return Risk::kNone;
      const OfferingInfo& info = cluster_.offerings[offering];
      // A type without a maximum of its own has the cluster's.
      const bool has_headroom =
          OwnHeadroom(cluster_, counts, offering) > 0 || info.limit >= cluster_.policy.max_workers;
      if (has_headroom && !info.IsUnavailable()) limit = Risk::kSharedLimit;
    }
    return limit;
  }

  Family FamilyOf(const Item& item) const {
    Family family;
    for (int offering = 0; offering < std::ssize(counts_); ++offering) {
      if (cluster_.offerings[offering].limit > 0 && workload_.OfferingHolds(offering, item)) {
        family.offerings.push_back(offering);
      }
    }
    for (const Need& need : item.needs) {
      if (workload_.dimensions[need.dimension].kind == Dimension::Kind::kSpread) continue;
      family.dimensions.push_back(need.dimension);
    }
    return family;
  }

  // kNoOffering, and the offerings whose pending replicas cost the most.
  std::vector<int> References() const {
    std::vector<int> offerings;
    for (int offering = 0; offering < std::ssize(counts_); ++offering) {
      if (counts_[offering] > 0) offerings.push_back(offering);
    }
    std::ranges::stable_sort(offerings, std::greater(), [&](int offering) {
      return cluster_.offerings[offering].cost * static_cast<double>(counts_[offering]);
    });
    offerings.resize(std::min(offerings.size(), kMaxReferenceOfferings));
    offerings.insert(offerings.begin(), kNoOffering);
    return offerings;
  }

  // The room of `reference`; if that is not in the family, the family's maximum of each resource.
  std::vector<double> ReferenceNode(const Family& family, int reference) const {
    const bool has_reference = std::ranges::binary_search(family.offerings, reference);
    std::vector<double> node;
    for (const int dimension : family.dimensions) {
      int64_t most = 0;
      for (const int offering : family.offerings) {
        if (has_reference && offering != reference) continue;
        most = std::max(most, workload_.templates[offering].first_host.Left(dimension));
      }
      node.push_back(static_cast<double>(most));
    }
    return node;
  }

  Weighing Weigh(const Family& family, int reference) {
    Weighing weighing{ReferenceNode(family, reference),
                      std::vector<Pressure>(family.dimensions.size())};
    const bool is_confined =
        std::ranges::all_of(family.offerings, [&](int offering) { return IsScarce(offering); });
    for (const auto& [competing, items] : families_) {
      if (std::ranges::none_of(competing.offerings, [&](int offering) {
            return std::ranges::binary_search(family.offerings, offering);
          })) {
        continue;
      }
      effort_.Spend(20 * items.size());
      for (const int index : items) {
        const double units =
            is_confined && squatting_.is_squatter[index] ? units_on_scarce_[index] : units_[index];
        if (units > 0) AddCompetitor(family, workload_.items[index], units, weighing);
      }
    }
    return weighing;
  }

  static void AddCompetitor(const Family& family, const Item& item, double units,
                            Weighing& weighing) {
    const double weight = UnitWeight(family, weighing, item);
    weighing.total_weight += units * weight;
    ForSharedNeeds(family, item, [&](const Need& need, size_t position) {
      Pressure& pressure = weighing.pressures[position];
      const auto ticks = static_cast<double>(need.ticks);
      pressure.total += units * ticks;
      pressure.divisor = std::gcd(pressure.divisor, need.ticks);
      pressure.least = std::min(pressure.least, need.ticks);
      pressure.shares_device |= need.shares_device;
      pressure.weight_per_tick = std::min(pressure.weight_per_tick, weight / ticks);
    });
  }

  WorstCase Assess(int reference, bool with_running) {
    WorstCase result;
    // The pending counts, and the replicas that later rounds may have to add.
    PendingCounts reserve = counts_;
    for (const auto& [family, items] : families_) {
      const Weighing weighing = Weigh(family, reference);
      // The most units wait if the lightest do.
      std::vector<std::pair<double, int>> by_weight;
      by_weight.reserve(items.size());
      for (const int index : items) {
        by_weight.emplace_back(UnitWeight(family, weighing, workload_.items[index]), index);
      }
      std::ranges::sort(by_weight);
      double waiting_weight = 0;
      for (const auto& [weight, index] : by_weight) {
        const Item& item = workload_.items[index];
        const std::optional<double> held = Cover(family, weighing, item, with_running, reserve);
        if (!held) continue;
        result.risk = std::max({result.risk, LimitOn(item, reserve), Risk::kTypeLimit});
        const double fitting = (weighing.total_weight - *held - waiting_weight) / weight;
        const double waiting = std::clamp(std::floor(fitting + 1e-6), 0.0, units_[index]);
        result.most_waiting += waiting;
        waiting_weight += waiting * weight;
      }
    }
    return result;
  }

  // Adds to the reserve until the item cannot be left waiting. If the limits do not allow that,
  // gives the weight that is sure to have been placed while the item waits.
  std::optional<double> Cover(const Family& family, const Weighing& weighing, const Item& item,
                              bool with_running, PendingCounts& reserve) {
    const auto when_full = [&](const Room& room) {
      return WeightWhenFull(family, weighing, item, room);
    };
    std::vector<FullHosts> full;
    const auto add_replicas = [&](int offering, int64_t count) {
      const NodeTemplate& node_template = workload_.templates[offering];
      const int others = cluster_.offerings[offering].type().hosts_per_replica - 1;
      full.push_back({when_full(node_template.first_host), static_cast<double>(count)});
      if (others > 0) {
        full.push_back({when_full(node_template.other_hosts), static_cast<double>(count) * others});
      }
    };
    for (const int offering : family.offerings) {
      if (reserve[offering] > 0) add_replicas(offering, reserve[offering]);
    }
    for (size_t index = 0; with_running && index < workload_.running.size(); ++index) {
      const Hosts& hosts = workload_.running[index];
      const double weight = when_full(hosts.room);
      if (weight > 0 && MatchRank(item, workload_.profiles[hosts.profile]) != kNoMatch) {
        full.push_back({weight, static_cast<double>(hosts.count)});
      }
    }
    effort_.Spend(10 * (family.offerings.size() + (with_running ? workload_.running.size() : 0)));

    // A STRICT_SPREAD group waits, all of it, as long as it is one host short.
    const double spared = SpreadBundles(item) - 1;
    const double waiting = spared > 0 ? static_cast<double>(item.count) : 1;
    const double others = weighing.total_weight - waiting * UnitWeight(family, weighing, item);
    while (true) {
      const double held = WeightOnAllBut(full, spared);
      if (held > others * (1 + 1e-12)) return std::nullopt;
      const auto [offering, each] = BestReserve(family, weighing, item, reserve);
      if (offering == kNoOffering) return held;
      const auto count = static_cast<int64_t>(
          std::min(std::floor(std::max(others - held, 0.0) / each) + 1,
                   static_cast<double>(Launchable(cluster_, reserve, offering))));
      reserve[offering] += count;
      add_replicas(offering, count);
    }
  }

  // One, unless the item belongs to a STRICT_SPREAD group.
  double SpreadBundles(const Item& item) const {
    if (item.group_set == kNoGroupSet) return 1;
    const PlacementGroupSet& group_set = workload_.group_sets[item.group_set];
    if (group_set.strategy != Strategy::kStrictSpread) return 1;
    double bundles = 0;
    for (int index = group_set.first_item; index < group_set.end_item; ++index) {
      bundles += static_cast<double>(workload_.items[index].count);
    }
    return bundles;
  }

  // The offering sure to hold the most weight within the shared limits, and the weight per replica.
  std::pair<int, double> BestReserve(const Family& family, const Weighing& weighing,
                                     const Item& item, const PendingCounts& reserve) const {
    const int64_t workers = OverallHeadroom(cluster_, reserve);
    const double budget = BudgetHeadroom(cluster_, reserve);
    std::pair<int, double> best(kNoOffering, 0);
    double most = 0;
    for (const int offering : family.offerings) {
      const OfferingInfo& info = cluster_.offerings[offering];
      const NodeTemplate& node_template = workload_.templates[offering];
      double each = WeightWhenFull(family, weighing, item, node_template.first_host);
      if (const int others = info.type().hosts_per_replica - 1; others > 0) {
        each += others * WeightWhenFull(family, weighing, item, node_template.other_hosts);
      }
      const double all =
          each * static_cast<double>(std::min(workers, Affordable(budget, info.price)));
      if (all > most && Serves(cluster_, workload_, offering, item) &&
          Launchable(cluster_, reserve, offering) > 0) {
        most = all;
        best = {offering, each};
      }
    }
    return best;
  }

  const ClusterState& cluster_;
  const Workload& workload_;
  const PendingCounts& counts_;
  const Squatting& squatting_;
  Effort& effort_;
  // These two are by item.
  std::vector<double> units_;
  std::vector<double> units_on_scarce_;
  // With the items of each.
  std::map<Family, std::vector<int>> families_;
};

}  // namespace

WorstCase FindWorstCase(const ClusterState& cluster, const Workload& workload,
                        const Admission& admission, const PendingCounts& counts,
                        const Squatting& squatting, Effort& effort) {
  return WorstCaseFinder(cluster, workload, admission, counts, squatting, effort).Run();
}

}  // namespace autoscaler::planner
