#include "reconciler/pending_work.h"

#include <algorithm>
#include <utility>

namespace autoscaler::reconciler {

PendingIndex::PendingIndex(const Demand& demand) {
  const auto add = [&](WorkKey key, DemandRef entry, int64_t count) {
    const auto found = by_key.try_emplace(std::move(key), PendingWork{0, entry}).first;
    found->second.count += count;
    keys[entry] = &found->first;
  };
  for (const Request& request : demand.requests) {
    add(request.shape, {DemandKind::kRequest, request.index}, request.count);
  }
  for (const Group& group : demand.groups) add(group.id, {DemandKind::kGroup, group.index}, 1);
}

std::vector<const Shape*> ShapesOf(const Demand& demand, DemandRef entry) {
  std::vector<const Shape*> shapes;
  if (entry.kind != DemandKind::kGroup) {
    const auto& requests = entry.kind == DemandKind::kRequest ? demand.requests : demand.floor;
    const auto request = std::ranges::find(requests, entry.index, &Request::index);
    if (request != requests.end()) shapes.push_back(&request->shape);
  } else if (const auto group = std::ranges::find(demand.groups, entry.index, &Group::index);
             group != demand.groups.end()) {
    for (const std::vector<Request>& bundles : group->alternatives) {
      for (const Request& bundle : bundles) shapes.push_back(&bundle.shape);
    }
  }
  return shapes;
}

}  // namespace autoscaler::reconciler
