#include "planner/output/launches.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace autoscaler::planner {
namespace {

// The work that the plan has on the pending replicas of one node type.
struct PlannedWork {
  // Units, by item.
  std::map<int, int64_t> requests;
  // Replicas that hold bundles, as (offering, first, count). The hosts of a replica overlap.
  std::set<std::tuple<int, int64_t, int64_t>> with_bundles;

  int64_t ReplicasWithBundles(int of_offering) const {
    int64_t replicas = 0;
    int64_t counted_to = 0;
    for (const auto& [offering, first, count] : with_bundles) {
      if (offering != of_offering) continue;
      replicas += std::max<int64_t>(first + count - std::max(first, counted_to), 0);
      counted_to = std::max(counted_to, first + count);
    }
    return replicas;
  }
};

PlannedWork WorkOn(const Workload& workload, const Packing& packing, const TypeWorkers& type) {
  PlannedWork work;
  for (const Hosts& hosts : packing.hosts) {
    if (hosts.is_running || hosts.offering < type.first_offering ||
        hosts.offering >= type.end_offering) {
      continue;
    }
    for (const auto& [item, count] : hosts.holds) {
      if (workload.items[item].group_set == kNoGroupSet) {
        work.requests[item] += count * hosts.count;
      } else {
        work.with_bundles.emplace(hosts.offering, hosts.first, hosts.count);
      }
    }
  }
  return work;
}

LaunchTarget LaunchOf(const ClusterState& cluster, const Workload& pending, const Sizing& sizing,
                      const PoolLaunches& launches, const TypeWorkers& type) {
  const PlannedWork work = WorkOn(pending, sizing.pending.packing, type);
  LaunchTarget target;
  int64_t all_booting = 0;
  int64_t probes = 0;
  bool is_for_minimum = false;
  bool is_for_constraint = false;
  for (int offering = type.first_offering; offering < type.end_offering; ++offering) {
    const int64_t booting = std::ssize(cluster.workers[offering].booting);
    all_booting += booting;
    if (sizing.counts[offering] <= booting) continue;
    const int64_t urgent =
        std::max(sizing.for_minimums[offering], work.ReplicasWithBundles(offering));
    const int64_t its_probes = std::ranges::count(sizing.probes, offering);
    int64_t unpaced = std::max<int64_t>(urgent - booting, 0) + its_probes;
    for (const auto& [pool, count] : launches[offering]) {
      target.count += target.offerings[pool.id()] = count;
      if (unpaced <= 0) continue;
      target.unpaced += target.unpaced_offerings[pool.id()] = std::min(count, unpaced);
      unpaced -= count;
    }
    probes += its_probes;
    is_for_minimum |= sizing.for_minimums[offering] > booting;
    is_for_constraint |= sizing.floor.packing.used[offering] > booting;
  }
  if (probes == target.count) {
    target.reason = "demand is unmet, and a first node will show its size";
    return target;
  }

  std::vector<std::string> purposes;
  if (is_for_minimum) purposes.emplace_back("min_workers");
  if (is_for_constraint) purposes.emplace_back("request_resources");
  if (!work.with_bundles.empty()) purposes.emplace_back("placement groups");
  if (!work.requests.empty()) {
    const auto& [item, count] = *std::ranges::max_element(
        work.requests, {}, [](const auto& entry) { return entry.second; });
    const size_t others = work.requests.size() - 1;
    purposes.push_back(absl::StrCat(count, " x ", pending.items[item].shape.ToString()));
    if (others > 0) purposes.push_back(absl::StrCat(others, " other shape", others > 1 ? "s" : ""));
  }
  if (purposes.empty()) purposes.emplace_back("pending demand");
  // The figures above are those of the new and the booting replicas together.
  if (all_booting > 0) purposes.push_back(absl::StrCat("with ", all_booting, " already starting"));
  target.reason = absl::StrCat("for ", absl::StrJoin(purposes, ", "));
  return target;
}

}  // namespace

void DecideLaunches(const ClusterState& cluster, const Workload& pending, const Sizing& sizing,
                    const PoolLaunches& launches, Plan& plan) {
  for (size_t offering = 0; offering < cluster.offerings.size(); ++offering) {
    if (sizing.counts[offering] <= std::ssize(cluster.workers[offering].booting)) continue;
    const OfferingInfo& info = cluster.offerings[offering];
    const auto [entry, added] = plan.launch.try_emplace(info.type().name);
    if (added)
      entry->second = LaunchOf(cluster, pending, sizing, launches, cluster.types[info.type_index]);
  }
}

}  // namespace autoscaler::planner
