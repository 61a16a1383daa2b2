#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using Prices = PlannerTest;

TEST_F(Prices, UnderABudgetATypeOfUnknownPriceIsNotLaunchedEvenForAMinimum) {
  Type("w", {{"CPU", 4}}).min_workers = 2;
  policy_.min_workers = 3;
  Ask(20, {{"CPU", 4}});
  EXPECT_EQ(Planned().unpriced_launches, 20);
  policy_.max_price_per_hour = 100;
  EXPECT_EQ(Launched(), Launches());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBudget);
  EXPECT_THAT(OnlyUnplaced().reason, testing::HasSubstr("until its price_per_hour is set"));
  policy_.node_types[0].price_per_hour = 0;
  EXPECT_EQ(Launched(), (Launches{{"w", 20}}));
}

TEST_F(Prices, UnpricedNodesThatAreThereStayAndAreCounted) {
  Type("priced", {{"CPU", 4}}).price_per_hour = 1;
  Type("unpriced", {{"CPU", 4}});
  policy_.max_price_per_hour = 2;
  Node("a", "unpriced");
  Booting("unpriced", 1);
  Ask(9, {{"CPU", 4}});
  const Plan plan = Planned();
  EXPECT_EQ(Launched(), (Launches{{"priced", 2}}));
  EXPECT_EQ(Removed(), Ids());
  EXPECT_EQ(plan.cluster_price_per_hour, 2);
  EXPECT_EQ(plan.unpriced_launches, 0);
  EXPECT_EQ(plan.unpriced_replicas, 2);
}

TEST_F(Prices, AReplicaCountsAtWhatItWasLaunchedAt) {
  Type("w", {{"CPU", 1}}).price_per_hour = 1;
  policy_.max_price_per_hour = 10;
  extra_.replicas = {
      {.instance_id = "h", .node_type = "gone", .is_head = true, .price_per_hour = 2},
      {.instance_id = "a", .node_type = "w", .price_per_hour = 3},
      {.instance_id = "b", .node_type = "w", .state = ReplicaState::kBooting, .price_per_hour = 3}};
  Ask(100, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"w", 2}}));
  EXPECT_EQ(Planned().cluster_price_per_hour, 10);
  EXPECT_EQ(Planned().unpriced_replicas, 0);
}

TEST_F(Prices, SpotWinsOverTheSameMachineOnDemandWhicheverPriceIsMissing) {
  Type("a-on-demand", {{"CPU", 4}});
  Type("b-spot", {{"CPU", 4}, {"spot", 1}}).spot = true;
  Type("c-other", {{"GPU", 1}});
  Ask(3, {{"CPU", 4}});
  // The other type's price sets the rate at which missing prices are estimated.
  for (const double other : {0.001, 1000.0}) {
    for (const int priced : {0, 1, 2}) {
      for (NodeType& type : policy_.node_types) type.price_per_hour.reset();
      policy_.node_types[priced].price_per_hour = 1;
      policy_.node_types[2].price_per_hour = other;
      EXPECT_EQ(Launched(), (Launches{{"b-spot", 3}})) << other << " " << priced;
    }
  }
  policy_.node_types[0].price_per_hour = 1;
  policy_.node_types[1].price_per_hour = 2;
  EXPECT_EQ(Launched(), (Launches{{"a-on-demand", 3}}));
}

}  // namespace
}  // namespace autoscaler
