#include "daemon/plan/plan_report.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "catalog/policy_in_force.h"
#include "model/causes.h"
#include "model/known_price.h"
#include "model/offering_ref.h"
#include "model/operator_request.h"
#include "status/status_json.h"
#include "support/json.h"
#include "support/millionths.h"
#include "support/terminal_text.h"

namespace autoscaler::daemon {
namespace {

Value HoldingValue(const Holding& holding) {
  const bool is_group = holding.demand.kind == DemandKind::kGroup;
  Value::Map value = {{is_group ? "group" : "request", holding.demand.index}};
  if (is_group) {
    value.emplace_back("alternative", holding.alternative);
    value.emplace_back("bundle", holding.bundle);
  }
  value.emplace_back("count", holding.count);
  return value;
}

Value PlacementValue(const Placement& placement) {
  Value::Map value = {{"node_type", placement.node_type}, {"new_nodes", placement.new_nodes}};
  if (!placement.offering.empty()) value.emplace_back("offering", placement.offering);
  if (placement.new_nodes == 0) {
    value.emplace_back("instance_ids",
                       Value::List(placement.instance_ids.begin(), placement.instance_ids.end()));
    value.emplace_back("booting", placement.booting);
  }
  Value::List holds;
  for (const Holding& holding : placement.holds) holds.push_back(HoldingValue(holding));
  value.emplace_back("holds", std::move(holds));
  return value;
}

// Bundles are named by their place in the group as Ray sent it, not by the entry that counts them.
void SetPlacements(const PlanReport& report, Value& value) {
  absl::flat_hash_map<int, const Group*> groups;
  for (const Group& group : report.snapshot.demand.groups) groups[group.index] = &group;
  std::map<OfferingKey, int64_t> empty_hosts;
  for (const auto& [type, target] : report.plan.launch) {
    for (const auto& [id, count] : target.offerings) {
      empty_hosts[{type, id}] = count * report.policy.FindType(type)->hosts_per_replica;
    }
  }
  Value::List pending;
  Value::List floor;
  for (Placement placement : report.plan.placements) {
    for (Holding& holding : placement.holds) {
      if (holding.demand.kind != DemandKind::kGroup) continue;
      const Group& group = *groups[holding.demand.index];
      holding.bundle = group.alternatives[holding.alternative][holding.bundle].index;
    }
    const bool is_constraint = placement.holds.front().demand.kind == DemandKind::kFloor;
    if (!is_constraint)
      empty_hosts[{placement.node_type, placement.offering}] -= placement.new_nodes;
    (is_constraint ? floor : pending).push_back(PlacementValue(placement));
  }
  for (const auto& [key, hosts] : empty_hosts) {
    if (hosts <= 0) continue;
    pending.push_back(
        PlacementValue({.node_type = key.node_type, .new_nodes = hosts, .offering = key.id}));
  }
  value.Set("placements", std::move(pending));
  value.Set("request_resources_placements", std::move(floor));
}

// One entry for each instance: the hosts of a slice may have ids of their own.
std::vector<Removal> RemovalsByInstance(const PlanReport& report) {
  if (report.plan.terminate.empty()) return {};
  absl::flat_hash_map<absl::string_view, const Replica*> replicas;
  for (const Replica& replica : report.fleet.replicas) replicas[replica.instance_id] = &replica;
  std::vector<Removal> removals;
  for (const Removal& removal : report.plan.terminate) {
    std::set<std::string> ids = {removal.instance_id};
    for (const size_t node : replicas[removal.instance_id]->nodes) {
      ids.insert(report.snapshot.nodes[node].instance_id);
    }
    for (const std::string& id : ids) removals.push_back({id, removal.cause, removal.reason});
  }
  std::ranges::sort(removals, {}, &Removal::instance_id);
  return removals;
}

std::map<KeepCause, int64_t> KeptCounts(const Plan& plan) {
  std::map<KeepCause, int64_t> counts;
  for (const Kept& kept : plan.kept) ++counts[kept.cause];
  return counts;
}

std::string UnplacedLabel(const Unplaced& entry) {
  const std::string shape = entry.shape.ToString();
  if (entry.demand.kind == DemandKind::kGroup) return "group of " + shape;
  if (entry.demand.kind != DemandKind::kFloor) return shape;
  return (entry.demand.index < kFirstOperatorIndex ? "request_resources " : "autoscaler request ") +
         shape;
}

// The types whose launches are only a guess, since nothing has said what their machines are.
std::vector<std::string> TypesOfUnknownSize(const Policy& policy) {
  std::vector<std::string> names;
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers > 0 && catalog::AwaitsSize(type)) names.push_back(type.name);
  }
  return names;
}

std::string UndescribedNote(const Policy& policy, const Plan& plan) {
  if (const std::vector<std::string> names = TypesOfUnknownSize(policy); !names.empty()) {
    return Paragraph("", absl::StrCat("The provider has not described ", absl::StrJoin(names, ", "),
                                      ". Without their sizes and prices, this plan cannot say how "
                                      "many of them the work needs, or what they cost.")) +
           "\n";
  }
  if (plan.unplaced.empty() || std::ranges::none_of(policy.node_types, &NodeType::undescribed)) {
    return "";
  }
  return "The provider has not described the node types, so any resources and prices that it\n"
         "would fill in are unknown here.\n\n";
}

std::string PriceSentence(const Policy& policy, const Plan& plan) {
  if (plan.cluster_price_per_hour == 0) return "";
  std::string text = absl::StrCat(
      "The launches cost ", DollarsOrMore(plan.launch_price_per_hour, plan.unpriced_launches == 0),
      " an hour, and the cluster then ",
      DollarsOrMore(plan.cluster_price_per_hour, plan.unpriced_replicas == 0));
  if (plan.unpriced_replicas > 0) {
    absl::StrAppend(&text, " (", plan.unpriced_replicas, " unpriced)");
  }
  if (policy.max_price_per_hour &&
      ToMillionths(plan.cluster_price_per_hour) > *policy.max_price_per_hour) {
    absl::StrAppend(&text, ", above its max_price_per_hour of ", *policy.max_price_per_hour);
  }
  return text + ". ";
}

}  // namespace

Value PlanReport::ToValue() const {
  Value::Map launch;
  Value::Map launch_reasons;
  Value::Map launch_offerings;
  for (const auto& [type, target] : plan.launch) {
    launch.emplace_back(type, target.count);
    launch_reasons.emplace_back(type, target.reason);
    if (target.offerings.contains("")) continue;
    launch_offerings.emplace_back(type,
                                  Value::Map(target.offerings.begin(), target.offerings.end()));
  }
  Value::List terminate;
  for (const Removal& removal : RemovalsByInstance(*this)) {
    terminate.emplace_back(Value::Map{{"instance_id", removal.instance_id},
                                      {"cause", Name(removal.cause)},
                                      {"reason", removal.reason}});
  }
  Value::Map kept;
  for (const auto& [cause, count] : KeptCounts(plan)) kept.emplace_back(Name(cause), count);
  Value::List unplaced;
  for (const Unplaced& entry : plan.unplaced) {
    unplaced.emplace_back(Value::Map{{std::string(Name(entry.demand.kind)), entry.demand.index},
                                     {"resources", autoscaler::ToValue(entry.shape.resources)},
                                     {"count", entry.count},
                                     {"cause", Name(entry.cause)},
                                     {"reason", entry.reason}});
  }
  Value value;
  value.Set("launch", std::move(launch));
  value.Set("launch_offerings", std::move(launch_offerings));
  value.Set("launch_reasons", std::move(launch_reasons));
  value.Set("terminate", std::move(terminate));
  Value::List replace;
  for (const status::ReplacementStatus& one : replacements) replace.push_back(status::ToValue(one));
  value.Set("replace", std::move(replace));
  value.Set("cordon", Value::List(cordoned.begin(), cordoned.end()));
  value.Set("kept", std::move(kept));
  value.Set("unplaced", std::move(unplaced));
  SetPlacements(*this, value);
  value.Set("price_per_hour",
            KnownPrice(ToMillionths(plan.launch_price_per_hour), plan.unpriced_launches));
  value.Set("cluster_price_per_hour",
            KnownPrice(ToMillionths(plan.cluster_price_per_hour), plan.unpriced_replicas));
  value.Set("unpriced_launches", plan.unpriced_launches);
  value.Set("unpriced_nodes", plan.unpriced_replicas);
  const std::vector<std::string> undescribed = TypesOfUnknownSize(policy);
  value.Set("undescribed_types", Value::List(undescribed.begin(), undescribed.end()));
  value.Set("limit_may_bind", plan.limit_may_bind);
  value.Set("plan_ms", ToMillionths(absl::ToDoubleMilliseconds(planning_time)));
  return value;
}

std::string PlanReport::ToText() const {
  std::string text = plan.launch.empty() && plan.terminate.empty() && replacements.empty() &&
                             TypesOfUnknownSize(policy).empty()
                         ? "Nothing to launch or remove.\n\n"
                         : "";
  TableRows rows = {{"LAUNCH", "COUNT", "PER HOUR", "REASON"}};
  for (const auto& [type, target] : plan.launch) {
    std::string reason = target.reason;
    for (const auto& [id, count] : target.offerings) {
      const OfferingRef offering = *FindOffering(policy, {type, id});
      const std::optional<double> price = offering.price_per_hour();
      rows.push_back({offering.family_offering() ? absl::StrCat(type, ": ", id) : offering.Name(),
                      catalog::AwaitsSize(offering.type()) ? "?" : absl::StrCat(count),
                      price ? Dollars(*price * static_cast<double>(count)) : "?",
                      std::exchange(reason, "")});
    }
  }
  text += ListTable(rows);

  rows = {{"REMOVE", "REASON"}};
  for (const Removal& removal : RemovalsByInstance(*this)) {
    rows.push_back({removal.instance_id, removal.reason});
  }
  text += ListTable(rows);

  rows = {{"REPLACE", "SAVES AN HOUR", "REASON"}};
  for (const status::ReplacementStatus& one : replacements) {
    rows.push_back(
        {one.description, one.saving_per_hour ? Dollars(*one.saving_per_hour) : "?",
         one.obstacle.empty() ? one.reason : absl::StrCat(one.reason, "; ", one.obstacle)});
  }
  text += ListTable(rows);
  if (!cordoned.empty()) {
    absl::StrAppend(
        &text, Paragraph("", "New work is kept off " + absl::StrJoin(cordoned, ", ") + "."), "\n");
  }

  rows = {{"KEEP", "COUNT"}};
  for (const auto& [cause, count] : KeptCounts(plan)) {
    if (cause != KeepCause::kHead) rows.push_back({std::string(Name(cause)), absl::StrCat(count)});
  }
  text += ListTable(rows);

  std::map<std::pair<std::string, std::string>, int64_t> unplaced;
  for (const Unplaced& entry : plan.unplaced) {
    unplaced[{UnplacedLabel(entry), entry.reason}] += entry.count;
  }
  rows = {{"UNPLACED", "COUNT", "REASON"}};
  for (const auto& [key, count] : unplaced) {
    rows.push_back({key.first, absl::StrCat(count), key.second});
  }
  text += ListTable(rows);

  if (!replacements.empty()) text += "The price below is that before the replacements.\n";
  text += UndescribedNote(policy, plan);
  if (plan.limit_may_bind && !plan.launch.empty()) {
    text += "A limit may bind, so room for Ray to place the work counts before price.\n";
  }
  text += PriceSentence(policy, plan);
  absl::StrAppendFormat(&text, "Planned in %.1f ms.\n", absl::ToDoubleMilliseconds(planning_time));
  return Printable(text);
}

}  // namespace autoscaler::daemon
