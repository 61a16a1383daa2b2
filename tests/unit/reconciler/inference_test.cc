#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Ne;

class Inference : public Scenario {
 protected:
  Inference() { Type("cpu").resources = {}; }

  void LearnAndScaleToZero() {
    Demand({{"CPU", 1}}, 8);
    Run();
    Demand({}, 0);
    JoinAll({{"CPU", 2}, {"node:10.0.0.1", 1}});
    Run();
    MakeIdle(ray_.nodes.back().instance_id);
    Run(absl::Seconds(10));
    ASSERT_EQ(Workers(), 0);
  }
};

TEST_F(Inference, OneProbeThenTheRightNumber) {
  Raylet("head").total.Set("CPU", Amount::Units(64));
  Demand({{"CPU", 1}}, 8);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 1);
  JoinAll({{"CPU", 2}});
  Demand({{"CPU", 1}}, 6);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 4);
}

TEST_F(Inference, TheMinimumServesAsTheProbe) {
  Type("cpu").min_workers = 3;
  Demand({{"CPU", 1}}, 100);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 3);
}

TEST_F(Inference, SurvivesScaleToZeroAReloadAndARestart) {
  LearnAndScaleToZero();
  Type("cpu").max_workers = 50;
  ReloadPolicy();
  Restart();
  Demand({{"CPU", 1}}, 8);
  Run();
  EXPECT_EQ(Workers(), 4);
  EXPECT_EQ(state().learned.at({"cpu"}).resources, (Resources{{"CPU", 2}}));
}

TEST_F(Inference, LabelsThatRayAddsOutliveTheLastNodeAndAreNotForcedOnTheNext) {
  AddWorker("w").labels = {{"ray.io/market-type", "spot"}};
  Run();
  MakeIdle("w");
  Run(absl::Seconds(10));
  ASSERT_EQ(Workers(), 0);
  Restart();
  Demand({{"CPU", 4}}, 2);
  ray_.demand.requests[0].shape.selectors = {{{"ray.io/market-type", false, {"spot"}}}};
  Run();
  ASSERT_EQ(Workers(), 2);
  EXPECT_FALSE(launch_calls_.back().node_type.labels.contains("ray.io/market-type"));
}

TEST_F(Inference, IsForgottenWhenTheNodeConfigChanges) {
  LearnAndScaleToZero();
  AddInstance("old", "cpu");
  Join("old", {{"CPU", 2}});
  Run();
  Type("cpu").node_config.Set("InstanceType", "larger");
  ReloadPolicy();
  Demand({{"CPU", 1}}, 8);
  Run(absl::Seconds(10));
  EXPECT_FALSE(state().learned.contains({"cpu"}));
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Inference, TakesTheHeadsResourcesFromTheHead) {
  Type("head").resources = {};
  Raylet("head").total.Set("CPU", Amount::Units(64));
  Run();
  EXPECT_EQ(state().policy.FindType("head")->HostResources(), (Resources{{"CPU", 64}}));
  EXPECT_FALSE(state().policy.FindType("cpu")->HasKnownResources());
}

TEST_F(Inference, AnAdoptedNodeDoesNotOverruleTheDeclaration) {
  Type("cpu").resources = {{"CPU", 8}};
  AddWorker("w");
  Demand({{"CPU", 1}}, 16);
  Run();
  EXPECT_EQ(Workers(), 3);
  EXPECT_THAT(Log(), HasSubstr("it has CPU 4 instead of 8"));
}

TEST_F(Inference, TwoNodesThatWeLaunchedDo) {
  Type("cpu").resources = {{"CPU", 8}};
  Demand({{"CPU", 1}}, 16);
  Run();
  JoinAll({{"CPU", 4}});
  Demand({}, 0);
  Run();
  Restart();
  Demand({{"CPU", 1}}, 16);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 6);
  EXPECT_THAT(Log(), HasSubstr("it has CPU 4 instead of 8, and plans now count on that"));
}

TEST_F(Inference, OneFaultyNodeIsReplacedAndCostsTheOthersNothing) {
  Type("cpu").resources = {{"CPU", 4}, {"GPU", 1}};
  Demand({{"GPU", 1}}, 3);
  Run();
  const std::string faulty = cloud_.rbegin()->first;
  Join(faulty, {{"CPU", 4}});
  MakeIdle(faulty);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers() - static_cast<int>(cloud_.count(faulty)), 3);
  EXPECT_EQ(launch_calls_.size(), 2);
  EXPECT_THAT(Log(), HasSubstr("it has GPU 0 instead of 1; if the next one does too"));
}

TEST_F(Inference, SoIsOneThatJoinsTogetherWithSoundOnes) {
  Type("cpu").resources = {{"CPU", 4}, {"GPU", 1}};
  Demand({{"GPU", 1}}, 3);
  Run();
  Join(cloud_.upper_bound("head")->first, {{"CPU", 4}});
  JoinAll({{"CPU", 4}, {"GPU", 1}});
  Demand({{"GPU", 1}}, 1);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 4);
}

TEST_F(Inference, WorkMovesOnFromATypeThatIsSmallerThanDeclared) {
  Type("cpu").resources = {{"CPU", 4}, {"memory", 8e9}};
  Type("large").resources = {{"CPU", 16}, {"memory", 32e9}};
  Demand({{"memory", 7.9e9}}, 1);
  Run();
  JoinAll({{"CPU", 4}, {"memory", 7.5e9}});
  MakeIdle(ray_.nodes.back().instance_id);
  Run(absl::Minutes(5));
  EXPECT_EQ(launch_calls_.size(), 2);
  EXPECT_EQ(Workers("large"), 1);
}

TEST_F(Inference, AShortfallIsDoubtedEverMoreRarelyAndWithOneNode) {
  Type("cpu").resources = {{"CPU", 4}, {"GPU", 1}};
  Demand({{"GPU", 1}}, 3);
  for (const absl::Time end = now_ + absl::Minutes(100); now_ < end;) {
    Run();
    const size_t joined = ray_.nodes.size();
    JoinAll({{"CPU", 4}});
    for (size_t raylet = joined; raylet < ray_.nodes.size(); ++raylet)
      MakeIdle(ray_.nodes[raylet].instance_id);
    ASSERT_THAT(state().plan.unplaced,
                Each(Field(&Unplaced::cause, Ne(UnplacedCause::kInfeasible))));
  }
  // At the start, and after 10, 30 and 70 minutes.
  const auto count = [](int64_t nodes) { return Field(&LaunchRequest::count, nodes); };
  EXPECT_THAT(launch_calls_, ElementsAre(count(3), count(1), count(1), count(1)));
}

TEST_F(Inference, WorkThatOnlyAnEarlierNodeCouldHoldIsNotInfeasible) {
  LearnAndScaleToZero();
  Demand({{"CPU", 2}}, 1);
  Run();
  for (int raylet = 0; raylet < 2; ++raylet) {
    JoinAll({{"CPU", 1}});
    Run(absl::Seconds(5));
  }
  EXPECT_EQ(launch_calls_.size(), 3);
  ASSERT_EQ(state().plan.unplaced.size(), 1);
  EXPECT_EQ(state().plan.unplaced[0].cause, UnplacedCause::kNodeTooSmall);
  EXPECT_EQ(state().plan.unplaced[0].reason,
            "an earlier node of cpu had CPU 2, but the latest have 1");
}

TEST_F(Inference, NothingIsLaunchedWhileTheProviderIsAboutToDescribeTheTypes) {
  Run();
  Deliver(PolicyLoaded{.policy = policy_, .awaits_type_facts = true});
  Demand({{"CPU", 1}}, 8);
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 0);
  Type("cpu").resources = {{"CPU", 4}};
  ReloadPolicy();
  Run();
  EXPECT_EQ(Workers(), 2);
}

}  // namespace
}  // namespace autoscaler::reconciler
