#include "history/work_kind.h"

#include <algorithm>
#include <array>

#include "model/resource_kinds.h"
#include "support/json.h"

namespace autoscaler::history {
namespace {

// In the order of their enums.
constexpr auto kTypeNames =
    std::to_array<absl::string_view>({"task", "actor", "restartable_actor", "group"});
constexpr auto kStrategyNames =
    std::to_array<absl::string_view>({"PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"});

bool NamesOneNode(const LabelConstraint& constraint) {
  return constraint.key == "ray.io/node-id" || constraint.key == "ray.io/node_id";
}

}  // namespace

Shape ReplayableShape(const Shape& shape) {
  Shape replayable{.selectors = shape.selectors};
  for (const auto& [name, amount] : shape.resources) {
    if (!amount.IsZero() && IsTypeResource(name.text()) && name.text() != "object_store_memory") {
      replayable.resources.Set(name, amount);
    }
  }
  for (LabelSelector& selector : replayable.selectors) std::erase_if(selector, NamesOneNode);
  if (!replayable.selectors.empty() && replayable.selectors.front().empty()) {
    replayable.selectors.clear();
  }
  return replayable;
}

Value ShapeToValue(const Shape& shape) {
  Value value = Value::Map{{"resources", ToValue(shape.resources)}};
  for (const LabelSelector& selector : shape.selectors) {
    Value::List constraints;
    for (const auto& [key, negated, values] : selector) {
      constraints.emplace_back(Value::Map{
          {"key", key}, {negated ? "not_in" : "in", Value::List(values.begin(), values.end())}});
    }
    value.Edit("selectors").Append(std::move(constraints));
  }
  return value;
}

Shape ShapeFromValue(const Value& value) {
  Shape shape{.resources = ResourcesFromValue(value["resources"])};
  for (const Value& constraints : value["selectors"].AsList()) {
    LabelSelector& selector = shape.selectors.emplace_back();
    for (const Value& one : constraints.AsList()) {
      const bool negated = one.Has("not_in");
      selector.push_back(
          {one["key"].AsString(), negated, one[negated ? "not_in" : "in"].AsStrings()});
    }
  }
  return ReplayableShape(shape);
}

Value KindToValue(const WorkKind& kind) {
  Value value = Value::Map{{"type", kTypeNames[static_cast<size_t>(kind.type)]}};
  for (const Shape& shape : kind.shapes) value.Edit("shapes").Append(ShapeToValue(shape));
  if (kind.type == WorkKind::Type::kGroup) {
    value.Set("strategy", kStrategyNames[static_cast<size_t>(kind.strategy)]);
  }
  return value;
}

std::optional<WorkKind> KindFromValue(const Value& value) {
  const auto* type = std::ranges::find(kTypeNames, value["type"].AsString());
  const auto* strategy = std::ranges::find(kStrategyNames, value["strategy"].AsString("PACK"));
  if (type == kTypeNames.end() || strategy == kStrategyNames.end()) return std::nullopt;
  WorkKind kind{.type = static_cast<WorkKind::Type>(type - kTypeNames.begin()),
                .strategy = static_cast<Strategy>(strategy - kStrategyNames.begin())};
  for (const Value& shape : value["shapes"].AsList()) kind.shapes.push_back(ShapeFromValue(shape));
  const bool is_group = kind.type == WorkKind::Type::kGroup;
  if (is_group ? kind.shapes.empty() : kind.shapes.size() != 1) return std::nullopt;
  return kind;
}

}  // namespace autoscaler::history
