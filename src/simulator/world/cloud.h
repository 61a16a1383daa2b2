#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "autoscaler/provider.h"
#include "simulator/world/agenda.h"
#include "simulator/world/hardware.h"
#include "simulator/world/random.h"
#include "simulator/world/ray.h"

// This folder is a world for an autoscaler to act on, and has no autoscaler in it: a Cloud of
// machines, the Ray cluster that they join, and the Agenda that both run on. The sandbox serves
// this world to a live daemon; simulator/harness joins it to the reconciler in virtual time.
namespace autoscaler::world {

// Keeps the simulation within memory, whatever limits the cluster file has.
inline constexpr int64_t kMostMachines = 200'000;

// How the cloud treats one node type at present.
struct Market {
  // How many machines can exist at once. Past that, launches are partial or refused.
  std::optional<int64_t> capacity;
  ErrorKind refusal = ErrorKind::kNoCapacity;
  // New machines boot, but Ray never starts on them.
  bool never_joins = false;
  // Added to the boot time.
  absl::Duration delay;
};

// Whether the instance's offering matches the pattern, as for fnmatch. An empty one matches all.
bool IsOfOffering(const Instance& instance, const std::string& pattern);

// The sums over the machines of one node type that exist now.
struct TypeTotals {
  int64_t count = 0;
  double cpus = 0;
  double gpus = 0;
  // Of the machines that have a price, and how many have none.
  double price_per_hour = 0;
  int64_t unpriced = 0;
  // What was billed, beyond their lives, for machines that ended before the minimum.
  absl::Duration unused_billed_time;
  double unused_billed_cost = 0;
};

struct Vm {
  Instance instance;
  Hardware hardware;
  absl::Time launched_at;
  bool never_joins = false;
  // The node id of the raylet last started on each host; empty before the first start.
  std::vector<std::string> node_ids;
};

// Machines that boot, start Ray and can be lost. Its methods keep the Provider contract.
class Cloud {
 public:
  struct Options {
    // How long List misses a launch and still shows a terminated machine.
    absl::Duration listing_lag;
    // Each boot takes up to this fraction more or less than the hardware's time.
    double boot_spread = 0;
    // A terminated machine is only stopped, and a later launch brings it back under its id.
    bool reuses_machines = false;
    uint64_t seed = 0;
    absl::Duration minimum_billed_time;
  };

  Cloud(Agenda& agenda, Ray& ray, const Options& options)
      : agenda_(agenda), ray_(ray), options_(options), random_(options.seed) {}

  // The tags name the node type and the request, and say whether these are heads.
  absl::StatusOr<LaunchResult> Launch(const Tags& tags, const Hardware& hardware, int64_t count);
  void Terminate(absl::string_view instance_id);
  std::vector<Instance> List() const;
  // The same only while List gives the same. Zero while a change may be yet to show.
  uint64_t ListingVersion() const;
  absl::Status SetTags(absl::string_view instance_id, const Tags& tags);

  // The next three ignore an unknown id.
  void StopRay(absl::string_view instance_id);
  // New raylets under the same instance id, as when a pod's container restarts.
  void RestartRay(absl::string_view instance_id);
  // Drains the machine now and terminates it after `notice`, as a spot market does.
  void Preempt(absl::string_view instance_id, absl::Duration notice);
  // As Preempt, but nothing tells Ray: only List shows the notice.
  void Interrupt(absl::string_view instance_id, absl::Duration notice);

  // For the type's offerings that match the pattern; see IsOfOffering. All that match apply.
  Market& market(const std::string& node_type, const std::string& pattern = "") {
    return markets_[node_type][pattern];
  }
  void ResetMarkets(const std::string& node_type) { markets_.erase(node_type); }
  // The machines that exist now, by id. List may lag behind this.
  const std::map<std::string, Vm, std::less<>>& machines() const { return machines_; }
  const std::map<std::string, TypeTotals>& totals_by_type() const { return totals_by_type_; }
  int64_t machines_created() const { return machines_created_; }
  // Null if it does not exist.
  const Vm* Find(absl::string_view instance_id) const;

 private:
  // The markets that apply to such an instance, as one. Its capacity is what is left.
  Market MarketFor(const Instance& wanted);
  const Instance& Create(const Tags& tags, const Hardware& hardware, const Market& market);
  std::string TakeId(const Instance& instance);
  // Runs the action unless the machine is terminated before.
  void Later(const Vm& machine, absl::Duration delay, std::function<void(Vm&)> action);
  void PowerOn(Vm& machine);
  void StartRay(Vm& machine, size_t host);
  // Call it whenever an Instance is added, changed or removed.
  void NoteChange();

  Agenda& agenda_;
  Ray& ray_;
  Options options_;
  Random random_;
  std::map<std::string, Vm, std::less<>> machines_;
  std::map<std::string, Instance> terminated_but_listed_;
  // The ids of stopped machines, by cluster, kind and node type.
  std::multimap<std::string, std::string> stopped_;
  std::map<std::string, std::map<std::string, Market>> markets_;
  std::map<std::string, TypeTotals> totals_by_type_;
  std::map<std::string, LaunchResult> result_by_request_;
  int64_t machines_created_ = 0;
  uint32_t addresses_given_ = 0;
  uint64_t changes_ = 0;
  absl::Time changed_at_ = absl::InfinitePast();
};

}  // namespace autoscaler::world
