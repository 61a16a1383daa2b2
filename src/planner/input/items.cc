#include "planner/input/items.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "model/resource_kinds.h"

namespace autoscaler::planner {
namespace {

constexpr int64_t kWholeDevice = Amount::kTicksPerUnit;
// Above any amount that a node can have, yet an amount can be added to it without overflow.
constexpr int64_t kTooManyTicks = (Amount::kMaxUnits + 1) * Amount::kTicksPerUnit;

using Bundles = std::vector<const Request*>;

std::strong_ordering CompareRequests(const Request* a, const Request* b) {
  return std::tie(a->shape, a->count) <=> std::tie(b->shape, b->count);
}

Bundles SortedByShape(const std::vector<Request>& requests) {
  Bundles sorted;
  for (const Request& request : requests) {
    if (request.count > 0) sorted.push_back(&request);
  }
  std::ranges::stable_sort(
      sorted, [](const Request* a, const Request* b) { return CompareRequests(a, b) < 0; });
  return sorted;
}

struct SortedGroup {
  const Group* group = nullptr;
  std::vector<Bundles> alternatives;
  // The group cannot share a PlacementGroupSet with equal groups.
  bool stands_alone = false;
};

std::strong_ordering CompareGroups(const SortedGroup& a, const SortedGroup& b) {
  const auto kind = [](const SortedGroup& g) {
    return std::pair(g.group->strategy, g.stands_alone);
  };
  if (kind(a) != kind(b)) return kind(a) <=> kind(b);
  return std::lexicographical_compare_three_way(
      a.alternatives.begin(), a.alternatives.end(), b.alternatives.begin(), b.alternatives.end(),
      [](const Bundles& x, const Bundles& y) {
        return std::lexicographical_compare_three_way(x.begin(), x.end(), y.begin(), y.end(),
                                                      CompareRequests);
      });
}

// The ticks of an accelerator that the bundles take on one host, largest fractions packed first.
int64_t DeviceTicksTogether(const Bundles& bundles, const ResourceName& name, int64_t sum) {
  if (sum <= kWholeDevice || sum >= kTooManyTicks) return sum;
  std::vector<std::pair<int64_t, int64_t>> shares;
  for (const Request* bundle : bundles) {
    const int64_t ticks = bundle->shape.resources.Get(name).ticks();
    if (ticks > 0) shares.emplace_back(ticks, bundle->count);
  }
  std::ranges::sort(shares, std::greater());
  constexpr int64_t kPlenty = kTooManyTicks - kWholeDevice;
  Room room(1);
  room.SetDevices(0, kPlenty);
  for (const auto& [ticks, count] : shares) {
    room.Take({{.shares_device = ticks < kWholeDevice, .ticks = ticks}}, count);
  }
  return kPlenty - room.Capacity({{.ticks = kWholeDevice}}) * kWholeDevice;
}

// One unit that stands for all bundles of a STRICT_PACK group.
Shape PackedShape(const Bundles& bundles) {
  Shape packed{SumOf(bundles)};
  size_t ranks = 0;
  for (const Request* bundle : bundles) ranks = std::max(ranks, bundle->shape.selectors.size());
  for (const auto& [name, sum] : Resources(packed.resources)) {
    if (!IsAccelerator(name.text())) continue;
    packed.resources.Set(name, Amount::FromTicks(DeviceTicksTogether(bundles, name, sum.ticks())));
  }
  for (size_t rank = 0; rank < ranks; ++rank) {
    LabelSelector& all = packed.selectors.emplace_back();
    for (const Request* bundle : bundles) {
      const auto& own = bundle->shape.selectors;
      if (own.empty()) continue;
      const LabelSelector& selector = own[std::min(rank, own.size() - 1)];
      all.insert(all.end(), selector.begin(), selector.end());
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
  }
  return packed;
}

bool IsInsideGroup(const Shape& shape) {
  return std::ranges::any_of(shape.resources, [](const Resources::Entry& entry) {
    return entry.first.text().starts_with("bundle_group_") || IsGroupResource(entry.first.text());
  });
}

class ItemBuilder {
 public:
  ItemBuilder(const ClusterState& cluster, Workload& workload)
      : cluster_(cluster), workload_(workload) {}

  void AddGroups(const std::vector<Group>& groups) {
    if (groups.empty()) return;
    const std::vector<SortedGroup> sorted = SortGroups(groups);
    for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
      const SortedGroup& first = sorted[begin];
      ++end;
      while (end < sorted.size() && !first.stands_alone && CompareGroups(first, sorted[end]) == 0) {
        ++end;
      }
      for (size_t alternative = 0; alternative < first.alternatives.size(); ++alternative) {
        PlacementGroupSet group_set{.strategy = first.group->strategy,
                                    .alternative = static_cast<int>(alternative),
                                    .has_fallback = alternative + 1 < first.alternatives.size()};
        for (size_t i = begin; i < end; ++i) {
          group_set.members.push_back({sorted[i].group, sorted[i].alternatives[alternative]});
        }
        AddGroupSet(std::move(group_set));
      }
    }
  }

  void AddRequests(const std::vector<Request>& requests) {
    Item* item = nullptr;
    for (const Request* request : SortedByShape(requests)) {
      if (IsInsideGroup(request->shape)) {
        workload_.inside_groups.push_back(request);
        continue;
      }
      if (item == nullptr || item->shape != request->shape) item = &AddItem(request->shape, 0);
      item->count = std::min(item->count + request->count, kUnbounded);
      item->requests.push_back(request);
    }
  }

 private:
  std::vector<SortedGroup> SortGroups(const std::vector<Group>& groups) const {
    absl::flat_hash_set<absl::string_view> partly_placed;
    for (const RayNode& node : cluster_.snapshot.nodes) {
      partly_placed.insert(node.group_ids.begin(), node.group_ids.end());
    }
    std::vector<SortedGroup> sorted;
    for (const Group& group : groups) {
      SortedGroup entry{&group};
      bool is_uniform = true;
      for (const std::vector<Request>& alternative : group.alternatives) {
        is_uniform &= entry.alternatives.emplace_back(SortedByShape(alternative)).size() == 1;
      }
      if (entry.alternatives.empty() || entry.alternatives.front().empty()) continue;
      // N equal groups of one shape can be spread whenever no host has more than N bundles.
      entry.stands_alone = group.strategy == Strategy::kStrictSpread &&
                           (!is_uniform || partly_placed.contains(group.id));
      sorted.push_back(std::move(entry));
    }
    std::ranges::stable_sort(sorted, [](const SortedGroup& a, const SortedGroup& b) {
      const std::strong_ordering order = CompareGroups(a, b);
      return order == 0 ? a.group->id < b.group->id : order < 0;
    });
    return sorted;
  }

  void AddGroupSet(PlacementGroupSet group_set) {
    const GroupSetMember& member = group_set.members.front();
    group_set.first_item = static_cast<int>(workload_.items.size());
    if (group_set.strategy == Strategy::kStrictPack) {
      AddItem(PackedShape(member.bundles), 1).is_stuck = std::ranges::any_of(
          member.bundles, [&](const Request* bundle) { return IsStuck(bundle->shape); });
    } else {
      for (const Request* bundle : member.bundles) AddItem(bundle->shape, bundle->count);
    }
    group_set.end_item = static_cast<int>(workload_.items.size());
    const Need spread{.dimension = static_cast<int>(workload_.dimensions.size()),
                      .is_quota = true,
                      .ticks = kSpreadTicks};
    if (group_set.strategy == Strategy::kStrictSpread) {
      workload_.dimensions.push_back({ResourceName(member.group->id), Dimension::Kind::kSpread});
    }
    for (int index = group_set.first_item; index < group_set.end_item; ++index) {
      Item& item = workload_.items[index];
      item.group_set = static_cast<int>(workload_.group_sets.size());
      if (group_set.strategy == Strategy::kStrictSpread) item.needs.push_back(spread);
    }
    workload_.group_sets.push_back(std::move(group_set));
  }

  Item& AddItem(const Shape& shape, int64_t count) {
    Item item{.shape = shape, .count = count, .is_stuck = IsStuck(shape)};
    for (const auto& [name, amount] : shape.resources) {
      if (!amount.IsZero()) item.needs.push_back(NeedOf(name, amount.ticks()));
    }
    for (const LabelSelector& selector : shape.selectors) {
      const auto [entry, added] =
          selector_index_.try_emplace(selector, static_cast<int>(workload_.selectors.size()));
      if (added) workload_.selectors.push_back(selector);
      item.selectors.push_back(entry->second);
    }
    return workload_.items.emplace_back(std::move(item));
  }

  Need NeedOf(const ResourceName& name, int64_t ticks) {
    using Kind = Dimension::Kind;
    const auto [entry, added] =
        dimension_index_.try_emplace(name, static_cast<int>(workload_.dimensions.size()));
    if (added) {
      Kind kind = IsAccelerator(name.text()) ? Kind::kDevices : Kind::kPlain;
      if (IsImplicitResource(name.text())) kind = Kind::kImplicit;
      workload_.dimensions.push_back({name, kind});
    }
    const Kind kind = workload_.dimensions[entry->second].kind;
    Need need{.dimension = entry->second,
              .shares_device = kind == Kind::kDevices && ticks < kWholeDevice,
              .is_quota = kind == Kind::kImplicit,
              .ticks = ticks};
    if (kind == Kind::kDevices && !need.shares_device) {
      need.ticks = (ticks + kWholeDevice - 1) / kWholeDevice * kWholeDevice;
    }
    return need;
  }

  bool IsStuck(const Shape& shape) const {
    return std::ranges::find(cluster_.fleet.stuck_shapes, shape) !=
           cluster_.fleet.stuck_shapes.end();
  }

  const ClusterState& cluster_;
  Workload& workload_;
  absl::flat_hash_map<ResourceName, int> dimension_index_;
  std::map<LabelSelector, int> selector_index_;
};

}  // namespace

Resources SumOf(const std::vector<const Request*>& bundles) {
  Resources sum;
  for (const Request* bundle : bundles) {
    for (const auto& [name, amount] : bundle->shape.resources) {
      const bool overflows = amount.ticks() > kTooManyTicks / bundle->count;
      const int64_t more = overflows ? kTooManyTicks : amount.ticks() * bundle->count;
      sum.Set(name, Amount::FromTicks(std::min(sum.Get(name).ticks() + more, kTooManyTicks)));
    }
  }
  return sum;
}

void AddItems(const ClusterState& cluster, const std::vector<Request>& requests,
              const std::vector<Group>& groups, Workload& workload) {
  ItemBuilder builder(cluster, workload);
  builder.AddGroups(groups);
  builder.AddRequests(requests);
}

}  // namespace autoscaler::planner
