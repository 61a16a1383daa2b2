#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "planner/cutting_stock/market.h"
#include "planner/input/item_index.h"
#include "planner/sizing/packing.h"

namespace autoscaler::planner {

// More shapes than this are bought in batches, which keeps the linear programs small.
inline constexpr size_t kMaxBatch = 256;

// Which new replicas work may ask for.
struct Preference {
  // The worst MatchRank allowed: how far down an item's list of selectors to go.
  int max_rank = 0;
  // Whether work that needs no accelerator may have one launched, where MayLaunchFor allows.
  bool last_resort = false;
  // Only types of this priority; without one, any.
  std::optional<int> priority;
};

// A packing under way. It turns items and offerings into the goods and offers of a market, and the
// orders that come back into loaded hosts.
class Packer {
 public:
  Packer(const ClusterState& cluster, const Workload& workload, const Selection& selection,
         const PendingCounts& counts, Effort& effort);
  // Goes on with a packing that has no bundles left over.
  Packer(const ClusterState& cluster, const Workload& workload, Packing packing, Effort& effort);

  // Fills what is free on the entries of Packing::hosts from `first` on, one after another.
  void FillHosts(size_t first);
  // Fills unused pending replicas and new ones at the lowest cost. With `with_running`, also fills
  // the running nodes in the same search.
  void Buy(const Preference& preference, bool with_running);

  // Whether any work is left that could have a place.
  bool HasWorkLeft() const;
  Packing Finish() && { return std::move(packing_); }

 private:
  // Where an offer comes from: an entry of Packing::hosts, or else an offering.
  struct Source {
    std::optional<size_t> hosts;
    int offering = kNoOffering;
  };

  void FillEntry(size_t index);
  // For one of the hosts, of the work that is left.
  Contents BestLoad(const Hosts& hosts);
  void BuyInBatches(std::vector<int> items, const Preference& preference, bool with_running);
  void BuyBatch(std::span<const int> items, const Preference& preference, bool with_running);
  void AddOffersOf(int offering, std::span<const int> items, const Preference& preference,
                   Market& market, std::vector<Source>& sources) const;
  void AddRunningOffers(std::span<const int> items, Market& market,
                        std::vector<Source>& sources) const;
  Role RoleOnNew(const Item& item, int offering, const Preference& preference) const;
  void LoadReplicas(int offering, const Order& order, std::span<const int> items);
  // Splits off the first `count` hosts of an entry, with the contents added to each.
  void LoadSome(size_t index, const Contents& contents, int64_t count);
  void Load(Hosts& hosts, const Contents& contents);

  const ClusterState& cluster_;
  const Workload& workload_;
  bool groups_first_;
  bool accelerators_first_;
  bool smallest_first_;
  Effort& effort_;
  // By item, with spread quotas set for the number of groups selected.
  std::vector<Needs> needs_;
  Packing packing_;
  // The placeable items that have units left. Built when hosts are first filled.
  std::optional<ItemIndex> waiting_;
  std::vector<Choice> choices_;
  Knapsack knapsack_;
};

}  // namespace autoscaler::planner
