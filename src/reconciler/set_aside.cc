// Hides work that did not land from the planner, and explains it in the plan. See landing.cc.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/brief_duration.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// How many units of a request are planned for on other offerings, and how many not at all.
struct SetAside {
  int64_t elsewhere = 0;
  int64_t left_out = 0;
};

std::map<int, SetAside> SetAsideRequests(const State& state) {
  std::map<int, SetAside> by_index;
  std::map<const Miss*, int64_t> taken;
  for (const Request& request : state.snapshot.demand.requests) {
    const auto found = state.landing.misses.find(request.shape);
    if (found == state.landing.misses.end()) continue;
    const Miss& miss = found->second;
    const int64_t count = std::min(request.count, miss.count - taken[&miss]);
    const int64_t left_out =
        miss.is_on_trial ? std::max<int64_t>(0, count - (taken[&miss] == 0 ? 1 : 0)) : 0;
    taken[&miss] += count;
    by_index[request.index] = {(miss.is_certain ? request.count : count) - left_out, left_out};
  }
  return by_index;
}

std::string DescribeMiss(const Miss& miss, absl::Time now, bool has_trial) {
  if (miss.offerings.empty())
    return "one node is launched first, to see whether it takes this work now";
  return absl::StrCat(miss.reason,
                      has_trial ? "; one node of another type is tried first"
                                : "; the next try is in " + BriefDuration(miss.retry_at - now));
}

}  // namespace

Shape Avoiding(const Policy& policy, std::set<OfferingKey> offerings, Shape shape) {
  if (offerings.empty()) return shape;
  const auto has_accelerator = [](const OfferingRef& offering) {
    return HasAccelerator(offering.HostResources());
  };
  for (const NodeType& type : policy.node_types) {
    if (HasAccelerator(shape.resources) || type.launch_for_cpu_work) continue;
    const std::vector<OfferingRef> all = OfferingsOf(type);
    if (type.family) {
      if (std::ranges::all_of(all, has_accelerator)) offerings.insert({type.name});
      continue;
    }
    for (const OfferingRef& offering : all) {
      if (has_accelerator(offering)) offerings.insert(offering.key());
    }
  }
  LabelConstraint elsewhere{.key = kOfferingLabel, .negated = true};
  for (const OfferingKey& key : offerings) elsewhere.values.push_back(OfferingLabelOf(key));
  Restrict(shape, elsewhere);
  return shape;
}

void SetAsideMissedWork(const State& state, Snapshot& snapshot) {
  if (state.landing.misses.empty()) return;
  for (const auto& [id, node] : state.nodes) {
    for (const size_t raylet : node.live) {
      snapshot.nodes[raylet].labels.emplace(kOfferingLabel, OfferingLabelOf(node.record.Key()));
    }
  }
  const std::map<int, SetAside> set_aside = SetAsideRequests(state);
  std::vector<Request> requests;
  for (Request& request : snapshot.demand.requests) {
    if (const auto found = set_aside.find(request.index); found != set_aside.end()) {
      const auto [elsewhere, left_out] = found->second;
      const Miss& miss = state.landing.misses.at(request.shape);
      requests.push_back(
          {Avoiding(state.policy, miss.offerings, request.shape), elsewhere, request.index});
      request.count -= elsewhere + left_out;
    }
    requests.push_back(std::move(request));
  }
  std::erase_if(requests, [](const Request& request) { return request.count == 0; });
  snapshot.demand.requests = std::move(requests);

  for (Group& group : snapshot.demand.groups) {
    const auto miss = state.landing.misses.find(group.id);
    if (miss == state.landing.misses.end()) continue;
    for (std::vector<Request>& bundles : group.alternatives) {
      for (Request& bundle : bundles)
        bundle.shape = Avoiding(state.policy, miss->second.offerings, bundle.shape);
    }
  }
}

void ExplainMissedWork(const Round& round, Plan& plan) {
  const State& state = round.state;
  if (state.landing.misses.empty()) return;
  const PendingIndex pending(state.snapshot.demand);
  std::vector<Unplaced>& unplaced = plan.unplaced;
  std::map<int, SetAside> set_aside = SetAsideRequests(state);
  for (Unplaced& entry : unplaced) {
    const auto key = pending.keys.find(entry.demand);
    if (key == pending.keys.end()) continue;
    const auto miss = state.landing.misses.find(*key->second);
    if (miss == state.landing.misses.end()) continue;
    const auto* shape = std::get_if<Shape>(key->second);
    if (shape != nullptr) entry.shape = *shape;
    if (miss->second.offerings.empty() ||
        (entry.cause != UnplacedCause::kInfeasible && entry.cause != UnplacedCause::kWaiting)) {
      continue;
    }
    // No offering is left to try.
    entry.cause = UnplacedCause::kDidNotLand;
    entry.node_type = miss->second.offerings.begin()->node_type;
    entry.offering = miss->second.offerings.begin()->id;
    entry.reason = DescribeMiss(miss->second, round.now, /*has_trial=*/false);
    if (shape != nullptr) entry.count += std::exchange(set_aside[entry.demand.index].left_out, 0);
  }
  for (const auto& [index, part] : set_aside) {
    if (part.left_out == 0) continue;
    const DemandRef demand{DemandKind::kRequest, index};
    const WorkKey& key = *pending.keys.at(demand);
    unplaced.push_back(
        {.demand = demand,
         .shape = std::get<Shape>(key),
         .count = part.left_out,
         .cause = UnplacedCause::kDidNotLand,
         .reason = DescribeMiss(state.landing.misses.at(key), round.now, /*has_trial=*/true)});
  }
  std::ranges::stable_sort(unplaced, {}, &Unplaced::demand);
}

}  // namespace autoscaler::reconciler
