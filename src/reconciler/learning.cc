#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/detected_labels.h"
#include "model/resource_kinds.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

// What every host of the machine has, and the next machine of its type will have too.
Resources LastingResources(const State& state, const Machine& machine) {
  Resources lasting;
  for (const auto& [name, first] : state.snapshot.nodes[machine.live.front()].total) {
    if (!IsTypeResource(name.text())) continue;
    Amount least = first;
    for (const size_t node : machine.live) {
      least = std::min(least, state.snapshot.nodes[node].total.Get(name));
    }
    if (!least.IsZero()) lasting.Set(name, least);
  }
  return lasting;
}

// What a node of the type was expected to have before any fell short.
Resources FullSize(const NodeType& type, const LearnedResources& learned) {
  return learned.most.OverriddenBy(type.resources);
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
void LearnFromOldNode(Round& round, const Machine& machine, const NodeType& type,
                      const Resources& live) {
  if (round.state.learned.contains(type.name)) return;
  const Resources size = live.OverriddenBy(type.resources);
  round.state.learned[type.name] = {type.spec_hash, size, size};
  if (const std::string mismatch = DescribeMismatch(live, type.resources); !mismatch.empty()) {
    round.Tell(
        NoticeKind::kWarning, machine, "Node",
        absl::StrCat("it has ", mismatch, "; if new nodes do too, correct the type's resources"));
  }
}

// One node that is clearly short may be faulty, and must not cost the type its other nodes: `live`
// is then raised to the full size. Two in a row are believed.
void ExcuseOneFaultyNode(Round& round, const Machine& machine, const Resources& full_size,
                         const Resources& expected, Resources& live) {
  auto& short_joins = round.state.short_joins;
  if (!IsClearlyShort(live, full_size)) {
    short_joins.erase(machine.record.node_type);
    return;
  }
  int& in_a_row = short_joins[machine.record.node_type];
  in_a_row = IsClearlyShort(live, expected) ? in_a_row + 1 : 2;
  if (in_a_row > 1) return;
  round.Tell(NoticeKind::kWarning, machine, "Node",
             absl::StrCat("it has ", DescribeMismatch(live, expected),
                          "; if the next one does too, plans will count on that"));
  for (const auto& [name, amount] : expected) {
    if (IsClearlyLess(name, live.Get(name), amount)) live.Set(name, amount);
  }
}

void LearnFromNewNode(Round& round, const Machine& machine, const NodeType& type, Resources live) {
  constexpr absl::Duration kFirstTrust = absl::Minutes(10);
  constexpr int kMaxDoublings = 6;
  LearnedResources& learned = round.state.learned[type.name];
  const Resources expected = type.HostResources();
  for (const auto& [name, amount] : live)
    learned.most.Set(name, std::max(amount, learned.most.Get(name)));
  for (const auto& [name, amount] : FullSize(type, learned)) live.Set(name, live.Get(name));
  ExcuseOneFaultyNode(round, machine, FullSize(type, learned), expected, live);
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
  learned.spec_hash = type.spec_hash;
  learned.resources = std::move(live);
  if (const std::string mismatch = DescribeMismatch(learned.resources, expected);
      !mismatch.empty()) {
    round.Tell(NoticeKind::kWarning, machine, "Node",
               absl::StrCat("it has ", mismatch, ", and plans now count on that"));
  }
}

// Once the type's last node has gone, work may still select it by these. The model of accelerator
// is left to follow the learned resources, which can change.
void LearnLabels(const RayNode& node, const NodeType& type, LearnedResources& learned) {
  for (const absl::string_view key : kDetectedTypeLabels) {
    const auto label = node.labels.find(key);
    if (label == node.labels.end() || key == "ray.io/accelerator-type") continue;
    if (!type.labels.contains(key)) learned.labels.insert(*label);
  }
}

bool HasShortNode(const State& state, const NodeType& type, const Resources& full_size) {
  return std::ranges::any_of(state.machines, [&](const auto& entry) {
    const Machine& machine = entry.second;
    return machine.record.node_type == type.name && !machine.is_head && !machine.live.empty() &&
           IsClearlyShort(LastingResources(state, machine), full_size);
  });
}

}  // namespace

void FillInLearned(State& state) {
  for (NodeType& type : state.policy.node_types) {
    const auto learned = state.learned.find(type.name);
    if (learned == state.learned.end()) continue;
    type.learned_resources = learned->second.resources;
    type.labels.insert(learned->second.labels.begin(), learned->second.labels.end());
  }
}

void LearnResources(Round& round) {
  State& state = round.state;
  for (auto& [id, machine] : state.machines) {
    const InstanceRecord& record = machine.record;
    if (machine.measured || record.phase != Phase::kRunning || machine.live.empty() ||
        machine.IsLeaving() || !IsCurrent(state, record.node_type, record.launched_as)) {
      continue;
    }
    machine.measured = true;
    const NodeType& type = *state.policy.FindType(record.node_type);
    // A head is often started with fewer resources than a worker of its type.
    if (machine.is_head && type.max_workers > 0) continue;

    Resources live = LastingResources(state, machine);
    // A node with nothing at all is still a known node.
    if (live.empty()) live.Set("CPU", Amount());
    if (!type.HasKnownResources()) {
      round.Tell(NoticeKind::kLearned, machine, "Learned from", live.ToString());
    }
    if (machine.launched && record.phase_since == round.now) {
      LearnFromNewNode(round, machine, type, std::move(live));
    } else {
      LearnFromOldNode(round, machine, type, live);
    }
    LearnLabels(state.snapshot.nodes[machine.live.front()], type, state.learned[type.name]);
    state.unsaved_changes = true;
    FillInLearned(state);
  }
}

void ExplainShrunkenTypes(State& state) {
  const auto is_infeasible = [](const Unplaced& unplaced) {
    return unplaced.cause == UnplacedCause::kInfeasible;
  };
  if (std::ranges::none_of(state.plan.unplaced, is_infeasible)) return;
  for (const NodeType& type : state.policy.node_types) {
    const auto learned = state.learned.find(type.name);
    if (learned == state.learned.end() || type.max_workers == 0) continue;
    const Resources& usual = learned->second.resources;
    const Resources most = FullSize(type, learned->second);
    for (Unplaced& unplaced : state.plan.unplaced) {
      if (!is_infeasible(unplaced)) continue;
      for (const Shape* shape : ShapesOf(state.snapshot.demand, unplaced.demand)) {
        const auto lacking = std::ranges::find_if(shape->resources, [&](const auto& entry) {
          return IsTypeResource(entry.first.text()) && entry.second > usual.Get(entry.first);
        });
        if (lacking == shape->resources.end() || !Covers(most, shape->resources)) continue;
        const std::string& name = lacking->first.text();
        unplaced.cause = UnplacedCause::kNodeTooSmall;
        unplaced.node_type = type.name;
        unplaced.reason =
            absl::StrCat("an earlier node of ", type.name, " had ", name, " ",
                         FormatAmount(name, most.Get(name).ToDouble()), ", but the latest have ",
                         FormatAmount(name, usual.Get(name).ToDouble()));
      }
    }
  }
}

void DoubtOldShortfalls(Round& round) {
  State& state = round.state;
  for (auto& [name, learned] : state.learned) {
    const NodeType* type = state.policy.FindType(name);
    if (type == nullptr || round.now < learned.trusted_until) continue;
    const Resources full_size = FullSize(*type, learned);
    if (Covers(learned.resources, full_size)) continue;
    // The short node may have been a faulty one. Where no work waits for the type, it is doubted
    // only so that dearer types do not take its place for good.
    bool is_doubted =
        IsClearlyShort(learned.resources, full_size) && !HasShortNode(state, *type, full_size);
    for (const Unplaced& unplaced : state.plan.unplaced) {
      if (unplaced.cause != UnplacedCause::kNodeTooSmall || unplaced.node_type != name) continue;
      StartTrial(round, unplaced.demand);
      is_doubted = true;
    }
    if (!is_doubted) continue;
    learned.resources = full_size;
    learned.trusted_until = round.now;
    ++learned.retries;
    state.unsaved_changes = true;
    FillInLearned(state);
  }
}

}  // namespace autoscaler::reconciler
