#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class Landing : public Scenario {
 protected:
  // Every machine joins at once. Those of the type `taker` are busy, and Ray leaves the rest idle.
  void RunWithIdleNodes(absl::Duration duration, const std::string& taker = "") {
    for (const absl::Time end = now_ + duration; now_ < end;) {
      Run();
      for (RayNode& raylet : ray_.nodes) raylet.idle_for += absl::Seconds(1);
      for (const auto& [id, instance] : cloud_) {
        if (std::ranges::count(ray_.nodes, id, &RayNode::instance_id) > 0) continue;
        RayNode& raylet = Join(id, Type(std::string(instance.NodeTypeName())).resources);
        if (raylet.node_type == taker) {
          Demand({{"CPU", 4}}, ray_.demand.requests.at(0).count - 1);
        } else {
          raylet.status = NodeStatus::kIdle;
          raylet.available = raylet.total;
        }
      }
    }
  }

  std::vector<std::pair<std::string, int64_t>> Launches() const {
    std::vector<std::pair<std::string, int64_t>> launches;
    launches.reserve(launch_calls_.size());
    for (const LaunchRequest& call : launch_calls_)
      launches.emplace_back(call.node_type.name, call.count);
    return launches;
  }

  void ExpectAllSetAside(int64_t count) {
    ASSERT_EQ(state().plan.unplaced.size(), 1);
    EXPECT_EQ(state().plan.unplaced[0].cause, UnplacedCause::kDidNotLand);
    EXPECT_EQ(state().plan.unplaced[0].count, count);
  }
};

TEST_F(Landing, NodesThatRayLeavesIdleGoAndAreTriedAgainOneAtATime) {
  Demand({{"CPU", 4}}, 4);
  RunWithIdleNodes(absl::Minutes(5));
  EXPECT_EQ(Workers(), 0);
  ExpectAllSetAside(4);
  EXPECT_THAT(state().plan.unplaced[0].reason,
              HasSubstr("Ray left the node idle for 30s; the next try is in"));
  RunWithIdleNodes(absl::Minutes(55));
  EXPECT_THAT(Launches(), ElementsAre(Pair("cpu", 4), Pair("cpu", 1), Pair("cpu", 1)));
}

TEST_F(Landing, AnotherTypeGetsATrialAndThenTheRest) {
  Type("other").resources = {{"CPU", 5}};
  Demand({{"CPU", 4}}, 4);
  RunWithIdleNodes(absl::Minutes(3), "other");
  EXPECT_THAT(Launches().at(1), Pair("other", 1));
  EXPECT_EQ(Workers("other"), 4);
  EXPECT_EQ(Workers("cpu"), 0);
}

TEST_F(Landing, ATrialBuysNoAcceleratorsForCpuWork) {
  Type("gpu").resources = {{"CPU", 4}, {"GPU", 1}};
  Demand({{"CPU", 4}}, 2);
  RunWithIdleNodes(absl::Minutes(5));
  EXPECT_THAT(Launches(), ElementsAre(Pair("cpu", 2)));
}

TEST_F(Landing, MoreWorkOfTheSameShapeIsStillServed) {
  Demand({{"CPU", 4}}, 1);
  RunWithIdleNodes(absl::Minutes(3));
  Demand({{"CPU", 4}}, 4);
  Run();
  EXPECT_THAT(Launches(), ElementsAre(Pair("cpu", 1), Pair("cpu", 3)));
}

TEST_F(Landing, AQueueThatWasOnlySlowToStartIsServedAsSoonAsItMoves) {
  Demand({{"CPU", 4}}, 4);
  RunWithIdleNodes(absl::Minutes(3));
  Demand({{"CPU", 4}}, 3);
  Run();
  EXPECT_EQ(Workers(), 3);

  // This one moves on other nodes than ours.
  RunWithIdleNodes(absl::Minutes(3));
  Demand({{"CPU", 4}}, 2);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 0);
}

TEST_F(Landing, ANodeWithoutItsDeclaredLabelStopsLaunchesAtOnce) {
  Type("cpu").labels = {{"zone", "b"}};
  Demand({{"CPU", 4}}, 2);
  ray_.demand.requests[0].shape.selectors = {{{"zone", false, {"b"}}}};
  RunWithIdleNodes(absl::Minutes(2));
  ray_.demand.requests[0].count = 5;
  RunWithIdleNodes(absl::Minutes(2));
  EXPECT_THAT(Launches(), ElementsAre(Pair("cpu", 2)));
  ExpectAllSetAside(5);
  EXPECT_THAT(Log(), HasSubstr("Launching no more cpu for {CPU: 4} where zone in (b)"));
}

TEST_F(Landing, AnEditOfTheTypeEndsThePause) {
  Demand({{"CPU", 4}}, 2);
  RunWithIdleNodes(absl::Minutes(3));
  Type("cpu").labels = {{"zone", "b"}};
  ReloadPolicy();
  Run();
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Landing, AGroupIsJudgedOnlyOnceAllItsNodesAreThere) {
  ray_.demand.groups = {{.id = "group", .alternatives = {{{.shape = {{{"CPU", 4}}}, .count = 2}}}}};
  AddWorker("early");
  MakeIdle("early");
  Run(absl::Minutes(5));
  EXPECT_EQ(Workers(), 2);
  RunWithIdleNodes(absl::Minutes(3));
  EXPECT_EQ(Workers(), 0);
  ExpectAllSetAside(1);
}

TEST_F(Landing, ATypeWhoseNodesDieAsTheyJoinIsBackedOff) {
  Demand({{"CPU", 4}}, 1);
  for (const absl::Time end = now_ + absl::Minutes(30); now_ < end;) {
    JoinAll();
    Demand({}, 0);
    Run();
    for (RayNode& raylet : ray_.nodes)
      raylet.status = raylet.IsHead() ? raylet.status : NodeStatus::kDead;
    Demand({{"CPU", 4}}, 1);
    Run(absl::Seconds(5));
  }
  // Without a backoff there would be 300.
  EXPECT_LE(launch_calls_.size(), 20);
  EXPECT_THAT(Log(), HasSubstr("its raylet is dead"));
}

}  // namespace
}  // namespace autoscaler::reconciler
