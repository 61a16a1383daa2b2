#include "planner/sizing/spare_accelerators.h"

#include <map>

#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

// Two searches for the same GPU work may differ by this much, as nodes come in whole sizes.
constexpr double kAcceleratorSlack = 1.1;

double AcceleratorsIn(const Census& census, const Pool& replicas) {
  double sum = 0;
  for (size_t type = 0; type < replicas.size(); ++type) {
    if (replicas[type] == 0 || !census.catalog[type].has_accelerator) continue;
    const NodeType& config = *census.catalog[type].config;
    for (const auto& [name, amount] : config.learned_resources.OverriddenBy(config.resources)) {
      if (!IsAccelerator(name.text())) continue;
      sum += amount.ToDouble() * config.hosts_per_replica * static_cast<double>(replicas[type]);
    }
  }
  return sum;
}

// Whether work that needs no accelerator sits on new accelerator nodes, and some type without them
// that suits the work has too few launches left to take it over.
bool RidesForWantOfPlainNodes(const Census& census, const Workload& workload,
                              const Packing& packing) {
  std::map<int, double> riding;
  for (const Hosts& hosts : packing.hosts) {
    if (hosts.is_running || !census.catalog[hosts.type].has_accelerator) continue;
    for (const auto& [item, count] : hosts.holds) {
      if (!workload.items[item].spares_accelerators) continue;
      riding[item] += static_cast<double>(count) * static_cast<double>(hosts.count);
    }
  }
  for (int type = 0; type < std::ssize(census.catalog); ++type) {
    const TypeInfo& info = census.catalog[type];
    if (info.has_accelerator || info.config->max_workers == 0) continue;
    double replicas = 0;
    for (const auto& [index, units] : riding) {
      const Item& item = workload.items[index];
      if (!workload.TypeHolds(type, item)) continue;
      replicas +=
          units / static_cast<double>(workload.blanks[type].first_host.Capacity(item.needs));
    }
    if (replicas > static_cast<double>(Launchable(census, packing.pool, type))) return true;
  }
  return false;
}

}  // namespace

Packing PackSparingAccelerators(const Census& census, const Workload& workload,
                                const Selection& selection, const Pool& pool, Effort& effort) {
  Packing together = Pack(census, workload, selection, pool, effort);
  if (together.pool == pool || !RidesForWantOfPlainNodes(census, workload, together)) {
    return together;
  }
  Selection in_turn = selection;
  in_turn.accelerators_first = true;
  Packing apart = Pack(census, workload, in_turn, pool, effort);
  // Buying together makes better use of a shared limit, so it stands unless it added accelerators.
  if (AcceleratorsIn(census, together.pool) <=
      kAcceleratorSlack * AcceleratorsIn(census, apart.pool)) {
    return together;
  }
  return apart;
}

}  // namespace autoscaler::planner
