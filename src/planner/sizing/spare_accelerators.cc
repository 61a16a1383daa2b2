#include "planner/sizing/spare_accelerators.h"

#include <map>

#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

// Two searches for the same GPU work may differ by this much, as nodes come in whole sizes.
constexpr double kAcceleratorSlack = 1.1;

double AcceleratorsIn(const ClusterState& cluster, const PendingCounts& replicas) {
  double sum = 0;
  for (size_t offering = 0; offering < replicas.size(); ++offering) {
    if (replicas[offering] == 0 || !cluster.offerings[offering].has_accelerator) continue;
    const OfferingInfo& info = cluster.offerings[offering];
    for (const auto& [name, amount] : info.learned_resources().OverriddenBy(info.resources())) {
      if (!IsAccelerator(name.text())) continue;
      sum += amount.ToDouble() * info.type().hosts_per_replica *
             static_cast<double>(replicas[offering]);
    }
  }
  return sum;
}

// Whether work that needs no accelerator sits on new accelerator nodes, and some plain offering
// that suits the work has too few launches left to take it over.
bool FillsAcceleratorNodesForWantOfOthers(const ClusterState& cluster, const Workload& workload,
                                          const Packing& packing) {
  std::map<int, double> fillers;
  for (const Hosts& hosts : packing.hosts) {
    if (hosts.is_running || !cluster.offerings[hosts.offering].has_accelerator) continue;
    for (const auto& [item, count] : hosts.holds) {
      if (!workload.items[item].spares_accelerators) continue;
      fillers[item] += static_cast<double>(count) * static_cast<double>(hosts.count);
    }
  }
  for (int offering = 0; offering < std::ssize(cluster.offerings); ++offering) {
    const OfferingInfo& info = cluster.offerings[offering];
    if (info.has_accelerator || info.limit == 0) continue;
    double replicas = 0;
    for (const auto& [index, units] : fillers) {
      const Item& item = workload.items[index];
      if (!workload.OfferingHolds(offering, item)) continue;
      replicas +=
          units / static_cast<double>(workload.templates[offering].first_host.Capacity(item.needs));
    }
    if (replicas > static_cast<double>(Launchable(cluster, packing.counts, offering))) return true;
  }
  return false;
}

}  // namespace

Packing PackSparingAccelerators(const ClusterState& cluster, const Workload& workload,
                                const Selection& selection, const PendingCounts& counts,
                                Effort& effort) {
  Packing together = Pack(cluster, workload, selection, counts, effort);
  if (together.counts == counts ||
      !FillsAcceleratorNodesForWantOfOthers(cluster, workload, together)) {
    return together;
  }
  Selection in_turn = selection;
  in_turn.accelerators_first = true;
  Packing apart = Pack(cluster, workload, in_turn, counts, effort);
  // Buying together makes better use of a shared limit, so it stands unless it added accelerators.
  if (AcceleratorsIn(cluster, together.counts) <=
      kAcceleratorSlack * AcceleratorsIn(cluster, apart.counts)) {
    return together;
  }
  return apart;
}

}  // namespace autoscaler::planner
