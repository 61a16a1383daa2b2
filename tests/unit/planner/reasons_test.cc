#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using Reasons = PlannerTest;

TEST_F(Reasons, ALaunchNamesTheBootingNodesThatShareItsWork) {
  Type("cpu", {{"CPU", 16}});
  Ask(80, {{"CPU", 1}});
  EXPECT_EQ(Planned().launch["cpu"].reason, "for 80 x {CPU: 1}");
  Booting("cpu", 4);
  EXPECT_EQ(Planned().launch["cpu"].reason, "for 80 x {CPU: 1}, with 4 already starting");
}

TEST_F(Reasons, InfeasibleNamesTheShortResourceAndTheNearestType) {
  Type("cpu", {{"CPU", 64}});
  Type("gpu", {{"CPU", 8}, {"GPU", 4}});
  Ask(2, {{"CPU", 1}, {"GPU", 8}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
  EXPECT_THAT(OnlyUnplaced().reason,
              testing::HasSubstr("needs 8 GPU, and the nearest type, gpu, has 4"));
}

TEST_F(Reasons, ASelectorThatNoTypeMeetsIsInfeasible) {
  Type("w", {{"CPU", 4}});
  Ask(1, {{"CPU", 1}}).selectors = {{{"zone", false, {"a"}}}};
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
  EXPECT_THAT(OnlyUnplaced().reason, testing::HasSubstr("labels"));
}

TEST_F(Reasons, LimitsTheBudgetAndBackOffAreToldApart) {
  Type("w", {{"CPU", 1}}, 5).price_per_hour = 0.1;
  Ask(9, {{"CPU", 1}});
  EXPECT_THAT(OnlyUnplaced().reason, testing::HasSubstr("that type's limit (max_workers: 5)"));
  policy_.max_workers = 4;
  EXPECT_THAT(OnlyUnplaced().reason, testing::HasSubstr("cluster's limit (max_workers: 4)"));
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kLimit);
  policy_.max_price_per_hour = 0.3;
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBudget);
  EXPECT_EQ(OnlyUnplaced().count, 6);
  extra_.unavailable_types["w"] = "no capacity";
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBackOff);
  EXPECT_THAT(OnlyUnplaced().reason, testing::HasSubstr("no capacity"));
}

TEST_F(Reasons, EveryLimitInTheWayIsNamedOnTheTypeThatTheUserWouldWant) {
  Type("a-gpu", {{"CPU", 4}, {"GPU", 1}}, 1).price_per_hour = 0.5;
  Type("b-dear", {{"CPU", 4}}).price_per_hour = 3;
  Type("c-cheap", {{"CPU", 4}}, 2).price_per_hour = 1;
  policy_.max_workers = 2;
  policy_.max_price_per_hour = 2.5;
  extra_.unavailable_types["b-dear"] = "sold out";
  Ask(100, {{"CPU", 4}});
  EXPECT_EQ(OnlyUnplaced().node_type, "c-cheap");
  EXPECT_EQ(OnlyUnplaced().reason,
            "more of c-cheap would exceed that type's limit (max_workers: 2) and the cluster's "
            "limit (max_workers: 2) and the budget (max_price_per_hour: 2.5); more of b-dear would "
            "exceed the cluster's limit (max_workers: 2) and the budget (max_price_per_hour: 2.5); "
            "b-dear is in backoff: sold out");
}

TEST_F(Reasons, WorkInsideAGroupOrPinnedToANodeWaits) {
  Type("w", {{"CPU", 4}});
  Node("a", "w").total.Set("node:10.0.0.1", Amount::Units(1));
  Ask(1, {{"CPU", 1}, {"node:10.0.0.1", 0.001}});
  Ask(1, {{"CPU_group_0123456789abcdef0123456789abcdef0123", 1}});
  EXPECT_THAT(Planned().unplaced,
              testing::AllOf(testing::SizeIs(2), testing::Each(testing::Field(
                                                     &Unplaced::cause, UnplacedCause::kWaiting))));
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(Reasons, BundlesWhoseSumOverflowsAreInfeasible) {
  Type("w", {{"memory", 4e14}});
  AskGroup(Strategy::kStrictPack, {Bundles(1000, {{"memory", 4e14}})});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kInfeasible);
}

}  // namespace
}  // namespace autoscaler
