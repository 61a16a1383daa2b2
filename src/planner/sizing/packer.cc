#include "planner/sizing/packer.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "planner/cutting_stock/purchase.h"
#include "planner/sizing/indexed_fill.h"

namespace autoscaler::planner {
namespace {

// In place of kMaxBatch, once the steps have run out.
constexpr size_t kMaxHurriedBatch = 32;
// With more shapes than this, a running host gets one greedy run instead of a few.
constexpr size_t kFewChoices = 16;
// The penalty for an unplaced request. No replica costs more than about one.
constexpr double kRequestPenalty = 100;
// How many requests a bundle outweighs in a purchase, and on running hosts once room is short.
constexpr double kBundleAdvantage = 100;
constexpr double kBundleAdvantageOnHosts = 1e6;
// Replicas that are already paid for still cost a little, so that the dearest are left empty.
constexpr double kPrepaidShare = 1e-3;
constexpr double kRunningCost = 1e-7;

bool HasLead(const Offer& offer) {
  return std::ranges::find(offer.roles, Role::kLead) != offer.roles.end();
}

// When replicas are scarce, the search would buy large replicas for the fillers, with one token
// lead unit on each. So the offer is limited to the replicas that the lead items alone could fill.
void LimitToLeads(const std::vector<Good>& goods, Offer& offer) {
  if (std::ranges::find(offer.roles, Role::kFiller) == offer.roles.end()) return;
  double replicas = 0;
  for (size_t good = 0; good < goods.size(); ++good) {
    if (offer.roles[good] != Role::kLead) continue;
    const Needs& needs = *goods[good].needs;
    const double each = static_cast<double>(offer.first_host->Capacity(needs)) +
                        static_cast<double>(offer.other_hosts->Capacity(needs)) * (offer.hosts - 1);
    replicas += std::ceil(static_cast<double>(goods[good].count) / each);
  }
  offer.limit = static_cast<int64_t>(std::min(replicas, static_cast<double>(offer.limit)));
}

// Converts indexes of a batch's goods to indexes of Workload::items.
Contents InItems(Contents goods, std::span<const int> items) {
  for (Portion& portion : goods) portion.item = items[portion.item];
  return goods;
}

}  // namespace

Packer::Packer(const ClusterState& cluster, const Workload& workload, const Selection& selection,
               const PendingCounts& counts, Effort& effort)
    : cluster_(cluster),
      workload_(workload),
      groups_first_(selection.groups_first),
      accelerators_first_(selection.accelerators_first),
      smallest_first_(selection.smallest_first),
      effort_(effort),
      needs_(workload.items.size()),
      packing_{workload.running, std::vector<int64_t>(workload.items.size()), counts,
               PendingCounts(counts.size())},
      knapsack_(effort) {
  for (size_t index = 0; index < workload.items.size(); ++index) {
    const Item& item = workload.items[index];
    const int64_t times = item.group_set != kNoGroupSet
                              ? selection.groups[item.group_set]
                              : static_cast<int64_t>(selection.with_requests);
    if (times == 0) continue;
    packing_.left[index] = item.count * times;
    needs_[index] = item.needs;
    if (item.group_set != kNoGroupSet &&
        workload.group_sets[item.group_set].strategy == Strategy::kStrictSpread) {
      needs_[index].back().ticks /= times;
    }
  }
  effort.Spend(workload.running.size() * (workload.dimensions.size() + 50) + needs_.size());
}

Packer::Packer(const ClusterState& cluster, const Workload& workload, Packing packing,
               Effort& effort)
    : Packer(cluster, workload, {.groups = std::vector<int64_t>(workload.group_sets.size())},
             packing.counts, effort) {
  packing_ = std::move(packing);
}

bool Packer::HasWorkLeft() const {
  for (size_t item = 0; item < packing_.left.size(); ++item) {
    if (packing_.left[item] > 0 && workload_.items[item].is_placeable) return true;
  }
  return false;
}

void Packer::FillHosts(size_t first) {
  if (!waiting_) {
    std::vector<int> items;
    for (int index = 0; index < std::ssize(workload_.items); ++index) {
      if (packing_.left[index] != 0 && workload_.items[index].is_placeable) items.push_back(index);
    }
    waiting_.emplace(workload_, std::move(items), groups_first_ ? kBundleAdvantageOnHosts : 1);
  }
  std::vector<Hosts>& hosts = packing_.hosts;
  const size_t entries = hosts.size();
  for (size_t index = first; index < entries && waiting_->size() > 0; ++index) FillEntry(index);
  hosts.erase(std::remove_if(hosts.begin() + static_cast<ptrdiff_t>(first), hosts.end(),
                             [](const Hosts& entry) { return entry.count == 0; }),
              hosts.end());
}

Contents Packer::BestLoad(const Hosts& hosts) {
  const bool has_few = waiting_->size() <= kFewChoices;
  if (!has_few && effort_.spent() >= kMostStepsCounted) {
    return FillFromIndex(workload_, *waiting_, needs_, packing_.left, hosts);
  }
  choices_.clear();
  for (const int item : waiting_->CandidatesFor(hosts)) {
    if (MatchRank(workload_.items[item], workload_.profiles[hosts.profile]) == kNoMatch) continue;
    choices_.push_back({item, &needs_[item], waiting_->ValueOf(item), packing_.left[item]});
  }
  // The items that were ruled out count as tried, so that no plan depends on the index.
  effort_.Spend(Knapsack::kStepsPerChoice * (waiting_->size() - choices_.size()));
  return knapsack_.Fill(hosts.room, choices_,
                        has_few ? SearchDepth::kFewRuns : SearchDepth::kOneRun);
}

void Packer::FillEntry(size_t index) {
  while (packing_.hosts[index].count > 0) {
    const Hosts& hosts = packing_.hosts[index];
    const Contents contents = BestLoad(hosts);
    if (contents.empty()) return;
    int64_t count = hosts.count;
    for (const auto& [item, units] : contents) count = std::min(count, packing_.left[item] / units);
    LoadSome(index, contents, count);
  }
}

void Packer::Buy(const Preference& preference, bool with_running) {
  // If both were bought in one search, work that needs accelerators would be spread over extra
  // nodes to make room for other work that is cheaper there. So that other work is bought last.
  bool must_wait = accelerators_first_;
  for (size_t index = 0; index < workload_.items.size(); ++index) {
    must_wait |= packing_.left[index] > 0 && workload_.items[index].is_cheaper_on_accelerators;
  }
  for (const bool is_last_turn : {false, true}) {
    std::vector<int> items;
    for (int index = 0; index < std::ssize(workload_.items); ++index) {
      const Item& item = workload_.items[index];
      if (packing_.left[index] == 0 || !item.is_placeable) continue;
      if (is_last_turn == (must_wait && item.spares_accelerators)) items.push_back(index);
    }
    BuyInBatches(std::move(items), preference, with_running);
  }
}

void Packer::BuyInBatches(std::vector<int> items, const Preference& preference, bool with_running) {
  if (items.size() > kMaxHurriedBatch) {
    // Small work usually comes last, so that it can fill the gaps that earlier batches leave.
    std::ranges::stable_sort(items, std::greater(), [&](int index) {
      const Item& item = workload_.items[index];
      return std::pair(groups_first_ && item.group_set != kNoGroupSet,
                       smallest_first_ && item.group_set == kNoGroupSet ? -item.value : item.value);
    });
  }
  std::vector<int> batch;
  for (auto next = items.begin();;) {
    const size_t size = effort_.Exhausted() ? kMaxHurriedBatch : kMaxBatch;
    for (batch.clear(); next != items.end() && batch.size() < size; ++next) {
      if (packing_.left[*next] != 0) batch.push_back(*next);
    }
    if (batch.empty()) return;
    const size_t entries = packing_.hosts.size();
    BuyBatch(batch, preference, with_running);
    if (packing_.hosts.size() > entries || with_running) FillHosts(with_running ? 0 : entries);
  }
}

Role Packer::RoleOnNew(const Item& item, int offering, const Preference& preference) const {
  const OfferingInfo& info = cluster_.offerings[offering];
  const int rank = MatchRank(item, workload_.profiles[offering]);
  if (rank > preference.max_rank) return Role::kBarred;
  const bool only_fills = info.has_accelerator && item.spares_accelerators &&
                          !(preference.last_resort && MayLaunchFor(info, item, rank));
  return only_fills ? Role::kFiller : Role::kLead;
}

void Packer::AddOffersOf(int offering, std::span<const int> items, const Preference& preference,
                         Market& market, std::vector<Source>& sources) const {
  const OfferingInfo& info = cluster_.offerings[offering];
  const bool is_preferred =
      preference.priority.value_or(info.type().priority) == info.type().priority;
  const bool may_launch = is_preferred && Launchable(cluster_, packing_.counts, offering) > 0;
  const int64_t prepaid = packing_.counts[offering] - packing_.used[offering];
  if (!may_launch && prepaid == 0) return;

  const NodeTemplate& node_template = workload_.templates[offering];
  Offer offer{.first_host = &node_template.first_host,
              .other_hosts = &node_template.other_hosts,
              .hosts = info.type().hosts_per_replica,
              .cost = info.cost * kPrepaidShare,
              .limit = prepaid};
  for (const int item : items) {
    const bool holds = workload_.OfferingHolds(offering, workload_.items[item]);
    offer.roles.push_back(holds ? Role::kLead : Role::kBarred);
  }
  if (prepaid > 0 && HasLead(offer)) {
    market.offers.push_back(offer);
    sources.push_back({.offering = offering});
  }
  if (!may_launch) return;
  for (size_t good = 0; good < items.size(); ++good) {
    if (offer.roles[good] == Role::kBarred) continue;
    offer.roles[good] = RoleOnNew(workload_.items[items[good]], offering, preference);
  }
  if (!HasLead(offer)) return;
  offer.cost = info.cost;
  offer.limit = Headroom(cluster_, packing_.counts, offering);
  offer.is_new = true;
  offer.price = info.price;
  if (cluster_.types[info.type_index].HasSeveralOfferings()) {
    market.shared_limits.resize(cluster_.types.size(), kUnbounded);
    market.shared_limits[info.type_index] =
        TypeHeadroom(cluster_, packing_.counts, info.type_index);
    offer.shared_limit = info.type_index;
  }
  market.offers.push_back(std::move(offer));
  sources.push_back({.offering = offering});
}

void Packer::AddRunningOffers(std::span<const int> items, Market& market,
                              std::vector<Source>& sources) const {
  for (size_t index = 0; index < packing_.hosts.size(); ++index) {
    const Hosts& hosts = packing_.hosts[index];
    Offer offer{.first_host = &hosts.room, .cost = kRunningCost, .limit = hosts.count};
    for (const int item : items) {
      const bool fits =
          hosts.room.Fits(needs_[item]) &&
          MatchRank(workload_.items[item], workload_.profiles[hosts.profile]) != kNoMatch;
      offer.roles.push_back(fits ? Role::kLead : Role::kBarred);
    }
    if (!HasLead(offer)) continue;
    market.offers.push_back(std::move(offer));
    sources.push_back({.hosts = index});
  }
}

void Packer::BuyBatch(std::span<const int> items, const Preference& preference, bool with_running) {
  Market market{.max_new = OverallHeadroom(cluster_, packing_.counts),
                .budget = BudgetHeadroom(cluster_, packing_.counts)};
  std::vector<Source> sources;
  if (with_running) AddRunningOffers(items, market, sources);
  for (int offering = 0; offering < std::ssize(cluster_.offerings); ++offering) {
    AddOffersOf(offering, items, preference, market, sources);
  }
  if (market.offers.empty()) return;
  for (size_t good = 0; good < items.size(); ++good) {
    const Item& item = workload_.items[items[good]];
    // An item that leads no offer in this round must not enlarge the replicas bought for others.
    const bool is_served = std::ranges::any_of(
        market.offers, [&](const Offer& offer) { return offer.roles[good] == Role::kLead; });
    // Earlier group sets weigh a little more, so that scarce room completes some rather than starts
    // all.
    const double weight =
        item.group_set == kNoGroupSet ? 1 : kBundleAdvantage * (1 + 1.0 / (item.group_set + 2));
    market.goods.push_back({&needs_[items[good]], is_served ? packing_.left[items[good]] : 0,
                            item.value, kRequestPenalty * weight});
  }
  if (market.max_new < Solution(market).UnitsWanted()) {
    for (Offer& offer : market.offers) LimitToLeads(market.goods, offer);
  }
  for (const Order& order : Purchase(market, effort_)) {
    const Source& source = sources[order.pattern.offer];
    if (source.hosts) {
      LoadSome(*source.hosts, InItems(order.pattern.contents, items), order.copies);
    } else {
      LoadReplicas(source.offering, order, items);
    }
  }
}

void Packer::LoadReplicas(int offering, const Order& order, std::span<const int> items) {
  const NodeTemplate& node_template = workload_.templates[offering];
  const std::vector<Contents> loads =
      LoadsByHost(order.pattern, cluster_.offerings[offering].type().hosts_per_replica);
  for (size_t host = 0; host < loads.size(); ++host) {
    Hosts hosts{.offering = offering,
                .profile = offering,
                .first = packing_.used[offering],
                .count = order.copies,
                .room = host == 0 ? node_template.first_host : node_template.other_hosts};
    Load(hosts, InItems(loads[host], items));
    packing_.hosts.push_back(std::move(hosts));
  }
  packing_.used[offering] += order.copies;
  packing_.counts[offering] = std::max(packing_.counts[offering], packing_.used[offering]);
}

void Packer::LoadSome(size_t index, const Contents& contents, int64_t count) {
  Hosts loaded = packing_.hosts[index];
  loaded.count = count;
  Load(loaded, contents);
  packing_.hosts[index].first += count;
  packing_.hosts[index].count -= count;
  packing_.hosts.push_back(std::move(loaded));
}

void Packer::Load(Hosts& hosts, const Contents& contents) {
  for (const auto& [item, count] : contents) {
    hosts.room.Take(needs_[item], count);
    AddPortion(hosts.holds, item, count);
    packing_.left[item] -= count * hosts.count;
    if (waiting_ && packing_.left[item] == 0) waiting_->Remove(item);
  }
}

}  // namespace autoscaler::planner
