#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launcher/cluster.h"
#include "ledger/run.h"
#include "status/cost.h"

namespace autoscaler::launcher {

// Every run of one cluster that this machine has a record of or can get from the head. Nothing
// here fails: what goes wrong becomes a warning.
class Spending {
 public:
  // Reads the ledgers on this machine.
  Spending(const ClusterFile& file, const config::ClusterConfig& config);

  // Adds the ledger of a remote head, and keeps a copy here. Returns the head's state folder, or ""
  // if the head was not reached, or is a released host with nothing new.
  std::string AddHeadsLedger(const Cluster& cluster);
  // The same, and copies the head's logs. For a head that is about to go.
  void BringHome(const Cluster& cluster);

  // If no daemon is counting, bills the machines that the provider lists up to now. Saves nothing.
  void BillUpToNow(const absl::StatusOr<Cluster>& cluster);
  // Bills the machines that there `were` up to `removed_at`, ends those that are not `left`, and
  // saves that. With none left the run ends. Returns whether a run was open.
  bool Settle(const std::vector<Instance>& were, const std::vector<Instance>& left,
              absl::Time removed_at);

  // Unset if there is no run.
  std::optional<status::CostReport> Report() const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  // Marks the run as this cluster's, and as one that no daemon here may go on with.
  void Claim(ledger::Run& run) const;
  void Save(const ledger::Run& run);
  // A daemon may have been killed before it wrote them, or our copy may be from before their
  // launch.
  void WarnOfUnrecorded(const std::vector<Instance>& instances);

  const ClusterPaths paths_;
  // As in ledger::Run.
  const std::string place_;
  const std::string file_;
  std::vector<ledger::Run> runs_;
  bool is_live_ = false;
  std::vector<std::string> warnings_;
};

// For `cost`. NotFound, with what to do, if nothing is on record.
absl::StatusOr<status::CostReport> ReadCost(const ClusterFile& file,
                                            const config::ClusterConfig& config);

}  // namespace autoscaler::launcher
