#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using Launching = PlannerTest;

TEST_F(Launching, UsesFreeRoomFirstButNotThatOfDrainingOrDeadNodes) {
  Type("w", {{"CPU", 8}});
  Node("a", "w").available = {{"CPU", 4}};
  Node("b", "w").status = NodeStatus::kDraining;
  Node("c", "w").status = NodeStatus::kDead;
  Ask(3, {{"CPU", 4}});
  EXPECT_EQ(Launched(), (Launches{{"w", 1}}));
}

TEST_F(Launching, SumsFractionsExactly) {
  Type("w", {{"CPU", 1}});
  Ask(10, {{"CPU", 0.1}});
  EXPECT_EQ(Launched(), (Launches{{"w", 1}}));
}

TEST_F(Launching, CountsAreNeverExpanded) {
  policy_.max_workers = Type("w", {{"CPU", 64}}, 1'000'000'000'000).max_workers;
  Ask(256'000'000'000, {{"CPU", 0.25}});
  Ask(1'000'000'000, {{"CPU", 64}});
  EXPECT_EQ(Launched(), (Launches{{"w", 2'000'000'000}}));
}

TEST_F(Launching, PrefersTheCheaperFleetThenFewerNodes) {
  Type("big", {{"CPU", 16}}).price_per_hour = 4.4;
  Type("small", {{"CPU", 4}}).price_per_hour = 1;
  Ask(16, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"small", 4}}));
  policy_.node_types[0].price_per_hour = 4.01;
  EXPECT_EQ(Launched(), (Launches{{"big", 1}}));
}

TEST_F(Launching, PriorityComesBeforePriceUpToTheLimit) {
  Type("cheap", {{"CPU", 4}}).price_per_hour = 1;
  NodeType& reserved = Type("reserved", {{"CPU", 4}}, 2);
  reserved.price_per_hour = 5;
  reserved.priority = 1;
  Ask(3, {{"CPU", 4}});
  EXPECT_EQ(Launched(), (Launches{{"cheap", 1}, {"reserved", 2}}));
}

TEST_F(Launching, UnderAnOverallLimitPlacingMoreComesFirst) {
  Type("big", {{"CPU", 16}}).price_per_hour = 100;
  Type("small", {{"CPU", 2}}).price_per_hour = 1;
  policy_.max_workers = 2;
  Ask(18, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"big", 1}, {"small", 1}}));
}

TEST_F(Launching, LearnedResourcesFitWorkButDoNotMakeATypeDearer) {
  Type("exact", {{"CPU", 4}}).learned_resources = {{"memory", 900e9}};
  Type("large", {{"CPU", 8}, {"memory", 8e9}});
  Ask(1, {{"CPU", 4}, {"memory", 1e9}});
  EXPECT_EQ(Launched(), (Launches{{"exact", 1}}));
}

TEST_F(Launching, FractionsOfAGpuStayOnOneDevice) {
  Type("gpu", {{"GPU", 2}});
  Ask(3, {{"GPU", 0.6}});
  Ask(4, {{"GPU", 0.4}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 2}}));
  Ask(1, {{"GPU", 0.7}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 3}}));
}

TEST_F(Launching, StuckWorkDistrustsPartlyUsedNodes) {
  Type("gpu", {{"GPU", 2}});
  Node("a", "gpu").available = {{"GPU", 0.8}};
  const Shape shape = Ask(1, {{"GPU", 0.6}});
  EXPECT_EQ(Launched(), Launches());
  extra_.stuck_shapes = {shape};
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
  Booting("gpu", 1);
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(Launching, EveryNodeHasOneOfEachImplicitResource) {
  Type("w", {{"CPU", 16}});
  Node("a", "w").available.Set("node:__internal_implicit_resource_x", Amount::FromTicks(5'000));
  Ask(5, {{"CPU", 1}, {"node:__internal_implicit_resource_x", 0.5}});
  EXPECT_EQ(Launched(), (Launches{{"w", 2}}));
}

TEST_F(Launching, SelectorsAreTriedInOrder) {
  Type("a", {{"CPU", 1}}).labels = {{"zone", "a"}};
  Type("b", {{"CPU", 1}}, 1).labels = {{"zone", "b"}};
  Type("unlabelled", {{"CPU", 2}});
  Ask(2, {{"CPU", 1}}).selectors = {{{"zone", false, {"b"}}}, {{"zone", true, {"a", "b"}}}};
  EXPECT_EQ(Launched(), (Launches{{"b", 1}, {"unlabelled", 1}}));
}

TEST_F(Launching, NewNodesHaveRaysDefaultLabels) {
  Type("a100", {{"GPU", 8}, {"accelerator_type:A100", 1}});
  Type("t4", {{"GPU", 1}, {"accelerator_type:T4", 1}});
  Type("w", {{"CPU", 1}});
  Type("x", {{"CPU", 2}});
  Ask(1, {{"GPU", 1}}).selectors = {{{"ray.io/accelerator-type", false, {"A100"}}}};
  Ask(1, {{"CPU", 1}}).selectors = {{{"ray.io/node-group", false, {"x"}}}};
  EXPECT_EQ(Launched(), (Launches{{"a100", 1}, {"x", 1}}));
}

TEST_F(Launching, OnlyTheFirstHostOfASliceHasItsHeadResource) {
  NodeType& slice = Type("slice", {{"TPU", 4}});
  slice.hosts_per_replica = 4;
  slice.first_host_resources = {{"TPU-v4-32-head", 1}};
  Ask(5, {{"TPU", 4}});
  EXPECT_EQ(Launched(), (Launches{{"slice", 2}}));
  Ask(3, {{"TPU-v4-32-head", 1}});
  EXPECT_EQ(Launched(), (Launches{{"slice", 3}}));
}

TEST_F(Launching, TheFloorIsOnTotalCapacityAndSharesNodesWithDemand) {
  Type("cpu", {{"CPU", 4}});
  Type("gpu", {{"CPU", 4}, {"GPU", 1}});
  Node("a", "cpu").available = {};
  Floor(8, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"cpu", 1}}));
  Ask(1, {{"CPU", 4}, {"GPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
}

TEST_F(Launching, TheHeadCountsAgainstNoLimit) {
  policy_.max_workers = Type("w", {{"GPU", 1}}, 4).max_workers;
  Node("head", "w").total.Set("node:__internal_head__", Amount::Units(1));
  Floor(100, {{"GPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"w", 4}}));
  EXPECT_EQ(OnlyUnplaced().count, 95);
}

TEST_F(Launching, MinimumsAndGroupsAreNotPaced) {
  Type("w", {{"CPU", 1}}).min_workers = 2;
  Ask(10, {{"CPU", 1}});
  EXPECT_EQ(Planned().launch["w"].unpaced, 2);
  AskGroup(Strategy::kPack, {Bundles(7, {{"CPU", 1}})});
  Booting("w", 3);
  EXPECT_EQ(Planned().launch["w"].count, 14);
  EXPECT_EQ(Planned().launch["w"].unpaced, 4);
}

TEST_F(Launching, TheOverallMinimumTakesTheCheapestAvailableTypes) {
  Type("large", {{"CPU", 64}});
  Type("sold-out", {{"CPU", 1}}).min_workers = 1;
  Type("unknown", {}, 2);
  extra_.unavailable_types["sold-out"] = "no capacity";
  policy_.min_workers = 3;
  EXPECT_EQ(Launched(), (Launches{{"large", 1}, {"unknown", 2}}));
}

}  // namespace
}  // namespace autoscaler
