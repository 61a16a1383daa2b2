// The planner's indexes must give what trying everything gives.

#include <numeric>
#include <random>

#include "planner/cutting_stock/knapsack.h"
#include "planner/input/item_index.h"
#include "planner/input/selector_index.h"
#include "planner/sizing/indexed_fill.h"
#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler::planner {
namespace {

class Indexes : public PlannerTest {
 protected:
  static constexpr int kNodes = 120;

  static std::string Address(int node) { return absl::StrCat("node:10.0.0.", node); }
  static LabelConstraint Named(int node) { return {"name", false, {absl::StrCat("n", node)}}; }

  int Below(int end) { return static_cast<int>(random_() % end); }

  RayNode& NamedNode(int number, double free_cpus) {
    RayNode& node = Node(absl::StrCat("n", number), "worker");
    node.total.Set(Address(number), Amount::Units(1));
    node.available = node.total.OverriddenBy({{"CPU", free_cpus}});
    node.labels = {{"name", node.instance_id}, {"zone", number % 2 == 0 ? "a" : "b"}};
    return node;
  }

  // Work of all kinds: plain, on parts of GPUs, pinned either way, and with fallbacks.
  void DrawCluster() {
    Type("worker", {{"CPU", 32}, {"GPU", 4}, {"memory", 1000}}, 1000);
    for (int node = 0; node < kNodes; ++node) {
      NamedNode(node, Below(33)).available.Set("GPU", Amount::FromTicks(2500L * Below(17)));
    }
    for (int shape = 0; shape < 1000; ++shape) {
      Shape& asked = Ask(1 + Below(5), {{"CPU", 1 + Below(8)}, {"memory", 1 + Below(300)}});
      if (Below(4) == 0) asked.resources.Set("GPU", Amount::FromTicks(2500L * (1 + Below(4))));
      if (Below(4) == 0) asked.resources.Set(Address(Below(kNodes + 5)), Amount::FromTicks(4000));
      if (Below(4) == 0) asked.selectors.push_back({Named(Below(kNodes + 5))});
      if (Below(4) == 0) asked.selectors.push_back({{"zone", Below(2) == 0, {"a", "c"}}});
    }
    AskGroup(Strategy::kStrictSpread, {Bundles(9, {{"CPU", 2}})});
  }

  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_F(Indexes, FillEachHostAsTheKnapsackDoes) {
  DrawCluster();
  const Fleet fleet = FleetFromSnapshot(policy_, snapshot_);
  const Workload workload = PendingWorkload(ClusterState(policy_, snapshot_, fleet));
  ASSERT_LT(workload.dense_dimensions, workload.dimensions.size());
  std::vector<int> items(workload.items.size());
  std::iota(items.begin(), items.end(), 0);
  ItemIndex index(workload, items, /*bundle_weight=*/10);
  std::vector<Needs> needs;
  std::vector<int64_t> left;
  for (const Item& item : workload.items) {
    needs.push_back(item.needs);
    left.push_back(item.count);
  }

  Effort effort(kUnbounded);
  // Each host comes several times, so that most items are used up in the end.
  for (size_t turn = 0; turn < 5 * workload.running.size(); ++turn) {
    const Hosts& hosts = workload.running[turn % workload.running.size()];
    std::vector<int> fitting;
    std::vector<Choice> choices;
    for (const int item : items) {
      if (left[item] == 0 || !hosts.room.Fits(needs[item])) continue;
      if (MatchRank(workload.items[item], workload.profiles[hosts.profile]) == kNoMatch) continue;
      fitting.push_back(item);
      choices.push_back({item, &needs[item], index.ValueOf(item), left[item]});
    }
    ASSERT_TRUE(std::ranges::includes(index.CandidatesFor(hosts), fitting));
    const Contents load = Knapsack(effort).Fill(hosts.room, choices, SearchDepth::kOneRun);
    ASSERT_EQ(FillFromIndex(workload, index, needs, left, hosts), load);
    for (const auto& [item, count] : load) {
      left[item] -= count;
      if (left[item] == 0) index.Remove(item);
    }
  }
  EXPECT_LT(index.size(), items.size() / 2);
}

TEST_F(Indexes, FindTheSelectorsThatANodeMeets) {
  const std::vector<LabelSelector> selectors = {{},
                                                {Named(1), {"zone", false, {"a", "b"}}},
                                                {{"zone", true, {"a"}}},
                                                {{"zone", false, {"b", "b"}}},
                                                {{"zone", false, {}}},
                                                {Named(1), {"zone", true, {"b"}}}};
  const SelectorIndex index(selectors);
  EXPECT_THAT(index.MetBy({{"name", "n1"}, {"zone", "b"}}), testing::ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(index.MetBy({{"name", "n1"}}), testing::ElementsAre(0, 2, 5));
  EXPECT_THAT(index.MetBy({{"zone", "a"}}), testing::ElementsAre(0));
}

TEST_F(Indexes, SparseRoomsAreOrderedAsDenseOnes) {
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<Room> dense(2, Room(4));
    std::vector<Room> sparse(2, Room(1));
    for (int change = 0; change < 8; ++change) {
      const int dimension = Below(4);
      const int ticks = Below(3);
      dense[change % 2].Set(dimension, ticks);
      sparse[change % 2].Set(dimension, ticks);
    }
    ASSERT_TRUE((dense[0] <=> dense[1]) == (sparse[0] <=> sparse[1]));
  }
}

TEST_F(Indexes, PinnedWorkRunsOnItsNodeOrWaitsForIt) {
  Type("worker", {{"CPU", 4}}, kNodes);
  for (int node = 0; node < kNodes; ++node) {
    NamedNode(node, node % 2 == 0 ? 2 : 0);
    Ask(1, {{"CPU", 1}, {Address(node), 0.001}});
    Ask(1, {{"CPU", 1}}).selectors = {{Named(node)}};
  }
  const Plan plan = Planned();
  const auto node_of = [](DemandRef demand) { return absl::StrCat("n", demand.index / 2); };
  EXPECT_THAT(plan.launch, testing::IsEmpty());
  EXPECT_EQ(plan.placements.size(), kNodes / 2);
  for (const Placement& placement : plan.placements) {
    EXPECT_EQ(placement.holds.size(), 2);
    for (const Holding& one : placement.holds)
      EXPECT_EQ(placement.instance_ids, Ids{node_of(one.demand)});
  }
  EXPECT_EQ(plan.unplaced.size(), kNodes);
  for (const Unplaced& waiting : plan.unplaced) {
    EXPECT_THAT(waiting.reason, testing::EndsWith("room on " + node_of(waiting.demand)));
  }
}

}  // namespace
}  // namespace autoscaler::planner
