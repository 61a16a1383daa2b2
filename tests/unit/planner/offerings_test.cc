#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

// One type, "pool", that can be bought in three ways.
class OneTypeThreeOfferings : public PlannerTest {
 protected:
  OneTypeThreeOfferings() {
    Type("pool", {{"CPU", 4}}).offerings = {
        {.id = "large", .resources = {{"CPU", 16}}, .price_per_hour = 5},
        {.id = "on_demand", .price_per_hour = 1},
        {.id = "spot", .price_per_hour = 0.3}};
  }

  NodeType& Pool() { return policy_.node_types.front(); }
  Launches ByOffering() const { return Planned().launch["pool"].offerings; }
};

TEST_F(OneTypeThreeOfferings, TheCheapestIsBoughtUpToItsOwnLimit) {
  Ask(5, {{"CPU", 4}});
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("spot", 5)));
  Pool().offerings.back().limit = 2;
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("on_demand", 3), Pair("spot", 2)));
  EXPECT_THAT(Launched(), ElementsAre(Pair("pool", 5)));
  EXPECT_DOUBLE_EQ(Planned().launch_price_per_hour, 3.6);
}

TEST_F(OneTypeThreeOfferings, TheTypesMaximumCountsThemAllAndIsSpentOnRoom) {
  Pool().max_workers = 3;
  extra_.replicas = {{.instance_id = "a",
                      .node_type = "pool",
                      .state = ReplicaState::kBooting,
                      .offering = "spot"}};
  Ask(12, {{"CPU", 4}});
  const Plan plan = Planned();
  EXPECT_EQ(1 + plan.launch.at("pool").count - std::ssize(plan.terminate), 3);
  EXPECT_GE(plan.launch.at("pool").offerings.at("large"), 2);
  for (const Unplaced& unplaced : plan.unplaced) {
    EXPECT_EQ(unplaced.cause, UnplacedCause::kLimit);
    EXPECT_THAT(unplaced.reason, HasSubstr("max_workers: 3"));
  }
}

TEST_F(OneTypeThreeOfferings, ABackoffHoldsOnlyItsOwn) {
  Ask(2, {{"CPU", 4}});
  extra_.unavailable_offerings[{"pool", "spot"}] = "sold out";
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("on_demand", 2)));
  extra_.unavailable_offerings[{"pool", "on_demand"}] = "sold out";
  extra_.unavailable_offerings[{"pool", "large"}] = "sold out";
  EXPECT_THAT(Launched(), IsEmpty());
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBackOff);
}

TEST_F(OneTypeThreeOfferings, AMinimumIsMetWithWhatTheWorkNeeds) {
  Pool().min_workers = Pool().max_workers = 2;
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("spot", 2)));
  Ask(1, {{"CPU", 16}});
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("large", 1), Pair("spot", 1)));
}

TEST_F(OneTypeThreeOfferings, AReplicaGoesWithItsOffering) {
  extra_.replicas = {{.instance_id = "a",
                      .node_type = "pool",
                      .state = ReplicaState::kBooting,
                      .offering = "withdrawn"}};
  Ask(1, {{"CPU", 4}});
  const Plan plan = Planned();
  ASSERT_EQ(plan.terminate.size(), 1);
  EXPECT_EQ(plan.terminate[0].cause, RemovalCause::kTypeRemoved);
  EXPECT_THAT(ByOffering(), ElementsAre(Pair("spot", 1)));
}

}  // namespace
}  // namespace autoscaler
