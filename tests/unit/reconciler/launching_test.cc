#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::HasSubstr;
using Launching = Scenario;

TEST_F(Launching, KeepsAtMostFiveOrAsManyAsAreRunningPending) {
  Demand({{"CPU", 4}}, 50);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 5);
  EXPECT_THAT(Log(), HasSubstr("Launching 5 cpu: 5 of the 50 planned for 50 x {CPU: 4}"));
  JoinAll();
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 10);
  JoinAll();
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 20);
}

TEST_F(Launching, UpscalingSpeedAppliesToAClusterWithoutWorkers) {
  policy_.upscaling_speed = 30;
  Demand({{"CPU", 4}}, 50);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 30);
}

TEST_F(Launching, AFirstBurstOfMixedSizesBeginsWithItsFiveCheapestNodes) {
  policy_.upscaling_speed = 30;
  Type("cpu").price_per_hour = 1;
  Type("large").resources = {{"CPU", 16}};
  Type("large").price_per_hour = 8;
  Demand({{"CPU", 4}}, 10);
  ray_.demand.requests.push_back({.shape = {{{"CPU", 16}}}, .count = 2});
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 5);
  EXPECT_THAT(Log(), ::testing::Not(HasSubstr("large:")));
  JoinAll();
  Run(absl::Seconds(10));
  EXPECT_THAT(Log(), HasSubstr("Launching 2 large:"));
}

TEST_F(Launching, MinimumsAndGroupsAreNotPaced) {
  policy_.upscaling_speed = 0;
  Type("cpu").min_workers = 8;
  Run();
  EXPECT_EQ(Workers(), 8);
  ray_.demand.groups = {{.id = "g", .alternatives = {{{.shape = {{{"CPU", 4}}}, .count = 20}}}}};
  Run();
  EXPECT_EQ(Workers(), 20);
}

TEST_F(Launching, CountsOnceTheWorkThatANewNodeHasJustTaken) {
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(3));
  JoinAll();
  Run();
  EXPECT_EQ(state().counted_empty.size(), 1);
  Demand({}, 0);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Launching, ALostReplyLaunchesNothingTwiceThoughTheListingLags) {
  settings_.provider.listing_lag = absl::Seconds(30);
  launch_errors_["cpu"] = absl::DeadlineExceededError("no reply");
  unlisted_ = {"run2-1.0", "run2-1.1"};
  Demand({{"CPU", 4}}, 2);
  Run(absl::Seconds(25));
  unlisted_.clear();
  Run(absl::Minutes(2));
  EXPECT_GT(launch_calls_.size(), 1);
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Launching, AHungCallIsRepeatedUnderItsIdAndHoldsUpNothingElse) {
  hang_launches_ = true;
  Type("gpu").resources = {{"GPU", 1}};
  Demand({{"CPU", 4}}, 1);
  Run();
  hang_launches_ = false;
  ray_.demand.requests.push_back({.shape = {{{"GPU", 1}}}, .count = 1, .index = 1});
  Run();
  EXPECT_EQ(Workers("gpu"), 1);
  Run(absl::Minutes(4));
  EXPECT_EQ(launch_calls_.back().request_id, launch_calls_.front().request_id);
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Launching, APartialLaunchIsKeptAndTheRestComesLater) {
  capacity_ = 2;
  Demand({{"CPU", 4}}, 3);
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 2);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 3);
}

TEST_F(Launching, StartsNothingWhileTheStateCannotBeSaved) {
  save_error_ = absl::FailedPreconditionError("No space left on device");
  Demand({{"CPU", 4}}, 1);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 0);
  EXPECT_THAT(LaunchHold(state(), now_), HasSubstr("No space left"));
  save_error_ = absl::OkStatus();
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Launching, ResumesASavedLaunchAfterARestart) {
  hang_launches_ = true;
  Demand({{"CPU", 4}}, 2);
  Run();
  hang_launches_ = false;
  Restart();
  Run(absl::Seconds(5));
  ASSERT_EQ(launch_calls_.size(), 2);
  EXPECT_EQ(launch_calls_[0].request_id, launch_calls_[1].request_id);
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Launching, WaitsOutTheListingLagAfterLosingItsRecords) {
  settings_.provider.listing_lag = absl::Seconds(30);
  Demand({{"CPU", 4}}, 1);
  Run();
  unlisted_ = {launch_calls_.at(0).request_id + ".0"};
  saved_.reset();
  Restart();
  Run(absl::Seconds(20));
  unlisted_.clear();
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Launching, CancelsWhatNothingNeedsAnyMore) {
  Demand({{"CPU", 4}}, 3);
  Run();
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 3);
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Launching, StopsTrustingGpuRoomThatDemandDoesNotTake) {
  Type("gpu").resources = {{"GPU", 2}};
  AddInstance("w", "gpu");
  Join("w", {{"GPU", 2}}).available = {{"GPU", 0.8}};
  Demand({{"GPU", 0.6}}, 1);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers("gpu"), 1);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers("gpu"), 2);
}

TEST_F(Launching, ChangesNothingBesideAnotherAutoscalerOrWhenOnlyObserving) {
  AddWorker("idle");
  MakeIdle("idle");
  Type("gpu") = {.name = "gpu", .resources = {{"GPU", 1}}, .min_workers = 1, .max_workers = 1};
  other_autoscaler_ = "another autoscaler";
  Run(absl::Seconds(30));
  other_autoscaler_.clear();
  settings_.observe_only = true;
  Restart();
  Run(absl::Seconds(30));
  EXPECT_TRUE(launch_calls_.empty());
  EXPECT_TRUE(drains_.empty());
  EXPECT_EQ(state().plan.launch.size(), 1);
  EXPECT_EQ(state().plan.terminate.size(), 1);
}

}  // namespace
}  // namespace autoscaler::reconciler
