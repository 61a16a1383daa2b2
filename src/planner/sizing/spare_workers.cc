#include "planner/sizing/spare_workers.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "model/offering_ref.h"

namespace autoscaler::planner {
namespace {

// The workers of one type, once the plan is carried out.
struct Headcount {
  int64_t all = 0;
  int64_t in_use = 0;

  int64_t SparesMissing(const NodeType& type) const {
    return std::min(type.spare_workers + in_use, type.max_workers) - all;
  }
};

class SpareKeeper {
 public:
  SpareKeeper(const Policy& policy, const Fleet& fleet, Plan& plan)
      : policy_(policy), fleet_(fleet), plan_(plan) {
    for (size_t index = 0; index < fleet.replicas.size(); ++index) {
      index_of_[fleet.replicas[index].instance_id] = index;
    }
    for (const Removal& removal : plan.terminate) going_.insert(index_of_.at(removal.instance_id));
    CountWorkers();
  }

  // Whether work waits for room that a spare of some other type could be holding.
  bool WorkNeedsTheRoom() {
    return std::ranges::any_of(plan_.unplaced, [&](const Unplaced& unplaced) {
      const NodeType* type = policy_.FindType(unplaced.node_type);
      if (unplaced.cause == UnplacedCause::kBudget) return !unplaced.lacks_price;
      return unplaced.cause == UnplacedCause::kLimit && type != nullptr &&
             counts_[type->name].all < type->max_workers;
    });
  }

  // Calls off removals with this cause, the last first: it has idled least, or will join soonest.
  void KeepInsteadOfRemoving(RemovalCause cause, const std::string& except) {
    for (const Removal& removal : std::views::reverse(plan_.terminate)) {
      const size_t index = index_of_.at(removal.instance_id);
      const Replica& replica = fleet_.replicas[index];
      const NodeType* type = policy_.FindType(replica.node_type);
      if (removal.cause != cause || removal.instance_id == except || type == nullptr ||
          type->spare_workers == 0 || counts_[type->name].SparesMissing(*type) <= 0 ||
          total_ >= policy_.max_workers) {
        continue;
      }
      const std::optional<double> price = PriceOf(replica);
      if (policy_.max_price_per_hour &&
          plan_.cluster_price_per_hour + price.value_or(0) > *policy_.max_price_per_hour + 1e-9) {
        continue;
      }
      going_.erase(index);
      ++counts_[type->name].all;
      ++total_;
      plan_.cluster_price_per_hour += price.value_or(0);
      plan_.unpriced_replicas += price ? 0 : 1;
      if (cause == RemovalCause::kIdle) plan_.kept.push_back({index, KeepCause::kSpare});
    }
    std::erase_if(plan_.terminate, [&](const Removal& removal) {
      return !going_.contains(index_of_.at(removal.instance_id));
    });
    std::ranges::sort(plan_.kept, {}, &Kept::replica);
  }

  // The spares that are still missing are the minimums of a cluster in which all else is busy.
  void LaunchTheRest(absl::FunctionRef<Plan(const Policy&, const Fleet&)> plan_at_rest) {
    const auto missing = [&](const NodeType& type) {
      return type.spare_workers == 0 ? 0 : counts_[type.name].SparesMissing(type);
    };
    if (std::ranges::none_of(policy_.node_types,
                             [&](const NodeType& type) { return missing(type) > 0; })) {
      return;
    }
    Policy minimums = policy_;
    minimums.min_workers = 0;
    for (NodeType& type : minimums.node_types) {
      type.min_workers = missing(type) > 0 ? counts_[type.name].all + missing(type) : 0;
    }
    const Plan spares = plan_at_rest(minimums, FleetAfterPlan());
    for (const auto& [name, more] : spares.launch) {
      LaunchTarget& target = plan_.launch[name];
      // The next plan would give work to these spares and add others, far ahead of upscaling_speed.
      const bool is_paced = target.count > target.unpaced;
      target.reason = target.count == 0
                          ? "for spare_workers"
                          : absl::StrCat(target.reason, ", and ", more.count, " for spare_workers");
      target.count += more.count;
      for (const auto& [id, count] : more.offerings) {
        target.offerings[id] += count;
        if (is_paced) continue;
        target.unpaced += count;
        target.unpaced_offerings[id] += count;
      }
    }
    plan_.launch_price_per_hour += spares.launch_price_per_hour;
    plan_.cluster_price_per_hour += spares.launch_price_per_hour;
    plan_.unpriced_launches += spares.unpriced_launches;
    plan_.unpriced_replicas += spares.unpriced_launches;
  }

 private:
  void CountWorkers() {
    absl::flat_hash_set<absl::string_view> with_work;
    std::map<std::string, int64_t> new_hosts_with_work;
    for (const Placement& placement : plan_.placements) {
      if (placement.holds.front().demand.kind == DemandKind::kFloor) continue;
      with_work.insert(placement.instance_ids.begin(), placement.instance_ids.end());
      new_hosts_with_work[placement.node_type] += placement.new_nodes;
    }
    const auto count = [&](size_t index, bool is_busy) {
      const Replica& replica = fleet_.replicas[index];
      if (replica.is_head) return;
      Headcount& workers = counts_[replica.node_type];
      ++workers.all;
      workers.in_use += is_busy || with_work.contains(replica.instance_id) ? 1 : 0;
      ++total_;
    };
    for (const Kept& kept : plan_.kept) count(kept.replica, kept.cause == KeepCause::kBusy);
    for (size_t index = 0; index < fleet_.replicas.size(); ++index) {
      if (fleet_.replicas[index].state == ReplicaState::kBooting && !going_.contains(index)) {
        count(index, /*is_busy=*/false);
      }
    }
    for (const auto& [name, target] : plan_.launch) {
      const int hosts = policy_.FindType(name)->hosts_per_replica;
      counts_[name].all += target.count;
      counts_[name].in_use +=
          std::min(target.count, (new_hosts_with_work[name] + hosts - 1) / hosts);
      total_ += target.count;
    }
  }

  std::optional<double> PriceOf(const Replica& replica) const {
    const auto offering = FindOfferingOrType(policy_, {replica.node_type, replica.offering});
    return replica.price_per_hour || !offering ? replica.price_per_hour
                                               : offering->price_per_hour();
  }

  // To the planner, a running replica without raylets is busy and has no room.
  Fleet FleetAfterPlan() const {
    Fleet after = fleet_;
    for (Replica& replica : after.replicas) {
      replica.nodes.clear();
      const bool stays = replica.state == ReplicaState::kBooting &&
                         !going_.contains(index_of_.at(replica.instance_id));
      replica.state = stays ? ReplicaState::kRunning : ReplicaState::kLeaving;
    }
    for (const Kept& kept : plan_.kept) after.replicas[kept.replica].state = ReplicaState::kRunning;
    for (const auto& [name, target] : plan_.launch) {
      for (const auto& [id, count] : target.offerings) {
        after.replicas.insert(after.replicas.end(), count, {.node_type = name, .offering = id});
      }
    }
    return after;
  }

  const Policy& policy_;
  const Fleet& fleet_;
  Plan& plan_;
  absl::flat_hash_map<absl::string_view, size_t> index_of_;
  // The replicas that the plan removes, as indexes into Fleet::replicas.
  absl::flat_hash_set<size_t> going_;
  std::map<std::string, Headcount> counts_;
  int64_t total_ = 0;
};

}  // namespace

void AddSpareWorkers(const Policy& policy, const Fleet& fleet,
                     absl::FunctionRef<Plan(const Policy&, const Fleet&)> plan_at_rest,
                     Plan& plan) {
  if (std::ranges::none_of(policy.node_types, &NodeType::spare_workers)) return;
  SpareKeeper keeper(policy, fleet, plan);
  // Spares give way one a plan, since the work may need only one place.
  const bool gives_way = keeper.WorkNeedsTheRoom();
  const auto first = std::ranges::find_if(plan.terminate, [](const Removal& removal) {
    return removal.cause == RemovalCause::kIdle || removal.cause == RemovalCause::kNotNeeded;
  });
  const std::string given_up = gives_way && first != plan.terminate.end() ? first->instance_id : "";
  keeper.KeepInsteadOfRemoving(RemovalCause::kIdle, given_up);
  keeper.KeepInsteadOfRemoving(RemovalCause::kNotNeeded, given_up);
  if (!gives_way) keeper.LaunchTheRest(plan_at_rest);
}

}  // namespace autoscaler::planner
