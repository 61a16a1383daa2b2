// Interleavings that the fault simulation has shown to matter.
#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

class Race : public Scenario {};

TEST_F(Race, WorkOnANodeThatWasDrainingAtFirstSightIsNotKilled) {
  settings_.provider.needs_bootstrap = true;
  AddWorker("busy").status = NodeStatus::kDraining;
  Run(absl::Minutes(5));
  EXPECT_THAT(terminated_, ::testing::IsEmpty());
  Raylet("busy").status = NodeStatus::kDead;
  Run();
  EXPECT_THAT(terminated_, ::testing::ElementsAre("busy"));
}

TEST_F(Race, ARayletThatJoinsBeforeItsHostIsListedKeepsItsMachine) {
  settings_.provider.listing_lag = absl::Seconds(30);
  AddWorker("slice").instance_id = "slice-0";
  cloud_["slice"].running = false;
  cloud_["slice"].hosts.clear();
  Run(absl::Seconds(20));
  cloud_.at("slice").running = true;
  cloud_.at("slice").hosts = {{.id = "slice-0"}};
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ::testing::IsEmpty());
}

TEST_F(Race, ARetriedTerminationSparesWorkThatIsNowBeingPreempted) {
  AddInstance("late", "cpu");
  unterminable_ = {"late"};
  Run(absl::Seconds(15));
  Join("late").status = NodeStatus::kDraining;
  unterminable_.clear();
  Run(absl::Minutes(5));
  EXPECT_THAT(terminated_, ::testing::IsEmpty());
}

TEST_F(Race, ASliceThatHasBegunToJoinIsNotCancelled) {
  Type("cpu").hosts_per_replica = 2;
  AddInstance("slice", "cpu").hosts.resize(2);
  Join("slice");
  MakeIdle("slice");
  Run(absl::Minutes(1));
  EXPECT_THAT(drains_, ::testing::IsEmpty());
}

TEST_F(Race, AStrangersRayletDoesNotKeepANeedlessMachineForEver) {
  AddWorker("stranger");
  cloud_.erase("stranger");
  AddInstance("needless", "cpu").running = false;
  Run(absl::Seconds(20));
  EXPECT_THAT(terminated_, ::testing::ElementsAre("needless"));
}

TEST_F(Race, AnAdoptedSliceIsNotGivenUpOverARayletOfItsEarlierLife) {
  Type("cpu").hosts_per_replica = 2;
  AddInstance("slice", "cpu").hosts = {{.id = "first"}, {.id = "second"}};
  Join("slice").instance_id = "first";
  Join("slice").instance_id = "second";
  Raylet("second").status = NodeStatus::kDead;
  Run(absl::Seconds(30));
  Join("slice").instance_id = "second";
  Run(absl::Minutes(5));
  EXPECT_THAT(drains_, ::testing::IsEmpty());
}

TEST_F(Race, PlainWorkGetsItsNodesBeforeAGpuNodeCanTemptIt) {
  Type("accelerated").resources = {{"CPU", 1}, {"GPU", 1}};
  Demand({{"CPU", 4}}, 4);
  ray_.demand.requests.push_back({.shape = {{{"GPU", 1}}}, .count = 4, .index = 1});
  Run();
  EXPECT_EQ(Workers("cpu"), 4);
  EXPECT_EQ(Workers("accelerated"), 1);
}

TEST_F(Race, WorkThatArrivesJustAfterAJoinIsNotTakenForAnEcho) {
  settings_.timing.demand_lag = absl::Minutes(1);
  Demand({{"CPU", 4}}, 1);
  Run();
  JoinAll();
  Demand({}, 0);
  Run();
  Demand({{"CPU", 4}}, 1);
  Run();
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Race, HostsThatAreNamedLateDoNotInheritTheRayletsOfTheirEarlierLife) {
  Type("cpu").hosts_per_replica = 2;
  Type("cpu").min_workers = 1;
  ray_.nodes.push_back({.node_id = "old", .instance_id = "second", .status = NodeStatus::kDead});
  Run();
  cloud_.at(launch_calls_.at(0).request_id + ".0").hosts = {{.id = "first"}, {.id = "second"}};
  Run(absl::Seconds(30));
  EXPECT_THAT(terminated_, ::testing::IsEmpty());
}

TEST_F(Race, ASecondRestartStillWaitsForTheLaunchesOfLostRecords) {
  settings_.provider.listing_lag = absl::Seconds(30);
  Demand({{"CPU", 4}}, 1);
  saved_.reset();
  Run(absl::Seconds(5));
  Restart();
  Run(absl::Seconds(20));
  EXPECT_THAT(launch_calls_, ::testing::IsEmpty());
  Run(absl::Seconds(20));
  EXPECT_EQ(launch_calls_.size(), 1);
}

TEST_F(Race, ALaunchIsNotRepeatedPastALimitThatWasLoweredMeanwhile) {
  AddWorker("old");
  Demand({{"CPU", 4}}, 2);
  launch_errors_["cpu"] = ProviderError(ErrorKind::kTransient, "throttled");
  Run();
  launch_errors_.clear();
  listing_error_ = absl::UnavailableError("throttled");
  Type("cpu").max_workers = 2;
  ReloadPolicy();
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Race, AStreamOfJoinsCancelsNoLaunchThatIsStillNeeded) {
  constexpr int kNodes = 20;
  for (int i = 0; i < kNodes; ++i) AddInstance(std::to_string(i), "cpu");
  for (int i = 0; i < kNodes; ++i) {
    Demand({{"CPU", 4}}, kNodes - i);
    Run();
    ASSERT_THAT(terminated_, ::testing::IsEmpty());
    Join(std::to_string(i));
  }
}

TEST_F(Race, AClockThatIsSetForwardAtARestartLosesNoUnlistedMachine) {
  settings_.provider.listing_lag = absl::Seconds(20);
  Demand({{"CPU", 4}}, 1);
  Run();
  unlisted_ = {launch_calls_.at(0).request_id + ".0"};
  saved_->ShiftTimes(-absl::Hours(1));
  Restart();
  Run(absl::Seconds(15));
  unlisted_.clear();
  Run(absl::Seconds(15));
  EXPECT_EQ(Workers(), 1);
  EXPECT_THAT(Log(), ::testing::Not(::testing::HasSubstr("Lost")));
}

}  // namespace
}  // namespace autoscaler::reconciler
