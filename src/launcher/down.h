#pragma once

#include <functional>
#include <optional>
#include <set>

#include "launcher/cluster.h"
#include "status/cost.h"

namespace autoscaler::launcher {

struct DownRequest {
  ClusterFile file;
  // Do not ask.
  bool yes = false;
  bool workers_only = false;
  bool keep_min_workers = false;
};

struct DownOutcome {
  std::vector<Instance> removed;
  // The ids of the workers that were kept for the minimums.
  std::set<std::string> kept;
  // Whether some machine could not be removed.
  bool has_failed = false;
  // What still costs money, and whether the provider has checked that there is nothing else.
  std::vector<config::BilledThing> billed;
  bool billed_is_complete = false;
  // Set if this `down` stopped the daemon, or found that it had stopped, and there is a ledger.
  std::optional<status::CostReport> cost;
};

using DownReport = std::function<void(const Cluster&, const DownOutcome&)>;

// Asks, stops the daemon and removes the machines. It may call `report` and still return an error,
// if the daemon or Ray could not be stopped or a machine could not be removed.
absl::Status Down(DownRequest request, DownReport report);

// "the head and 2 workers". There must be at least one.
std::string CountMachines(const std::vector<Instance>& instances);

}  // namespace autoscaler::launcher
