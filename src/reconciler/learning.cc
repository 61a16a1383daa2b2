#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

// The resources that every host of the node has, and that the offering's next node will have too.
Resources LastingResources(const State& state, const Node& node) {
  Resources lasting;
  for (const auto& [name, first] : state.snapshot.nodes[node.live.front()].total) {
    if (!IsTypeResource(name.text())) continue;
    Amount least = first;
    for (const size_t raylet : node.live) {
      least = std::min(least, state.snapshot.nodes[raylet].total.Get(name));
    }
    if (!least.IsZero()) lasting.Set(name, least);
  }
  return lasting;
}

// The resources expected of the offering before any node fell short: declared, else the most seen.
Resources FullSize(const OfferingRef& offering, const LearnedResources& learned) {
  return learned.most.OverriddenBy(offering.resources());
}

// Ray works out memory at start, so it never quite matches.
bool IsClearlyLess(const ResourceName& name, Amount actual, Amount expected) {
  return absl::EndsWith(name.text(), "memory") ? actual.ToDouble() < 0.9 * expected.ToDouble()
                                               : actual < expected;
}

bool IsClearlyShort(const Resources& actual, const Resources& expected) {
  return std::ranges::any_of(expected, [&](const Resources::Entry& entry) {
    return IsClearlyLess(entry.first, actual.Get(entry.first), entry.second);
  });
}

// "memory 7.5 GiB instead of 8 GiB", for each resource that differs enough to matter.
std::string DescribeMismatch(const Resources& actual, const Resources& expected) {
  std::vector<std::string> phrases;
  for (const auto& [name, amount] : expected) {
    const Amount has = actual.Get(name);
    const bool is_memory = absl::EndsWith(name.text(), "memory");
    if (is_memory ? !IsClearlyLess(name, has, amount) : has == amount) continue;
    phrases.push_back(absl::StrCat(name.text(), " ", FormatAmount(name.text(), has.ToDouble()),
                                   " instead of ", FormatAmount(name.text(), amount.ToDouble())));
  }
  return absl::StrJoin(phrases, ", ");
}

// A node that was already there may be from an earlier config, so it only fills gaps.
void LearnFromOldNode(Round& round, const Node& node, const OfferingRef& offering,
                      const Resources& live, ConfigState& config) {
  if (offering.IsSeen()) return;
  const Resources size = live.OverriddenBy(offering.resources());
  config.learned[offering.key()] = {offering.type().spec_hash, size, size};
  if (const std::string mismatch = DescribeMismatch(live, offering.resources());
      !mismatch.empty()) {
    round.Emit(
        EventKind::kWarning, node, "Node",
        absl::StrCat("it has ", mismatch, "; if new nodes do too, correct the type's resources"));
  }
}

// A single node that is clearly short may be faulty, and must not shrink the whole offering, so
// `live` is raised to the expected size. The second short node in a row is believed.
void ExcuseOneFaultyNode(Round& round, const Node& node, const Resources& full_size,
                         const Resources& expected, Resources& live, ConfigState& config) {
  auto& short_joins = config.short_joins;
  if (!IsClearlyShort(live, full_size)) {
    short_joins.erase(node.record.Key());
    return;
  }
  int& in_a_row = short_joins[node.record.Key()];
  in_a_row = IsClearlyShort(live, expected) ? in_a_row + 1 : 2;
  if (in_a_row > 1) return;
  round.Emit(EventKind::kWarning, node, "Node",
             absl::StrCat("it has ", DescribeMismatch(live, expected),
                          "; if the next one does too, plans will count on that"));
  for (const auto& [name, amount] : expected) {
    if (IsClearlyLess(name, live.Get(name), amount)) live.Set(name, amount);
  }
}

void LearnFromNewNode(Round& round, const Node& node, const OfferingRef& offering, Resources live,
                      ConfigState& config) {
  constexpr absl::Duration kFirstTrust = absl::Minutes(10);
  constexpr int kMaxDoublings = 6;
  LearnedResources& learned = config.learned[offering.key()];
  const Resources expected = offering.IsSeen() ? offering.HostResources() : offering.resources();
  RaiseTo(learned.most, live);
  for (const auto& [name, amount] : FullSize(offering, learned)) live.Set(name, live.Get(name));
  ExcuseOneFaultyNode(round, node, FullSize(offering, learned), expected, live, config);
  if (round.now < learned.trusted_until) {
    // Small differences come and go from node to node, so the least is what can be counted on.
    for (const auto& [name, amount] : Resources(live)) {
      const Amount before = learned.resources.Get(name);
      if (!IsClearlyLess(name, before, amount)) live.Set(name, std::min(amount, before));
    }
  } else {
    if (round.now > learned.trusted_until + absl::Hours(1)) learned.retries = 0;
    learned.trusted_until =
        round.now + kFirstTrust * (1 << std::min(learned.retries, kMaxDoublings));
  }
  learned.spec_hash = offering.type().spec_hash;
  learned.resources = std::move(live);
  if (const std::string mismatch = DescribeMismatch(learned.resources, expected);
      !mismatch.empty()) {
    round.Emit(EventKind::kWarning, node, "Node",
               absl::StrCat("it has ", mismatch, ", and plans now count on that"));
  }
}

// Keeps the labels that Ray detected, so that work can select the offering when it has no nodes.
// The accelerator type is skipped: it follows the learned resources, which can change.
void LearnLabels(const RayNode& raylet, const OfferingRef& offering, LearnedResources& learned) {
  for (const absl::string_view key : kDetectedTypeLabels) {
    const auto label = raylet.labels.find(key);
    if (label == raylet.labels.end() || key == kAcceleratorLabel) continue;
    if (!offering.labels().contains(key)) learned.labels.insert(*label);
  }
}

bool HasShortNode(const State& state, const OfferingKey& offering, const Resources& full_size) {
  return std::ranges::any_of(state.nodes, [&](const auto& entry) {
    const Node& node = entry.second;
    return node.record.Key() == offering && !node.is_head && !node.live.empty() &&
           IsClearlyShort(LastingResources(state, node), full_size);
  });
}

void UpdatePolicy(Round& round, ConfigState& config) {
  config.policy = catalog::PolicyInForce(config.declared, config.facts, config.learned);
  FollowSchedules(round, config);
  round.needs_save = true;
}

}  // namespace

void LearnResources(Round& round, Inventory& inventory, ConfigState& config) {
  const State& state = round.state;
  for (auto& [id, node] : inventory.nodes) {
    const InstanceRecord& record = node.record;
    if (node.measured || record.phase != Phase::kRunning || node.live.empty() || node.IsLeaving() ||
        !IsCurrent(state, record.node_type, record.launched_as)) {
      continue;
    }
    node.measured = true;
    const OfferingRef offering = *FindOffering(state.policy, record.Key());
    // A head is often started with fewer resources than a worker of its type.
    if (node.is_head && (offering.type().max_workers > 0 || offering.type().lowered_limit))
      continue;

    Resources live = LastingResources(state, node);
    // A node with nothing at all is still a known node.
    if (live.empty()) live.Set("CPU", Amount());
    if (offering.resources().empty() && !offering.IsSeen()) {
      round.Emit(EventKind::kLearned, node, "Learned from", live.ToString());
    }
    const LearnedResources before = config.learned[record.Key()];
    if (node.launched && node.joined_at == round.now) {
      LearnFromNewNode(round, node, offering, std::move(live), config);
    } else {
      LearnFromOldNode(round, node, offering, live, config);
    }
    LearnLabels(state.snapshot.nodes[node.live.front()], offering, config.learned[record.Key()]);
    if (config.learned[record.Key()] != before) UpdatePolicy(round, config);
  }
}

void ExplainShrunkenOfferings(const State& state, Plan& plan) {
  const auto is_infeasible = [](const Unplaced& unplaced) {
    return unplaced.cause == UnplacedCause::kInfeasible;
  };
  if (std::ranges::none_of(plan.unplaced, is_infeasible)) return;
  for (const auto& [key, learned] : state.learned) {
    const std::optional<OfferingRef> offering = FindOffering(state.policy, key);
    if (!offering || offering->type().max_workers == 0) continue;
    const Resources& usual = learned.resources;
    const Resources most = FullSize(*offering, learned);
    for (Unplaced& unplaced : plan.unplaced) {
      if (!is_infeasible(unplaced)) continue;
      for (const Shape* shape : ShapesOf(state.snapshot.demand, unplaced.demand)) {
        const auto lacking = std::ranges::find_if(shape->resources, [&](const auto& entry) {
          return IsTypeResource(entry.first.text()) && entry.second > usual.Get(entry.first);
        });
        if (lacking == shape->resources.end() || !Covers(most, shape->resources)) continue;
        const std::string& name = lacking->first.text();
        unplaced.cause = UnplacedCause::kNodeTooSmall;
        unplaced.node_type = key.node_type;
        unplaced.offering = key.id;
        unplaced.reason =
            absl::StrCat("an earlier node of ", key.Name(), " had ", name, " ",
                         FormatAmount(name, most.Get(name).ToDouble()), ", but the latest have ",
                         FormatAmount(name, usual.Get(name).ToDouble()));
      }
    }
  }
}

void RetryFullSize(Round& round, ConfigState& config, LandingWatch& watch) {
  const State& state = round.state;
  for (auto& [key, learned] : config.learned) {
    if (round.now < learned.trusted_until) continue;
    const std::optional<OfferingRef> offering = FindOffering(state.policy, key);
    if (!offering) continue;
    const Resources full_size = FullSize(*offering, learned);
    if (Covers(learned.resources, full_size)) continue;
    // The short node may have been faulty, so try the full size again. Do so even if no work waits
    // for the offering, or more expensive offerings would take its place for good.
    bool is_doubted =
        IsClearlyShort(learned.resources, full_size) && !HasShortNode(state, key, full_size);
    for (const Unplaced& unplaced : state.plan.unplaced) {
      if (unplaced.cause != UnplacedCause::kNodeTooSmall ||
          OfferingKey{unplaced.node_type, unplaced.offering} != key)
        continue;
      StartTrial(round, unplaced.demand, watch);
      is_doubted = true;
    }
    if (!is_doubted) continue;
    learned.resources = full_size;
    learned.trusted_until = round.now;
    ++learned.retries;
    UpdatePolicy(round, config);
  }
}

}  // namespace autoscaler::reconciler
