#include "cli/plan/daemons_view.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "autoscaler/instance.h"
#include "model/causes.h"
#include "model/detected_labels.h"

namespace autoscaler::cli {
namespace {

Resources ResourcesIn(const Value& amounts) {
  Resources resources;
  for (const auto& [name, units] : amounts.AsMap()) {
    resources.Set(name, Amount::FromDouble(units.AsDouble()).value_or(Amount()));
  }
  return resources;
}

// By a group's id or a request's shape.
std::map<std::string, Unplaced> HeldBackWork(const Value& status) {
  std::map<std::string, Unplaced> held;
  for (const Value& entry : status["demand"].AsList()) {
    for (const Value& why : entry["why"].AsList()) {
      for (const UnplacedCause cause : {UnplacedCause::kDidNotLand, UnplacedCause::kNodeTooSmall}) {
        if (entry["kind"] == "floor" || why["cause"] != Name(cause)) continue;
        Unplaced& work = held[entry["id"].AsString(entry["shape"].AsString())];
        work = {.count = work.count + why["count"].AsInt(),
                .cause = cause,
                .node_type = why["node_type"].AsString(),
                .reason = why["reason"].AsString()};
      }
    }
  }
  return held;
}

}  // namespace

void AddDaemonsView(const Value& status, Policy& policy, Fleet& supposed) {
  for (const Value& node : status["nodes"].AsList()) {
    const Value& price = node["price_per_hour"];
    const bool is_booting = node["state"] == "booting" && node["kind"].AsString() != tag::kHead;
    supposed.replicas.push_back(
        {.instance_id = node["instance_id"].AsString(),
         .node_type = node["node_type"].AsString(),
         .state = is_booting ? ReplicaState::kBooting : ReplicaState::kRunning,
         .price_per_hour = price.IsNumber() ? std::optional(price.AsDouble()) : std::nullopt});
  }
  for (const Value& entry : status["node_types"].AsList()) {
    const std::string name = entry["name"].AsString();
    const auto type = std::ranges::find(policy.node_types, name, &NodeType::name);
    if (type == policy.node_types.end()) continue;
    type->learned_resources = ResourcesIn(entry["learned_resources"]);
    for (const char* key : kDetectedTypeLabels) {
      if (entry["labels"].Has(key)) type->labels.emplace(key, entry["labels"][key].AsString());
    }
    if (!type->price_per_hour && entry["price_per_hour"].IsNumber()) {
      type->price_per_hour = entry["price_per_hour"].AsDouble();
    }
    for (int64_t i = 1; i <= entry["requested"].AsInt(); ++i) {
      supposed.replicas.push_back(
          {absl::StrCat("requested-", name, "-", i), name, ReplicaState::kBooting});
    }
    if (entry["back_off"].IsMap()) {
      supposed.unavailable_types.emplace(name, entry["back_off"]["reason"].AsString());
    }
  }
}

void AddSupposedReplicas(const std::vector<Replica>& supposed, Fleet& fleet) {
  if (supposed.empty()) return;
  absl::flat_hash_map<std::string, size_t> joined;
  for (size_t i = 0; i < fleet.replicas.size(); ++i) joined[fleet.replicas[i].instance_id] = i;
  for (const Replica& replica : supposed) {
    if (const auto found = joined.find(replica.instance_id); found != joined.end()) {
      fleet.replicas[found->second].node_type = replica.node_type;
      fleet.replicas[found->second].price_per_hour = replica.price_per_hour;
    } else if (replica.state == ReplicaState::kBooting) {
      fleet.replicas.push_back(replica);
    }
  }
}

std::vector<Unplaced> AdjustDemand(const Value& status, Demand& demand) {
  std::map<std::string, Unplaced> held = HeldBackWork(status);
  std::vector<Unplaced> unplaced;
  int next_index = 0;
  for (Request& request : demand.requests) {
    next_index = std::max(next_index, request.index + 1);
    const auto work = held.find(request.shape.ToString());
    if (work == held.end() || work->second.count == 0) continue;
    Unplaced& entry = unplaced.emplace_back(work->second);
    entry.demand = {DemandKind::kRequest, request.index};
    entry.shape = request.shape;
    entry.count = std::min(entry.count, request.count);
    request.count -= entry.count;
    work->second.count -= entry.count;
  }
  std::erase_if(demand.requests, [](const Request& request) { return request.count == 0; });
  for (const Group& group : demand.groups) {
    if (!held.contains(group.id) || group.alternatives.empty()) continue;
    Unplaced& entry = unplaced.emplace_back(held.at(group.id));
    entry.demand = {DemandKind::kGroup, group.index};
    for (const Request& bundle : group.alternatives.front()) {
      for (const auto& [name, amount] : bundle.shape.resources) {
        entry.shape.resources.Set(name, entry.shape.resources.Get(name) + amount * bundle.count);
      }
    }
  }
  std::erase_if(demand.groups, [&](const Group& group) { return held.contains(group.id); });

  for (const Value& entry : status["demand"].AsList()) {
    if (entry["source"] != "preemption") continue;
    demand.requests.push_back(
        {{ResourcesIn(entry["resources"])}, entry["count"].AsInt(), next_index++});
  }
  return unplaced;
}

}  // namespace autoscaler::cli
