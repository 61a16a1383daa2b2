#include "planner/output/explain.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/resource_kinds.h"
#include "planner/input/candidates.h"
#include "planner/input/unknowns.h"
#include "planner/output/obstacles.h"

namespace autoscaler::planner {
namespace {

// A reason names what is in the way of this many types, and counts the rest.
constexpr size_t kTypesNamed = 3;

Unplaced Because(UnplacedCause cause, std::string node_type, std::string reason) {
  return {.cause = cause, .node_type = std::move(node_type), .reason = std::move(reason)};
}

class Explainer {
 public:
  Explainer(const Census& census, const Workload& workload)
      : census_(census), workload_(workload) {}

  Unplaced Explain(const Item& item, const Pool& tried, const Pool& planned) const {
    const std::vector<Candidate> candidates = CandidatesFor(census_, workload_, item);
    for (const Candidate& candidate : candidates) {
      if (!candidate.is_in_doubt || !candidate.may_launch || planned[candidate.type] == 0) continue;
      return Unknown(item, candidate.type, "until one has started");
    }
    std::optional<Unplaced> too_small = TooSmall(item);
    if (!candidates.empty()) {
      Unplaced blocked = Blocked(candidates, tried, planned);
      if (too_small) absl::StrAppend(&blocked.reason, "; ", too_small->reason);
      return blocked;
    }
    if (too_small) return *std::move(too_small);
    if (const RayNode* node = LiveNodeFor(item)) {
      return Because(UnplacedCause::kWaiting, node->node_type,
                     absl::StrCat("no new node could hold it; it waits for room on ",
                                  node->instance_id.empty() ? node->ip : node->instance_id));
    }
    if (const std::optional<int> head = UnstartedHeadFor(item)) {
      return Unknown(item, *head, "until the head has started");
    }
    return Infeasible(item);
  }

 private:
  const std::string& NameOfType(int type) const { return census_.catalog[type].config->name; }

  Unplaced Unknown(const Item& item, int type, absl::string_view until) const {
    const std::string& name = NameOfType(type);
    std::string what = absl::StrCat("the resources of ", name, " are unknown");
    if (!census_.catalog[type].config->resources.empty()) {
      std::vector<std::string> unknown;
      for (const Need& need : item.needs) {
        if (workload_.blanks[type].is_unknown[need.dimension]) {
          unknown.push_back(NameOf(need).text());
        }
      }
      what = unknown.empty()
                 ? absl::StrCat("the labels that Ray gives ", name, " are unknown")
                 : absl::StrCat(name, " does not declare ", absl::StrJoin(unknown, " or "),
                                ", so what it has is unknown");
    }
    return Because(UnplacedCause::kUnknownResources, name, absl::StrCat(what, " ", until));
  }

  // The first candidate is the one that the user would want, and gives the cause.
  Unplaced Blocked(std::span<const Candidate> candidates, const Pool& tried,
                   const Pool& planned) const {
    const auto obstacles_to = [&](const Candidate& candidate) {
      return ObstaclesTo(census_, candidate.is_in_doubt ? planned : tried, candidate.type);
    };
    const auto barred = std::ranges::find(candidates, false, &Candidate::may_launch);
    const auto allowed = static_cast<size_t>(barred - candidates.begin());
    Obstacles all = obstacles_to(candidates.front());
    for (size_t i = 1; i < std::min(allowed, kTypesNamed); ++i) {
      absl::StrAppend(&all.text, "; ", obstacles_to(candidates[i]).text);
    }
    if (allowed > kTypesNamed) {
      absl::StrAppend(&all.text, "; no other type that fits it can be launched either");
    }
    if (barred != candidates.end() && !barred->is_in_doubt &&
        Launchable(census_, tried, barred->type) > 0) {
      absl::StrAppend(&all.text, "; ", NameOfType(barred->type),
                      " has accelerators, and is not launched for work that asks for none "
                      "(launch_for_cpu_work)");
    }
    return Because(all.cause, NameOfType(candidates.front().type), std::move(all.text));
  }

  // The first type that would hold the item if its nodes had what it declares.
  std::optional<Unplaced> TooSmall(const Item& item) const {
    for (int type = 0; type < std::ssize(census_.catalog); ++type) {
      const NodeType& config = *census_.catalog[type].config;
      if (IsUnseen(config) || config.max_workers == 0 || workload_.TypeHolds(type, item)) continue;
      const std::optional<ResourceName> lacking = LackingResource(item, type);
      if (!lacking) continue;
      const std::string& name = lacking->text();
      return Because(
          UnplacedCause::kNodeTooSmall, config.name,
          absl::StrCat(config.name, " declares ", name, " ",
                       FormatAmount(name, config.resources.Get(name).ToDouble()),
                       ", but its nodes have ",
                       FormatAmount(name, config.learned_resources.Get(name).ToDouble())));
    }
    return std::nullopt;
  }

  // What the type declares and its nodes lack, if nothing else keeps the item off them.
  std::optional<ResourceName> LackingResource(const Item& item, int type) const {
    const NodeType& config = *census_.catalog[type].config;
    std::optional<ResourceName> lacking;
    for (const Need& need : item.needs) {
      if (Shortage(need, type) == 0) continue;
      if (config.resources.Get(NameOf(need)).ticks() < need.ticks) return std::nullopt;
      if (!lacking) lacking = NameOf(need);
    }
    if (MatchRank(item, workload_.profiles[type]) != kNoMatch) return lacking;
    // The selector may ask for the model of accelerator that the type declares.
    const Labels declared = ExpectedLabels(
        {.name = config.name, .resources = config.resources, .labels = config.labels}, nullptr);
    const auto matches = [&](const LabelSelector& one) { return Matches(one, declared); };
    if (std::ranges::none_of(item.shape.selectors, matches)) return std::nullopt;
    for (const auto& [name, amount] : config.resources) {
      if (IsAcceleratorModel(name.text()) && config.HostResources().Get(name) < amount) return name;
    }
    return std::nullopt;
  }

  // The head's type, if it might hold the item and the plan is for a cluster that is not up yet.
  std::optional<int> UnstartedHeadFor(const Item& item) const {
    const bool has_started = std::ranges::any_of(census_.snapshot.nodes, [](const RayNode& node) {
      return node.IsHead() && !node.node_id.empty();
    });
    for (int type = 0; type < std::ssize(census_.catalog) && !has_started; ++type) {
      if (NameOfType(type) == census_.policy.head_node_type && !workload_.TypeHolds(type, item) &&
          workload_.RankAtBest(type, item) != kNoMatch) {
        return type;
      }
    }
    return std::nullopt;
  }

  // A node that could hold the item once it is empty: the head, or one that the item names.
  const RayNode* LiveNodeFor(const Item& item) const {
    for (const RayNode& node : census_.snapshot.nodes) {
      const bool is_large_enough = std::ranges::all_of(item.needs, [&](const Need& need) {
        if (!need.is_quota) return node.total.Get(NameOf(need)).ticks() >= need.ticks;
        return need.ticks <= Amount::kTicksPerUnit || need.ticks == kSpreadTicks;
      });
      if (!is_large_enough || !node.IsAlive()) continue;
      const auto matches = [&](const LabelSelector& one) { return Matches(one, node.labels); };
      if (item.selectors.empty() || std::ranges::any_of(item.shape.selectors, matches)) {
        return &node;
      }
    }
    return nullptr;
  }

  const ResourceName& NameOf(const Need& need) const {
    return workload_.dimensions[need.dimension].name;
  }

  // The nearest type meets the selector, and falls short by the smallest share.
  Unplaced Infeasible(const Item& item) const {
    std::optional<std::tuple<bool, bool, double, int>> nearest;
    for (int type = 0; type < std::ssize(census_.catalog); ++type) {
      double shortage = 0;
      for (const Need& need : item.needs) shortage += Shortage(need, type);
      const std::tuple candidate(census_.catalog[type].config->max_workers == 0,
                                 MatchRank(item, workload_.blanks[type].at_best) == kNoMatch,
                                 shortage, type);
      if (!nearest || candidate < *nearest) nearest = candidate;
    }
    std::string reason = "no node type could ever hold it";
    if (!nearest) return Because(UnplacedCause::kInfeasible, "", reason);
    const auto [is_unused, is_mismatched, shortage, type] = *nearest;
    const std::string& name = census_.catalog[type].config->name;
    if (is_mismatched) absl::StrAppend(&reason, ": no worker type's labels match its selector");
    if (shortage == 0) {
      absl::StrAppend(&reason, "; the nearest is ", name);
      return Because(UnplacedCause::kInfeasible, name, reason);
    }
    const Need& worst = *std::ranges::max_element(
        item.needs, {}, [&, of = type](const Need& need) { return Shortage(need, of); });
    const std::string& resource = NameOf(worst).text();
    const auto format = [&](int64_t ticks) {
      return FormatAmount(resource, Amount::FromTicks(ticks).ToDouble());
    };
    absl::StrAppend(&reason, is_mismatched ? "; " : ": ", "it needs ", format(worst.ticks), " ",
                    resource, ", and the nearest type, ", name, ", has ",
                    format(workload_.blanks[type].first_host.Left(worst.dimension)));
    return Because(UnplacedCause::kInfeasible, name, reason);
  }

  double Shortage(const Need& need, int type) const {
    if (workload_.blanks[type].is_unknown[need.dimension]) return 0;
    const int64_t has = workload_.blanks[type].first_host.Left(need.dimension);
    return std::max(1 - static_cast<double>(has) / static_cast<double>(need.ticks), 0.0);
  }

  const Census& census_;
  const Workload& workload_;
};

}  // namespace

Unplaced ExplainUnplaced(const Census& census, const Workload& workload, const Item& item,
                         const Pool& tried, const Pool& planned) {
  return Explainer(census, workload).Explain(item, tried, planned);
}

}  // namespace autoscaler::planner
