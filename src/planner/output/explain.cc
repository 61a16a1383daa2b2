#include "planner/output/explain.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/resource_kinds.h"
#include "planner/input/candidates.h"
#include "planner/input/unknowns.h"
#include "planner/output/obstacles.h"

namespace autoscaler::planner {
namespace {

// A reason names the obstacles of this many offerings, and sums up the rest in one phrase.
constexpr size_t kOfferingsNamed = 3;

Unplaced Because(UnplacedCause cause, const OfferingKey& offering, std::string reason) {
  return {.cause = cause,
          .node_type = offering.node_type,
          .reason = std::move(reason),
          .offering = offering.id};
}

class Explainer {
 public:
  Explainer(const ClusterState& cluster, const Workload& workload, LiveNodes& nodes)
      : cluster_(cluster), workload_(workload), nodes_(nodes) {}

  Unplaced Explain(const Item& item, const PendingCounts& tried,
                   const PendingCounts& planned) const {
    const std::vector<Candidate> candidates = CandidatesFor(cluster_, workload_, item);
    for (const Candidate& candidate : candidates) {
      if (!candidate.is_in_doubt || !candidate.may_launch || planned[candidate.offering] == 0)
        continue;
      return Unknown(item, candidate.offering, "until one has started");
    }
    std::optional<Unplaced> too_small = TooSmall(item);
    if (!candidates.empty()) {
      Unplaced blocked = Blocked(candidates, tried, planned);
      if (too_small) absl::StrAppend(&blocked.reason, "; ", too_small->reason);
      return blocked;
    }
    if (too_small) return *std::move(too_small);
    if (const RayNode* node = nodes_.FirstFor(item)) {
      return Because(UnplacedCause::kWaiting, {node->node_type},
                     absl::StrCat("no new node could hold it; it waits for room on ",
                                  node->instance_id.empty() ? node->ip : node->instance_id));
    }
    if (const std::optional<int> head = UnstartedHeadFor(item)) {
      return Unknown(item, *head, "until the head has started");
    }
    return Infeasible(item);
  }

 private:
  const std::string& NameOfOffering(int offering) const {
    return cluster_.offerings[offering].Name();
  }

  Unplaced Unknown(const Item& item, int offering, absl::string_view until) const {
    const std::string& name = NameOfOffering(offering);
    std::string what = absl::StrCat("the resources of ", name, " are unknown");
    if (!cluster_.offerings[offering].resources().empty()) {
      std::vector<std::string> unknown;
      for (const Need& need : item.needs) {
        if (workload_.templates[offering].is_unknown[need.dimension]) {
          unknown.push_back(NameOf(need).text());
        }
      }
      what = unknown.empty()
                 ? absl::StrCat("the labels that Ray gives ", name, " are unknown")
                 : absl::StrCat(name, " does not declare ", absl::StrJoin(unknown, " or "),
                                ", so what it has is unknown");
    }
    return Because(UnplacedCause::kUnknownResources, cluster_.offerings[offering].key(),
                   absl::StrCat(what, " ", until));
  }

  // The first candidate is the one that the user would want, and gives the cause.
  Unplaced Blocked(std::span<const Candidate> candidates, const PendingCounts& tried,
                   const PendingCounts& planned) const {
    const auto obstacles_to = [&](const Candidate& candidate) {
      return ObstaclesTo(cluster_, candidate.is_in_doubt ? planned : tried, candidate.offering);
    };
    const auto barred = std::ranges::find(candidates, false, &Candidate::may_launch);
    const auto allowed = static_cast<size_t>(barred - candidates.begin());
    Obstacles all = obstacles_to(candidates.front());
    for (size_t i = 1; i < std::min(allowed, kOfferingsNamed); ++i) {
      const std::string text = obstacles_to(candidates[i]).text;
      if (!absl::StrContains(all.text, text)) absl::StrAppend(&all.text, "; ", text);
    }
    if (allowed > kOfferingsNamed) {
      absl::StrAppend(&all.text, "; no other type that fits it can be launched either");
    }
    if (barred != candidates.end() && !barred->is_in_doubt &&
        Launchable(cluster_, tried, barred->offering) > 0) {
      absl::StrAppend(&all.text, "; ", NameOfOffering(barred->offering),
                      " has accelerators, and is not launched for work that asks for none "
                      "(launch_for_cpu_work)");
    }
    const OfferingInfo& wanted = cluster_.offerings[candidates.front().offering];
    Unplaced blocked = Because(all.cause, wanted.key(), std::move(all.text));
    blocked.lacks_price = all.cause == UnplacedCause::kBudget && wanted.lacks_price_for_budget;
    return blocked;
  }

  // Blames the first offering that would hold the item if its nodes had the declared resources.
  std::optional<Unplaced> TooSmall(const Item& item) const {
    for (int offering = 0; offering < std::ssize(cluster_.offerings); ++offering) {
      const OfferingInfo& info = cluster_.offerings[offering];
      if (!info.IsSeen() || info.limit == 0 || workload_.OfferingHolds(offering, item)) continue;
      const std::optional<ResourceName> lacking = LackingResource(item, offering);
      if (!lacking) continue;
      const std::string& name = lacking->text();
      return Because(
          UnplacedCause::kNodeTooSmall, info.key(),
          absl::StrCat(info.Name(), " declares ", name, " ",
                       FormatAmount(name, info.resources().Get(name).ToDouble()),
                       ", but its nodes have ",
                       FormatAmount(name, info.learned_resources().Get(name).ToDouble())));
    }
    return std::nullopt;
  }

  // A declared resource that the offering's nodes lack, if nothing else keeps the item off them.
  std::optional<ResourceName> LackingResource(const Item& item, int offering) const {
    const OfferingInfo& info = cluster_.offerings[offering];
    std::optional<ResourceName> lacking;
    for (const Need& need : item.needs) {
      if (Shortage(need, offering) == 0) continue;
      if (info.resources().Get(NameOf(need)).ticks() < need.ticks) return std::nullopt;
      if (!lacking) lacking = NameOf(need);
    }
    if (MatchRank(item, workload_.profiles[offering]) != kNoMatch) return lacking;
    // The selector may ask for the model of accelerator that the type declares.
    const Labels declared = ExpectedLabels(info, info.resources(), nullptr);
    const auto matches = [&](const LabelSelector& one) { return Matches(one, declared); };
    if (std::ranges::none_of(item.shape.selectors, matches)) return std::nullopt;
    for (const auto& [name, amount] : info.resources()) {
      if (IsAcceleratorModel(name.text()) && info.HostResources().Get(name) < amount) return name;
    }
    return std::nullopt;
  }

  // An offering of the head's type that might hold the item, if the head has not started yet.
  std::optional<int> UnstartedHeadFor(const Item& item) const {
    if (nodes_.HasHeadStarted()) return std::nullopt;
    for (int offering = 0; offering < std::ssize(cluster_.offerings); ++offering) {
      if (cluster_.offerings[offering].type().name == cluster_.policy.head_node_type &&
          !workload_.OfferingHolds(offering, item) &&
          workload_.RankAtBest(offering, item) != kNoMatch) {
        return offering;
      }
    }
    return std::nullopt;
  }

  const ResourceName& NameOf(const Need& need) const {
    return workload_.dimensions[need.dimension].name;
  }

  // Names the nearest offering: preferably one that meets the selector, then the least short.
  Unplaced Infeasible(const Item& item) const {
    std::optional<std::tuple<bool, bool, double, int>> nearest;
    for (int offering = 0; offering < std::ssize(cluster_.offerings); ++offering) {
      double shortage = 0;
      for (const Need& need : item.needs) shortage += Shortage(need, offering);
      const std::tuple candidate(cluster_.offerings[offering].limit == 0,
                                 MatchRank(item, workload_.templates[offering].at_best) == kNoMatch,
                                 shortage, offering);
      if (!nearest || candidate < *nearest) nearest = candidate;
    }
    std::string reason = "no node type could ever hold it";
    if (!nearest) return Because(UnplacedCause::kInfeasible, {}, reason);
    const auto [is_unused, is_mismatched, shortage, offering] = *nearest;
    const OfferingKey key = cluster_.offerings[offering].key();
    const std::string& name = key.Name();
    if (is_mismatched) absl::StrAppend(&reason, ": no worker type's labels match its selector");
    if (shortage == 0) {
      absl::StrAppend(&reason, "; the nearest is ", name);
      return Because(UnplacedCause::kInfeasible, key, reason);
    }
    const Need& worst = *std::ranges::max_element(
        item.needs, {}, [&, of = offering](const Need& need) { return Shortage(need, of); });
    const std::string& resource = NameOf(worst).text();
    const auto format = [&](int64_t ticks) {
      return FormatAmount(resource, Amount::FromTicks(ticks).ToDouble());
    };
    absl::StrAppend(&reason, is_mismatched ? "; " : ": ", "it needs ", format(worst.ticks), " ",
                    resource, ", and the nearest type, ", name, ", has ",
                    format(workload_.templates[offering].first_host.Left(worst.dimension)));
    return Because(UnplacedCause::kInfeasible, key, reason);
  }

  double Shortage(const Need& need, int offering) const {
    if (workload_.templates[offering].is_unknown[need.dimension]) return 0;
    const int64_t has = workload_.templates[offering].first_host.Left(need.dimension);
    return std::max(1 - static_cast<double>(has) / static_cast<double>(need.ticks), 0.0);
  }

  const ClusterState& cluster_;
  const Workload& workload_;
  LiveNodes& nodes_;
};

}  // namespace

Unplaced ExplainUnplaced(const ClusterState& cluster, const Workload& workload, LiveNodes& nodes,
                         const Item& item, const PendingCounts& tried,
                         const PendingCounts& planned) {
  return Explainer(cluster, workload, nodes).Explain(item, tried, planned);
}

}  // namespace autoscaler::planner
