#include "tests/planner/checks/verifier.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"

namespace autoscaler::checks {
namespace {

bool FitOnDevices(std::span<const int64_t> shares, std::vector<int64_t>& devices) {
  if (shares.empty()) return true;
  std::set<int64_t> tried;
  for (int64_t& left : devices) {
    if (left < shares.front() || !tried.insert(left).second) continue;
    left -= shares.front();
    const bool fit = FitOnDevices(shares.subspan(1), devices);
    left += shares.front();
    if (fit) return true;
  }
  return false;
}

bool HostHolds(const Resources& room, const Labels& labels,
               const std::vector<const Shape*>& units) {
  constexpr int64_t kOne = Amount::kTicksPerUnit;
  std::map<std::string, int64_t> sums;
  std::vector<int64_t> shares;
  for (const Shape* shape : units) {
    const auto matches = [&](const LabelSelector& selector) { return Matches(selector, labels); };
    if (!shape->selectors.empty() && std::ranges::none_of(shape->selectors, matches)) return false;
    for (const auto& [name, amount] : shape->resources) sums[name.text()] += amount.ticks();
    for (int64_t left = shape->resources.Get("GPU").ticks(); left > 0; left -= kOne) {
      shares.push_back(std::min(left, kOne));
    }
  }
  for (const auto& [name, sum] : sums) {
    if (sum > (name.starts_with("node:__internal_implicit") ? kOne : room.Get(name).ticks()))
      return false;
  }
  std::vector<int64_t> devices;
  for (int64_t left = room.Get("GPU").ticks(); left > 0; left -= kOne)
    devices.push_back(std::min(left, kOne));
  std::ranges::sort(shares, std::greater());
  return FitOnDevices(shares, devices);
}

class Verifier {
 public:
  Verifier(const Case& input, const Plan& plan)
      : input_(input), demand_(input.snapshot.demand), plan_(plan), after_(After(input, plan)) {
    for (const Replica& replica : after_.fleet.replicas) {
      if (replica.state == ReplicaState::kLeaving) continue;
      const NodeType& type = *input.policy.FindType(replica.node_type);
      ++workers_[type.name];
      ++total_;
      price_ += replica.price_per_hour.value_or(type.price_per_hour.value_or(0));
    }
  }

  std::vector<std::string> Run() && {
    for (const Placement& placement : plan_.placements) CheckPlacement(placement);
    CheckRequests(demand_.requests, DemandKind::kRequest);
    CheckRequests(demand_.floor, DemandKind::kFloor);
    for (const Group& group : demand_.groups) CheckGroup(group);
    for (const NodeType& type : input_.policy.node_types) CheckLimits(type);
    for (const Removal& removal : plan_.terminate) CheckRemoval(removal);
    return std::move(violations_);
  }

 private:
  template <typename... Words>
  void Require(bool holds, const Words&... words) {
    if (!holds) violations_.push_back(absl::StrCat(words...));
  }

  const Shape& ShapeOf(const Holding& holding) const {
    const auto [kind, index] = holding.demand;
    if (kind != DemandKind::kGroup) {
      const auto& requests = kind == DemandKind::kFloor ? demand_.floor : demand_.requests;
      return std::ranges::find(requests, index, &Request::index)->shape;
    }
    const Group& group = *std::ranges::find(demand_.groups, index, &Group::index);
    return group.alternatives[holding.alternative][holding.bundle].shape;
  }

  bool MayLaunch(const NodeType& type) {
    return !input_.fleet.unavailable_types.contains(type.name) &&
           workers_[type.name] < type.max_workers && total_ < input_.policy.max_workers &&
           (!input_.policy.max_price_per_hour ||
            (type.price_per_hour &&
             price_ + *type.price_per_hour <= *input_.policy.max_price_per_hour));
  }

  static bool FirstHostHolds(const NodeType& type, const std::vector<const Shape*>& units) {
    return HostHolds(type.HostResources().OverriddenBy(type.first_host_resources), type.labels,
                     units);
  }

  // With all the memory that it could wish for, where Ray has yet to detect that.
  static bool MightHold(NodeType type, const Shape& shape) {
    if (type.learned_resources.empty() && !type.resources.Has("memory")) {
      type.resources.Set("memory", Amount::Units(Amount::kMaxUnits));
    }
    return FirstHostHolds(type, {&shape});
  }

  static size_t RankOn(const NodeType& type, const Shape& shape) {
    const auto matches = [&](const LabelSelector& one) { return Matches(one, type.labels); };
    return std::ranges::find_if(shape.selectors, matches) - shape.selectors.begin();
  }

  // Whether the type has accelerators, and one without could do for the shape.
  bool IsSpared(const NodeType& type, const Shape& shape) const {
    return HasAccelerator(type.resources) &&
           std::ranges::any_of(input_.policy.node_types, [&](const NodeType& other) {
             return other.max_workers > 0 && !HasAccelerator(other.resources) &&
                    MightHold(other, shape) && RankOn(other, shape) <= RankOn(type, shape);
           });
  }

  // Some of the demand must be a reason to buy accelerators.
  void CheckAcceleratorLaunch(const NodeType& type) {
    if (type.launch_for_cpu_work || type.min_workers > 0 || input_.policy.min_workers > 0) return;
    const auto justifies = [&](const std::vector<Request>& requests) {
      return std::ranges::any_of(requests, [&](const Request& request) {
        return MightHold(type, request.shape) && !IsSpared(type, request.shape);
      });
    };
    const auto group_justifies = [&](const Group& group) {
      return std::ranges::any_of(group.alternatives, [&](const std::vector<Request>& bundles) {
        // The sum of a STRICT_PACK group may fit no type without accelerators.
        return group.strategy == Strategy::kStrictPack || justifies(bundles) ||
               std::ranges::any_of(bundles, [](const Request& bundle) {
                 return HasAccelerator(bundle.shape.resources);
               });
      });
    };
    Require(justifies(demand_.requests) || justifies(demand_.floor) ||
                std::ranges::any_of(demand_.groups, group_justifies),
            type.name, " is launched for work that needs no accelerator");
  }

  void CheckPlacement(const Placement& placement) {
    const int64_t hosts = placement.new_nodes + std::ssize(placement.instance_ids);
    const bool is_constraint = placement.holds.front().demand.kind == DemandKind::kFloor;
    std::vector<const Shape*> units;
    std::map<int, int64_t> bundles;
    for (const Holding& holding : placement.holds) {
      units.insert(units.end(), holding.count, &ShapeOf(holding));
      placed_[{holding.demand, holding.alternative, holding.bundle}] += holding.count * hosts;
      if (holding.demand.kind == DemandKind::kGroup) bundles[holding.demand.index] += holding.count;
    }
    for (const auto& [group, count] : bundles) {
      bundles_by_host_[group].insert(bundles_by_host_[group].end(), hosts, count);
    }
    if (placement.new_nodes > 0 || placement.booting) {
      CheckOnPool(placement, units, is_constraint);
      return;
    }
    for (const std::string& id : placement.instance_ids) {
      const auto& nodes = input_.snapshot.nodes;
      const RayNode& node = *std::ranges::find(nodes, id, &RayNode::instance_id);
      Require(loaded_.emplace(id, is_constraint).second, id, " is filled twice");
      Require(HostHolds(is_constraint ? node.total : node.available, node.labels, units), id,
              " overflows");
      Require(Stays(id.substr(0, id.find('/'))), id, " gets work but is leaving");
      for (const auto& entry : bundles) {
        const Group& group = *std::ranges::find(demand_.groups, entry.first, &Group::index);
        Require(group.strategy != Strategy::kStrictSpread ||
                    std::ranges::count(node.group_ids, group.id) == 0,
                id, " has a bundle of ", group.id, " already");
      }
    }
  }

  bool Stays(const std::string& id) const {
    return std::ranges::find(after_.fleet.replicas, id, &Replica::instance_id)->state !=
           ReplicaState::kLeaving;
  }

  void CheckOnPool(const Placement& placement, const std::vector<const Shape*>& units,
                   bool is_constraint) {
    const NodeType& type = *input_.policy.FindType(placement.node_type);
    Require(FirstHostHolds(type, units), "a new ", type.name, " overflows");
    const bool needs_first = !HostHolds(type.HostResources(), type.labels, units);
    const auto use = [&](const std::string& what, int64_t hosts, int64_t replicas) {
      auto& [all, first] = pool_hosts_[{what, is_constraint}];
      all += hosts;
      first += needs_first ? hosts : 0;
      Require(all <= replicas * type.hosts_per_replica && first <= replicas, "too few hosts in ",
              what);
    };
    const auto launch = plan_.launch.find(type.name);
    use(type.name, placement.new_nodes, launch == plan_.launch.end() ? 0 : launch->second.count);
    for (const std::string& id : placement.instance_ids) {
      use(id, 1, 1);
      Require(Stays(id), id, " gets work but is cancelled");
    }
  }

  const Unplaced* UnplacedEntry(DemandRef demand) const {
    const auto found = std::ranges::find(plan_.unplaced, demand, &Unplaced::demand);
    return found == plan_.unplaced.end() ? nullptr : &*found;
  }

  void CheckRequests(const std::vector<Request>& requests, DemandKind kind) {
    for (const Request& request : requests) {
      const std::string name = request.shape.ToString();
      const Unplaced* left = UnplacedEntry({kind, request.index});
      Require(placed_[{{kind, request.index}, 0, 0}] + (left ? left->count : 0) == request.count,
              name, " is not accounted for");
      if (left == nullptr) continue;
      for (const NodeType& type : input_.policy.node_types) {
        NodeType as_declared = type;
        as_declared.learned_resources = type.learned_resources.OverriddenBy(type.resources);
        const bool might_hold = MightHold(type, request.shape);
        Require(left->cause != UnplacedCause::kInfeasible ||
                    !(might_hold || FirstHostHolds(as_declared, {&request.shape})),
                name, " fits ", type.name);
        // One probe at a time is enough, and a last resort waits for it.
        const bool awaits_probe = left->cause == UnplacedCause::kUnknownResources;
        const bool is_wanted =
            IsSpared(type, request.shape)
                ? might_hold && type.launch_for_cpu_work && !awaits_probe
                : FirstHostHolds(type, {&request.shape}) || (might_hold && !awaits_probe);
        Require(!is_wanted || !MayLaunch(type) || !plan_.terminate.empty(), name, " could launch ",
                type.name);
      }
    }
  }

  void CheckGroup(const Group& group) {
    const DemandRef demand{DemandKind::kGroup, group.index};
    int outcomes = UnplacedEntry(demand) == nullptr ? 0 : 1;
    for (int alternative = 0; alternative < std::ssize(group.alternatives); ++alternative) {
      bool any = false;
      bool all = true;
      for (int bundle = 0; bundle < std::ssize(group.alternatives[alternative]); ++bundle) {
        const int64_t count = placed_[{demand, alternative, bundle}];
        any |= count > 0;
        all &= count == group.alternatives[alternative][bundle].count;
      }
      Require(any == all, group.id, " is placed in part");
      outcomes += any ? 1 : 0;
    }
    Require(outcomes == 1, group.id, " has ", outcomes, " outcomes");
    const std::vector<int64_t>& hosts = bundles_by_host_[group.index];
    Require(group.strategy != Strategy::kStrictPack || hosts.size() <= 1, group.id,
            " is not packed");
    Require(group.strategy != Strategy::kStrictSpread ||
                std::ranges::count(hosts, 1) == std::ssize(hosts),
            group.id, " is not spread");
  }

  void CheckLimits(const NodeType& type) {
    const Policy& policy = input_.policy;
    Require(workers_[type.name] <= type.max_workers && total_ <= policy.max_workers,
            "too many workers");
    const bool is_short = workers_[type.name] < type.min_workers || total_ < policy.min_workers;
    Require(!is_short || !MayLaunch(type) || !plan_.terminate.empty(),
            "below a minimum: ", type.name);
    const auto launch = plan_.launch.find(type.name);
    if (launch == plan_.launch.end()) return;
    const LaunchTarget& target = launch->second;
    Require(target.count > 0 && target.unpaced <= target.count, "odd launch of ", type.name);
    Require(!input_.fleet.unavailable_types.contains(type.name), type.name, " is unavailable");
    Require(type.price_per_hour || !policy.max_price_per_hour, type.name, " has no price");
    Require(price_ <= policy.max_price_per_hour.value_or(price_) + 1e-6, "over the budget");
    if (HasAccelerator(type.resources)) CheckAcceleratorLaunch(type);
  }

  void CheckRemoval(const Removal& removal) {
    if (removal.cause == RemovalCause::kOverLimit) return;
    const std::string& id = removal.instance_id;
    const Replica& replica = *std::ranges::find(input_.fleet.replicas, id, &Replica::instance_id);
    const NodeType& type = *input_.policy.FindType(replica.node_type);
    const bool is_booting = replica.state == ReplicaState::kBooting;
    Require(is_booting == (removal.cause == RemovalCause::kNotNeeded), id, " has the wrong cause");
    Require(!plan_.launch.contains(type.name), id, " is swapped for its like");
    Require(workers_[type.name] >= type.min_workers && total_ >= input_.policy.min_workers, id,
            " is needed for a minimum");
    for (const size_t index : replica.nodes) {
      const RayNode& node = input_.snapshot.nodes[index];
      Require(node.status == NodeStatus::kIdle && node.idle_for >= type.idle_timeout, id,
              " is not idle");
    }
  }

  const Case& input_;
  const Demand& demand_;
  const Plan& plan_;
  const Case after_;
  // Of the cluster once the plan is carried out.
  std::map<std::string, int64_t> workers_;
  int64_t total_ = 0;
  double price_ = 0;

  // By demand, alternative and bundle.
  std::map<std::tuple<DemandRef, int, int>, int64_t> placed_;
  std::map<int, std::vector<int64_t>> bundles_by_host_;
  // The floor and pending demand each have the hosts to themselves.
  std::set<std::pair<std::string, bool>> loaded_;
  std::map<std::pair<std::string, bool>, std::pair<int64_t, int64_t>> pool_hosts_;
  std::vector<std::string> violations_;
};

}  // namespace

std::vector<std::string> Violations(const Case& input, const Plan& plan) {
  return Verifier(input, plan).Run();
}

}  // namespace autoscaler::checks
