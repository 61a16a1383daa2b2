#include "planner/input/census.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

Member Classify(const Census& census, const Replica& replica, int type) {
  if (replica.state == ReplicaState::kLeaving) return {type, Standing::kGone};
  if (replica.is_head) return {type, Standing::kHead};
  if (replica.state == ReplicaState::kBooting) return {type, Standing::kBooting};
  if (replica.nodes.empty()) return {type, Standing::kBusy};
  bool is_idle = true;
  bool is_serving = false;
  absl::Duration idle_for = absl::InfiniteDuration();
  for (const size_t index : replica.nodes) {
    const RayNode& node = census.snapshot.nodes[index];
    is_idle &= node.status == NodeStatus::kIdle;
    is_serving |= node.status == NodeStatus::kIdle || node.status == NodeStatus::kBusy;
    idle_for = std::min(idle_for, node.idle_for);
  }
  if (!is_idle) return {type, is_serving ? Standing::kBusy : Standing::kGone};
  const bool expired = type != kNoType && idle_for >= census.catalog[type].config->idle_timeout;
  return {type, expired ? Standing::kExpired : Standing::kIdle, idle_for};
}

// The largest share of any resource that is in use, summed over the hosts.
double UtilizationOf(const Census& census, size_t replica) {
  double sum = 0;
  for (const size_t index : census.fleet.replicas[replica].nodes) {
    sum += LoadOf(census.snapshot.nodes[index]);
  }
  return sum;
}

// Booting replicas first, the latest of them first; then the longest idle; then the least used.
std::vector<size_t> WorkersInEvictionOrder(const Census& census) {
  std::vector<std::tuple<Standing, absl::Duration, double, int64_t>> keys;
  for (size_t replica = 0; replica < census.members.size(); ++replica) {
    const Member& member = census.members[replica];
    if (member.standing >= Standing::kHead) continue;
    keys.emplace_back(member.standing, -member.idle_for, UtilizationOf(census, replica),
                      -static_cast<int64_t>(replica));
  }
  std::ranges::sort(keys);
  std::vector<size_t> order;
  order.reserve(keys.size());
  for (const auto& key : keys) order.push_back(static_cast<size_t>(-std::get<3>(key)));
  return order;
}

void Evict(Census& census, size_t replica, RemovalCause cause, std::string reason) {
  census.members[replica].standing = Standing::kGone;
  census.evictions.push_back(
      {census.fleet.replicas[replica].instance_id, cause, std::move(reason)});
}

void EnforceMaximums(Census& census) {
  std::vector<int64_t> workers(census.catalog.size());
  int64_t total = 0;
  bool is_over = false;
  for (const Member& member : census.members) {
    if (member.standing >= Standing::kHead) continue;
    is_over |= ++workers[member.type] > census.catalog[member.type].config->max_workers;
    is_over |= ++total > census.policy.max_workers;
  }
  if (!is_over) return;
  const std::vector<size_t> order = WorkersInEvictionOrder(census);
  for (const size_t replica : order) {
    const int type = census.members[replica].type;
    const NodeType& config = *census.catalog[type].config;
    if (workers[type] <= config.max_workers) continue;
    --workers[type];
    --total;
    Evict(census, replica, RemovalCause::kOverLimit,
          absl::StrCat(config.name, " is above its max_workers of ", config.max_workers));
  }
  for (const size_t replica : order) {
    const Member& member = census.members[replica];
    if (total <= census.policy.max_workers || member.standing == Standing::kGone) continue;
    if (workers[member.type] <= census.catalog[member.type].config->min_workers) continue;
    --workers[member.type];
    --total;
    Evict(census, replica, RemovalCause::kOverLimit,
          absl::StrCat("the cluster is above its max_workers of ", census.policy.max_workers));
  }
}

void CountMember(Census& census, size_t replica) {
  const Member& member = census.members[replica];
  if (member.standing == Standing::kGone) return;
  const double price = census.PriceOf(replica).value_or(0);
  if (member.standing != Standing::kBooting) census.running_price += price;
  if (member.standing == Standing::kHead) return;
  const TypeInfo& type = census.catalog[member.type];
  TypeCount& count = census.types[member.type];
  if (member.standing == Standing::kBooting) {
    census.running_price += std::max(price - type.price, 0.0);
    const bool is_at_work = std::ranges::any_of(
        census.fleet.replicas[replica].nodes,
        [&](size_t node) { return census.snapshot.nodes[node].status == NodeStatus::kBusy; });
    const bool is_committed = is_at_work || !type.config->HasKnownResources();
    count.booting.insert(
        is_committed ? count.booting.begin() + count.committed++ : count.booting.end(), replica);
    return;
  }
  ++count.running;
  ++census.running;
}

}  // namespace

Census::Census(const Policy& the_policy, const Snapshot& the_snapshot, const Fleet& the_fleet)
    : policy(the_policy),
      snapshot(the_snapshot),
      fleet(the_fleet),
      catalog(MakeCatalog(policy, fleet)),
      types(catalog.size()) {
  absl::flat_hash_map<absl::string_view, int> type_named(catalog.size());
  for (int type = 0; type < std::ssize(catalog); ++type) {
    type_named.emplace(catalog[type].config->name, type);
  }
  members.reserve(fleet.replicas.size());
  for (const Replica& replica : fleet.replicas) {
    const auto named = type_named.find(replica.node_type);
    members.push_back(
        Classify(*this, replica, named == type_named.end() ? kNoType : named->second));
    if (members.back().type == kNoType && members.back().standing < Standing::kHead) {
      Evict(*this, members.size() - 1, RemovalCause::kTypeRemoved,
            absl::StrCat("its type ", replica.node_type, " is not in the cluster file"));
    }
  }
  EnforceMaximums(*this);
  for (size_t replica = 0; replica < members.size(); ++replica) CountMember(*this, replica);
}

std::optional<double> Census::PriceOf(size_t replica) const {
  const std::optional<double>& launched_at = fleet.replicas[replica].price_per_hour;
  const int type = members[replica].type;
  return launched_at || type == kNoType ? launched_at : catalog[type].config->price_per_hour;
}

}  // namespace autoscaler::planner
