#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::world {

class Raylet;

// Resources taken from one raylet for `count` equal pieces of work.
struct Lease {
  // Null once it is given back.
  Raylet* raylet = nullptr;
  Resources each;
  int64_t count = 0;
  // The amount held of each GPU, by device index.
  std::vector<std::pair<size_t, Amount>> devices;

  void GiveBack();
};

// A live node and its ledger. As in Ray, a fraction of a GPU must fit on a single device.
class Raylet {
 public:
  // `rank` stands for the random node id by which Ray orders nodes.
  Raylet(RayNode node, uint64_t rank, absl::Time now);

  // Its status and idle time are only set in View.
  const RayNode& node() const { return node_; }
  absl::Time started_at() const { return started_at_; }
  uint64_t rank() const { return rank_; }
  bool is_head() const { return is_head_; }
  // As the GCS reports it.
  RayNode View(absl::Time now) const;
  // Makes an earlier view of it the same as View, even if its reader has hidden a cordon in it.
  void UpdateView(absl::Time now, RayNode& view) const;

  // How many more tasks or bundles of this shape fit. Zero while draining.
  int64_t Room(const Shape& shape) const;
  // The largest share in use of its CPUs or its memory, were it to take `count` more of `each`.
  double Utilization(const Resources& each, int64_t count) const;
  bool HasGpus() const { return !free_by_device_.empty(); }
  // There must be room.
  Lease Take(const Resources& each, int64_t count);

  // A run is a batch of tasks or a placement group. The node is busy while any run is attached.
  void Attach(int64_t run) { runs_.insert(run); }
  void Detach(int64_t run, absl::Time now);
  const std::set<int64_t>& runs() const { return runs_; }
  bool IsBusy() const { return !runs_.empty(); }

  // Adds to View the resources that Ray creates for a placed bundle, such as CPU_group_0_ID.
  void ShowBundle(const std::string& group_id, size_t index, const Resources& bundle);
  void HideBundles(const std::string& group_id);

  // CPUs set aside for a bundle that is prepared and never committed. They keep the node from being
  // idle. False if they are not free.
  bool Reserve(int bundle, Amount cpus);
  // False if there is no such reservation.
  bool Unreserve(int bundle, absl::Time now);
  bool HasReservation() const { return !reserved_.empty(); }

  void StartDraining() { draining_ = true; }
  bool IsDraining() const { return draining_; }

 private:
  friend Lease;

  RayNode node_;
  uint64_t rank_;
  bool is_head_ = node_.IsHead();
  std::map<int, Amount> reserved_;
  std::vector<Amount> free_by_device_;
  std::set<int64_t> runs_;
  std::map<std::string, Resources> bundles_by_group_;
  absl::Time started_at_;
  absl::Time idle_since_;
  bool draining_ = false;
};

// By node id, which is also the order in which they joined.
using Raylets = std::map<std::string, Raylet, std::less<>>;

const ResourceName& Cpu();
const ResourceName& Gpu();

}  // namespace autoscaler::world
