#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "simulator/harness/rig/driver.h"
#include "simulator/harness/rig/fault.h"

namespace autoscaler::harness {

struct RigOptions {
  world::Cloud::Options cloud;
  DriverOptions driver;
  HardwareSource hardware;
  // How many machines of a type the cloud has when nothing is wrong. Others are unlimited.
  std::map<std::string, int64_t> capacity;
};

// Launches a head that runs Ray at once, and returns its instance id.
std::string LaunchHead(Stage& stage, const Policy& policy, const HardwareSource& hardware);

// A simulated cluster with its head up and its daemon running, and fault injection. The Driver runs
// the daemon's loop, and Peers answers the loop's calls by acting on the Stage.
class Rig {
 public:
  Rig(Stage& stage, const Policy& policy, const RigOptions& options, Observer& observer);

  // Has the fault begin at its time, and end after its duration.
  void Schedule(const Fault& fault);

  Driver& driver() { return driver_; }
  const Driver& driver() const { return driver_; }
  // The machines that faults have struck.
  const std::set<std::string>& victims() const { return victims_; }

 private:
  void Begin(const Fault& fault);
  void HoldFault(int& trouble, absl::Duration duration);
  void AddMarketFault(const Fault& fault);
  void UpdateMarkets();
  void Strike(const Fault& fault, const std::function<void(const std::string&)>& harm);
  void RestartHead(absl::Duration downtime);
  void KillDaemon(const Fault& fault);

  Stage& stage_;
  Peers peers_;
  Driver driver_;
  std::map<std::string, int64_t> capacity_;
  std::set<std::string> node_types_;
  std::string head_id_;
  std::vector<Fault> market_faults_;
  std::set<std::string> victims_;
  // Faults that are keeping the daemon down. It restarts when the last of them ends.
  int daemon_outages_ = 0;
};

}  // namespace autoscaler::harness
