#include "planner/output/launches.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace autoscaler::planner {
namespace {

// What the pool's replicas of one type hold.
struct Cargo {
  // Units, by item.
  std::map<int, int64_t> requests;
  // Ranges of replicas that hold bundles, as (first, count). Hosts of a replica overlap.
  std::set<std::pair<int64_t, int64_t>> with_bundles;

  int64_t ReplicasWithBundles() const {
    int64_t replicas = 0;
    int64_t counted_to = 0;
    for (const auto& [first, count] : with_bundles) {
      replicas += std::max<int64_t>(first + count - std::max(first, counted_to), 0);
      counted_to = std::max(counted_to, first + count);
    }
    return replicas;
  }
};

Cargo CargoOf(const Workload& workload, const Packing& packing, int type) {
  Cargo cargo;
  for (const Hosts& hosts : packing.hosts) {
    if (hosts.is_running || hosts.type != type) continue;
    for (const auto& [item, count] : hosts.holds) {
      if (workload.items[item].gang == kNoGang) {
        cargo.requests[item] += count * hosts.count;
      } else {
        cargo.with_bundles.emplace(hosts.first, hosts.count);
      }
    }
  }
  return cargo;
}

LaunchTarget LaunchOf(const Census& census, const Workload& pending, const Sizing& sizing,
                      int type) {
  const int64_t booting = std::ssize(census.types[type].booting);
  if (std::ranges::count(sizing.probes, type) > 0) {
    return {
        .count = 1, .unpaced = 1, .reason = "demand is unmet, and a first node will show its size"};
  }
  const Cargo cargo = CargoOf(pending, sizing.pending.packing, type);
  std::vector<std::string> purposes;
  if (sizing.for_minimums[type] > booting) purposes.emplace_back("min_workers");
  if (sizing.floor.packing.used[type] > booting) purposes.emplace_back("request_resources");
  if (!cargo.with_bundles.empty()) purposes.emplace_back("placement groups");
  if (!cargo.requests.empty()) {
    const auto& [item, count] = *std::ranges::max_element(
        cargo.requests, {}, [](const auto& entry) { return entry.second; });
    const size_t others = cargo.requests.size() - 1;
    purposes.push_back(absl::StrCat(count, " x ", pending.items[item].shape.ToString()));
    if (others > 0) purposes.push_back(absl::StrCat(others, " other shape", others > 1 ? "s" : ""));
  }
  if (purposes.empty()) purposes.emplace_back("pending demand");
  // The figures above are those of the new and the booting replicas together.
  if (booting > 0) purposes.push_back(absl::StrCat("with ", booting, " already starting"));
  const int64_t urgent = std::max(sizing.for_minimums[type], cargo.ReplicasWithBundles());
  return {.count = sizing.pool[type] - booting,
          .unpaced = std::max<int64_t>(urgent - booting, 0),
          .reason = absl::StrCat("for ", absl::StrJoin(purposes, ", "))};
}

}  // namespace

void DecideLaunches(const Census& census, const Workload& pending, const Sizing& sizing,
                    Plan& plan) {
  for (int type = 0; type < std::ssize(census.types); ++type) {
    if (sizing.pool[type] <= std::ssize(census.types[type].booting)) continue;
    plan.launch[census.catalog[type].config->name] = LaunchOf(census, pending, sizing, type);
  }
}

}  // namespace autoscaler::planner
