#include "planner/input/shortlist.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "model/family.h"
#include "model/labels.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

// Each pool that a plan uses costs a call to the provider.
constexpr size_t kMostPools = 6;

Criteria CriteriaOf(const Demand& demand) {
  Criteria criteria;
  std::set<LabelConstraint> constraints;
  const auto add = [&](const std::vector<Request>& requests) {
    for (const Request& request : requests) {
      for (const auto& entry : request.shape.resources) criteria.resources.insert(entry.first);
      for (const LabelSelector& selector : request.shape.selectors) {
        constraints.insert(selector.begin(), selector.end());
      }
    }
  };
  add(demand.requests);
  add(demand.floor);
  for (const Group& group : demand.groups) std::ranges::for_each(group.alternatives, add);
  criteria.constraints.assign(constraints.begin(), constraints.end());
  return criteria;
}

// A label in which the offerings of a family may differ, without building all its labels.
std::optional<absl::string_view> OwnLabel(const Offering& offering, const std::string& key) {
  if (key == kInstanceTypeLabel) return offering.instance_type;
  if (key == kMarketLabel) return MarketLabelValue(offering.spot);
  if (key == kZoneLabel) return offering.zone;
  if (key == kRegionLabel) return offering.region;
  if (const auto own = offering.labels.find(key); own != offering.labels.end()) return own->second;
  if (key == kAcceleratorLabel) return AcceleratorModelIn(offering.resources);
  return std::nullopt;
}

// The entries of a map by scope that may concern a family, for quick lookups by offering.
template <typename T>
class ScopeIndex {
 public:
  ScopeIndex(const std::map<OfferingKey, T>& by_scope, const NodeType& type) {
    for (const auto& [scope, value] : by_scope) {
      if (scope.node_type == type.name) of_type_[scope.id] = &value;
      if (scope.node_type.empty()) of_quotas_[scope.id] = &value;
    }
  }

  // In the order of OfferingRef::Scopes.
  absl::InlinedVector<const T*, 2> Find(const Offering& offering) const {
    absl::InlinedVector<const T*, 2> found;
    const auto look = [&](const Entries& entries, absl::string_view id) {
      const auto entry = entries.empty() ? entries.end() : entries.find(id);
      if (entry != entries.end()) found.push_back(entry->second);
    };
    look(of_type_, offering.id);
    look(of_type_, offering.instance_type);
    look(of_type_, MarketName(offering.spot));
    look(of_type_, "");
    look(of_quotas_, offering.quota);
    return found;
  }

 private:
  using Entries = absl::flat_hash_map<absl::string_view, const T*>;
  Entries of_type_;
  Entries of_quotas_;
};

// All that the demand can see of an offering, and whether its price compares with another's.
struct Traits {
  // By dimension, without trailing zeros.
  absl::InlinedVector<int64_t, 4> ticks;
  // By constraint.
  absl::InlinedVector<bool, 16> meets;
  bool has_accelerator = false;
  bool spot = false;
  bool is_priced = false;

  bool HoldsWorkOf(const Traits& other) const {
    return has_accelerator == other.has_accelerator && ticks.size() >= other.ticks.size() &&
           std::equal(other.ticks.begin(), other.ticks.end(), ticks.begin(), std::less_equal()) &&
           std::ranges::equal(other.meets, meets, std::less_equal());
  }

  bool operator==(const Traits&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Traits& traits) {
    return H::combine(std::move(state), traits.ticks, traits.meets, traits.spot);
  }
};

struct Member {
  const Offering* offering = nullptr;
  // Its price or else its weight, with the surcharge.
  double cost = 0;
  double surcharge = 0;
  // Null if it may be launched.
  const std::string* backoff = nullptr;
  int64_t replicas = 0;

  auto Rank() const { return std::tuple(backoff != nullptr, cost, offering); }
};

// Offerings with equal traits.
struct Equals {
  Traits traits;
  // The best comes first.
  std::vector<Member> members;

  const Member& best() const { return members.front(); }
};

// Whether `worse` need not be considered beside `better`, which is not ranked after it.
bool Replaces(const Equals& better, const Equals& worse) {
  const Traits& a = better.traits;
  const Traits& b = worse.traits;
  const bool costs_compare = a.is_priced == b.is_priced && (a.is_priced || a.spot == b.spot);
  // One in backoff matters only as the reason why some work waits.
  return (costs_compare || worse.best().backoff != nullptr) && a.HoldsWorkOf(b);
}

class FamilySorter {
 public:
  FamilySorter(const NodeType& type, const Criteria& criteria, const Fleet& fleet)
      : type_(type),
        criteria_(criteria),
        fleet_(fleet),
        backoffs_(fleet.unavailable_offerings, type),
        surcharges_(fleet.surcharges, type) {
    if (criteria.constraints.empty()) return;
    std::set<std::string> keys = {kInstanceTypeLabel, kMarketLabel, kZoneLabel, kRegionLabel,
                                  kAcceleratorLabel};
    for (const Offering& offering : type.offerings) {
      for (const auto& label : offering.labels) keys.insert(label.first);
    }
    for (const LabelConstraint& constraint : criteria.constraints) {
      if (keys.contains(constraint.key)) constraints_.push_back(&constraint);
    }
  }

  void Add(const Offering& offering, int64_t replicas) {
    SetTraits(offering);
    const auto [entry, is_new] = index_.try_emplace(traits_, sets_.size());
    if (is_new) sets_.push_back({traits_});
    std::vector<Member>& members = sets_[entry->second].members;
    members.push_back(MemberFor(offering, replicas));
    if (members.back().Rank() < members.front().Rank()) std::swap(members.back(), members.front());
  }

  // Cheapest first, and of equal cost the larger.
  std::vector<Equals> Sorted() && {
    std::ranges::sort(sets_, [](const Equals& a, const Equals& b) {
      const auto cost = [](const Member& best) {
        return std::pair(best.backoff != nullptr, best.cost);
      };
      if (cost(a.best()) != cost(b.best())) return cost(a.best()) < cost(b.best());
      if (a.traits.ticks != b.traits.ticks) return a.traits.ticks > b.traits.ticks;
      return a.best().offering < b.best().offering;
    });
    return std::move(sets_);
  }

 private:
  void SetSize(const Offering& offering) {
    traits_.ticks.clear();
    traits_.has_accelerator = false;
    for (const auto& [name, declared] : offering.resources) AddAmount(name, declared, true);
    for (const auto& [name, shown] : offering.learned_resources) AddAmount(name, shown, false);
    while (!traits_.ticks.empty() && traits_.ticks.back() == 0) traits_.ticks.pop_back();
  }

  // CPUs, memory and accelerators always count, since later work will ask for them.
  void AddAmount(const ResourceName& name, Amount amount, bool is_declared) {
    auto found = std::ranges::find(dimensions_, name, &SizeDimension::name);
    if (found == dimensions_.end()) {
      const bool is_accelerator = IsAccelerator(name.text());
      const bool counts = is_accelerator || name.text() == "CPU" || name.text() == "memory" ||
                          criteria_.resources.contains(name);
      found = dimensions_.insert(found, {name, counts ? counted_++ : -1, is_accelerator});
    }
    if (found->position < 0) return;
    if (std::ssize(traits_.ticks) <= found->position) traits_.ticks.resize(found->position + 1);
    traits_.ticks[found->position] = amount.ticks();
    traits_.has_accelerator |= is_declared && found->is_accelerator && !amount.IsZero();
  }

  void SetTraits(const Offering& offering) {
    SetSize(offering);
    traits_.spot = offering.spot;
    traits_.is_priced = offering.price_per_hour.has_value();
    traits_.meets.clear();
    for (const LabelConstraint* constraint : constraints_) {
      const std::optional<absl::string_view> label = OwnLabel(offering, constraint->key);
      const bool is_listed =
          label && std::ranges::any_of(constraint->values,
                                       [&](const auto& value) { return value == *label; });
      traits_.meets.push_back(is_listed != constraint->negated);
    }
  }

  Member MemberFor(const Offering& offering, int64_t replicas) const {
    static const std::string kTooLarge = "its quota has just refused a machine of about this size";
    Member member{.offering = &offering, .replicas = replicas};
    for (const double* share : surcharges_.Find(offering)) member.surcharge += *share;
    member.cost =
        (offering.price_per_hour ? *offering.price_per_hour : WeightOf({type_, &offering})) *
        (1 + member.surcharge);
    if (const auto most = fleet_.most_cpus_by_quota.find(offering.quota);
        most != fleet_.most_cpus_by_quota.end() &&
        offering.resources.Get("CPU").ToDouble() > most->second) {
      member.backoff = &kTooLarge;
    }
    const auto reasons = backoffs_.Find(offering);
    if (!reasons.empty()) member.backoff = reasons[0];
    if (!offering.withheld.empty()) member.backoff = &offering.withheld;
    return member;
  }

  struct SizeDimension {
    ResourceName name;
    // In Traits::ticks; negative if it does not count.
    int position = 0;
    bool is_accelerator = false;
  };

  const NodeType& type_;
  const Criteria& criteria_;
  const Fleet& fleet_;
  const ScopeIndex<std::string> backoffs_;
  const ScopeIndex<double> surcharges_;
  std::vector<const LabelConstraint*> constraints_;
  std::vector<SizeDimension> dimensions_;
  int counted_ = 0;
  // Of the offering that is being added.
  Traits traits_;
  absl::flat_hash_map<Traits, size_t> index_;
  std::vector<Equals> sets_;
};

// The set's best pools, less those that cost as much as holding the same work on demand.
std::vector<SpotPool> PoolsOf(const NodeType& type, const Equals& set,
                              const std::vector<Equals>& sorted) {
  if (!set.traits.spot || set.members.size() == 1) return {};
  const auto on_demand = std::ranges::find_if(sorted, [&](const Equals& other) {
    return !other.traits.spot && other.traits.is_priced && other.best().backoff == nullptr &&
           other.traits.HoldsWorkOf(set.traits);
  });
  const double ceiling = on_demand == sorted.end() ? std::numeric_limits<double>::infinity()
                                                   : *on_demand->best().offering->price_per_hour;
  std::vector<Member> members = set.members;
  std::ranges::sort(members, {}, &Member::Rank);
  std::vector<SpotPool> pools;
  for (const Member& member : members) {
    if (member.backoff != nullptr || pools.size() == kMostPools) break;
    if (!pools.empty() && member.offering->price_per_hour >= ceiling) continue;
    pools.push_back({{type, member.offering}, member.cost, member.replicas});
  }
  return pools;
}

struct FamilyUse {
  std::map<const Offering*, int64_t> replicas;
  std::vector<absl::string_view> unlisted_ids;
  // Whether nothing but new demand could call for a launch.
  bool is_at_rest = true;
};

FamilyUse UseOf(const NodeType& type, const Policy& policy, const Fleet& fleet) {
  absl::flat_hash_map<absl::string_view, int64_t> by_id;
  int64_t of_type = 0;
  int64_t all = 0;
  FamilyUse use;
  for (const Replica& replica : fleet.replicas) {
    const int64_t running = replica.state == ReplicaState::kRunning && !replica.is_head ? 1 : 0;
    all += running;
    if (replica.node_type != type.name) continue;
    of_type += running;
    by_id[replica.offering] += replica.state == ReplicaState::kLeaving ? 0 : 1;
    use.is_at_rest &= replica.state != ReplicaState::kBooting;
  }
  use.is_at_rest &= of_type >= type.min_workers && all >= policy.min_workers;
  for (const auto& [id, count] : by_id) {
    const Offering* offering = FindOffering(type, id);
    if (offering == nullptr) use.unlisted_ids.push_back(id);
    if (offering != nullptr) use.replicas[offering] = count;
  }
  return use;
}

}  // namespace

void Shortlister::AddFamily(int type_index, Offerings& offerings) {
  const NodeType& type = policy_.node_types[type_index];
  if (!criteria_) criteria_ = CriteriaOf(demand_);
  const FamilyUse use = UseOf(type, policy_, fleet_);
  FamilySorter sorter(type, *criteria_, fleet_);
  const bool has_demand =
      !demand_.requests.empty() || !demand_.groups.empty() || !demand_.floor.empty();
  if (use.is_at_rest && !has_demand) {
    for (const auto& [offering, count] : use.replicas) sorter.Add(*offering, count);
  } else {
    for (const Offering& offering : type.offerings) {
      const auto used = use.replicas.find(&offering);
      sorter.Add(offering, used == use.replicas.end() ? 0 : used->second);
    }
  }

  const std::vector<Equals> sorted = std::move(sorter).Sorted();
  std::vector<const Equals*> kept;
  for (const Equals& set : sorted) {
    OfferingInfo info({type, set.best().offering}, type_index);
    for (const Member& member : set.members) {
      if (use.replicas.contains(member.offering)) info.ids_in_use.push_back(member.offering->id);
    }
    const bool is_replaced =
        std::ranges::any_of(kept, [&](const Equals* better) { return Replaces(*better, set); });
    if (is_replaced && info.ids_in_use.empty()) continue;
    if (!is_replaced) kept.push_back(&set);
    info.backoff = set.best().backoff;
    info.surcharge = set.best().surcharge;
    info.pools = PoolsOf(type, set, sorted);
    offerings.push_back(std::move(info));
  }
  if (kept.empty() || !use.unlisted_ids.empty()) {
    offerings.emplace_back(OfferingRef(type, nullptr), type_index).ids_in_use = use.unlisted_ids;
  }
}

}  // namespace autoscaler::planner
