#include "simulator/world/work.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "model/labels.h"
#include "model/status_macros.h"

namespace autoscaler::world {
namespace {

constexpr int64_t kMostTasks = 100'000'000;
// Lower than kMostTasks, because placement groups and restartable actors are kept one by one.
constexpr int64_t kMostBundles = 100'000;

absl::StatusOr<LabelSelector> ReadSelector(const Value& map) {
  const auto is_text = [](const auto& entry) { return entry.second.IsString(); };
  if (!map.IsNull() && !(map.IsMap() && std::ranges::all_of(map.AsMap(), is_text))) {
    return absl::InvalidArgumentError(
        R"-(label_selector must map labels to quoted text, such as {"zone": "in(a,b)"})-");
  }
  LabelSelector selector;
  for (const auto& [key, text] : map.AsMap()) {
    selector.push_back(ParseConstraint(key, text.AsString()));
  }
  std::ranges::sort(selector);
  return selector;
}

absl::StatusOr<Shape> ReadShape(const Value& amounts, const LabelSelector& selector) {
  ASSIGN_OR_RETURN(const Resources resources, ReadResources(amounts));
  if (const Amount gpus = resources.Get("GPU"); gpus > Amount::Units(1) && !gpus.IsWhole()) {
    return absl::InvalidArgumentError("an amount of GPU above 1 must be whole, as in Ray");
  }
  Shape shape;
  if (!selector.empty()) shape.selectors = {selector};
  for (const auto& [name, amount] : resources) {
    if (!amount.IsZero()) shape.resources.Set(name, amount);
  }
  return shape;
}

absl::StatusOr<Work> ReadGroups(const Value& entry, const LabelSelector& selector) {
  const std::map<std::string, Strategy> strategies = {{"PACK", Strategy::kPack},
                                                      {"SPREAD", Strategy::kSpread},
                                                      {"STRICT_PACK", Strategy::kStrictPack},
                                                      {"STRICT_SPREAD", Strategy::kStrictSpread}};
  const auto strategy = strategies.find(
      entry.Has("strategy") ? absl::AsciiStrToUpper(entry["strategy"].AsString()) : "PACK");
  if (strategy == strategies.end()) {
    return absl::InvalidArgumentError(
        "strategy must be PACK, SPREAD, STRICT_PACK or STRICT_SPREAD");
  }
  Work work{.strategy = strategy->second};
  for (const Value& bundle : entry["bundles"].AsList()) {
    ASSIGN_OR_RETURN(work.bundles.emplace_back(), ReadShape(bundle, selector));
    if (work.bundles.back().resources.empty()) {
      return absl::InvalidArgumentError("every bundle must ask for some resource");
    }
  }
  if (work.bundles.empty()) {
    return absl::InvalidArgumentError(R"(groups need bundles, such as [{"CPU": 1}, {"GPU": 1}])");
  }
  ASSIGN_OR_RETURN(const auto count,
                   ReadCount(entry, "groups", kMostBundles / std::ssize(work.bundles)));
  work.count = *count;
  return work;
}

absl::StatusOr<Work> ReadTasks(const Value& entry, absl::string_view kind,
                               const LabelSelector& selector) {
  const Value& restartable = entry["restartable"];
  if (entry.Has("restartable") && !restartable.IsBool()) {
    return absl::InvalidArgumentError("restartable must be true or false, without quotes");
  }
  const std::string strategy = absl::AsciiStrToUpper(entry["strategy"].AsString());
  if (entry.Has("strategy") && strategy != "DEFAULT" && strategy != "SPREAD") {
    return absl::InvalidArgumentError("the strategy of tasks and actors must be DEFAULT or SPREAD");
  }
  ASSIGN_OR_RETURN(const auto count,
                   ReadCount(entry, kind, restartable.AsBool() ? kMostBundles : kMostTasks));
  const Value one_cpu = Value::Map{{"CPU", 1}};
  ASSIGN_OR_RETURN(Shape shape,
                   ReadShape(entry.Has("resources") ? entry["resources"] : one_cpu, selector));
  return Work{.count = *count,
              .shape = std::move(shape),
              .strategy = strategy == "SPREAD" ? Strategy::kSpread : Strategy::kPack,
              .is_actor = kind == "actors",
              .is_restartable = restartable.AsBool()};
}

}  // namespace

absl::StatusOr<Work> ReadWork(const Value& entry, const Keys& other_keys) {
  const Keys kinds = {"tasks", "actors", "groups"};
  const auto given = [&](absl::string_view kind) { return entry.Has(kind); };
  if (std::ranges::count_if(kinds, given) != 1) {
    return absl::InvalidArgumentError("give exactly one of tasks, actors and groups, with a count");
  }
  const absl::string_view kind = *std::ranges::find_if(kinds, given);
  Keys keys = kind == "groups" ? Keys{kind, "bundles", "strategy", "label_selector", "seconds"}
                               : Keys{kind, "resources", "strategy", "label_selector", "seconds"};
  if (kind == "actors") keys.emplace_back("restartable");
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  RETURN_IF_ERROR(CheckKeys(entry, keys));
  ASSIGN_OR_RETURN(const LabelSelector selector, ReadSelector(entry["label_selector"]));
  ASSIGN_OR_RETURN(
      Work work, kind == "groups" ? ReadGroups(entry, selector) : ReadTasks(entry, kind, selector));
  ASSIGN_OR_RETURN(const auto duration, ReadSeconds(entry, "seconds"));
  if (kind == "tasks" && !duration) {
    return absl::InvalidArgumentError("tasks need seconds: how long each of them runs");
  }
  work.duration = duration.value_or(absl::InfiniteDuration());
  return work;
}

}  // namespace autoscaler::world
