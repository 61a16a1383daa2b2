#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

// Faults that users have reported of other autoscalers.

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ReportedFault : public Scenario {
 protected:
  void AddCheapType(ErrorKind refusal, absl::string_view message) {
    Type("cpu").price_per_hour = 1.0;
    Type("cheap").resources = {{"CPU", 4}};
    Type("cheap").price_per_hour = 0.3;
    launch_errors_["cheap"] = ProviderError(refusal, message);
  }
};

TEST_F(ReportedFault, ASoldOutTypeGivesWayAndIsTriedAgainLater) {
  AddCheapType(ErrorKind::kNoCapacity, "sold out");
  Demand({{"CPU", 4}}, 2);
  Run(absl::Seconds(20));
  EXPECT_EQ(launch_calls_.size(), 2);
  EXPECT_EQ(Workers(), 2);
  launch_errors_.clear();
  Run(absl::Seconds(20));
  Demand({{"CPU", 4}}, 3);
  Run();
  EXPECT_EQ(Workers("cheap"), 1);
}

TEST_F(ReportedFault, AQuotaRefusalFallsBackInTheSameRound) {
  AddCheapType(ErrorKind::kQuota, "vCPU limit");
  Demand({{"CPU", 4}}, 2);
  Run();
  EXPECT_EQ(Workers(), 2);
}

TEST_F(ReportedFault, ASlowTypeGetsItsOwnTimeToBoot) {
  Type("slow") = {.name = "slow", .resources = {{"GPU", 1}}, .min_workers = 1, .max_workers = 1};
  Type("slow").boot_timeout = absl::Minutes(15);
  Type("cpu").boot_timeout = absl::Minutes(5);
  Type("cpu").min_workers = 1;
  Run(absl::Minutes(10));
  ASSERT_EQ(terminated_.size(), 1);
  EXPECT_THAT(Log(), HasSubstr("(cpu): Ray did not join within 5m"));
  EXPECT_FALSE(state().backoffs.contains({"slow"}));
}

TEST_F(ReportedFault, ATimedOutNodeIsReleasedAndThenReplaced) {
  Type("cpu").min_workers = Type("cpu").max_workers = 1;
  Type("cpu").boot_timeout = absl::Minutes(5);
  AddInstance("stuck", "cpu");
  unterminable_ = {"stuck"};
  Run(absl::Minutes(7));
  EXPECT_THAT(launch_calls_, IsEmpty());
  unterminable_.clear();
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("stuck"));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(ReportedFault, EveryZonesErrorReachesTheUser) {
  AddCheapType(ErrorKind::kNoCapacity, "zone a: sold out; zone b: unsupported");
  Demand({{"CPU", 4}}, 1);
  Run();
  EXPECT_THAT(state().failures.back().message, HasSubstr("zone a: sold out; zone b: unsupported"));
}

TEST_F(ReportedFault, AFailedTerminationStopsNoOther) {
  for (const char* id : {"a", "bad", "c"}) {
    AddWorker(id);
    MakeIdle(id);
  }
  unterminable_ = {"bad"};
  Run(absl::Seconds(5));
  EXPECT_THAT(terminated_, ElementsAre("a", "c"));
  Demand({{"CPU", 4}}, 1);
  Run();
  EXPECT_EQ(launch_calls_.size(), 1);
}

TEST_F(ReportedFault, ALoweredMaximumAppliesInEveryState) {
  settings_.provider.needs_bootstrap = true;
  AddWorker("running");
  AddInstance("setting-up", "cpu");
  AddInstance("pending", "cpu").running = false;
  launch_errors_["cpu"] = ProviderError(ErrorKind::kTransient, "throttled");
  Demand({{"CPU", 4}}, 3);
  Run();
  ASSERT_EQ(state().launches.size(), 1);
  launch_errors_.clear();
  Type("cpu").max_workers = 0;
  ReloadPolicy();
  Run(absl::Minutes(13));
  EXPECT_EQ(Workers(), 0);
  EXPECT_EQ(launch_calls_.size(), 1);
  EXPECT_THAT(state().launches, IsEmpty());
}

TEST_F(ReportedFault, AHostThatRestartsDuringADrainIsKept) {
  AddWorker("pod");
  MakeIdle("pod");
  Run();
  ASSERT_EQ(Raylet("pod").status, NodeStatus::kDead);
  Join("pod");
  Run(absl::Minutes(5));
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_EQ(state().nodes.at("pod").record.phase, Phase::kRunning);
}

TEST_F(ReportedFault, WorkThatLandsBeforeTheDrainKeepsTheNode) {
  AddWorker("w");
  MakeIdle("w");
  hold_drains_ = true;
  Run(absl::Minutes(5));
  EXPECT_THAT(terminated_, IsEmpty());
  Raylet("w").status = NodeStatus::kBusy;
  hold_drains_ = false;
  Run(absl::Minutes(5));
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(Log(), HasSubstr("refused the drain"));
}

TEST_F(ReportedFault, NothingIsRemovedWhileAViewIsMissing) {
  AddWorker("idle");
  AddWorker("dead");
  Run();
  MakeIdle("idle");
  Raylet("dead").status = NodeStatus::kDead;
  listing_error_ = absl::DeadlineExceededError("listing timed out");
  Run(absl::Minutes(10));
  gcs_error_ = std::exchange(listing_error_, absl::OkStatus());
  Run(absl::Minutes(10));
  EXPECT_THAT(drains_, IsEmpty());
  EXPECT_THAT(terminated_, IsEmpty());
  gcs_error_ = absl::OkStatus();
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 0);
}

TEST_F(ReportedFault, AFailedRequestIsNotRememberedAsSent) {
  launch_errors_["cpu"] = ProviderError(ErrorKind::kTransient, "connection refused");
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(2));
  launch_errors_.clear();
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(ReportedFault, ScalingResumesWithANewHead) {
  Type("cpu").min_workers = 5;
  Run();
  JoinAll();
  Run();
  cloud_.erase("head");
  ray_ = {.session_name = "second"};
  AddInstance("head-2", "head").tags[tag::kNodeKind] = tag::kHead;
  Join("head-2", {{"node:__internal_head__", 1}});
  Run(absl::Seconds(10));
  EXPECT_EQ(terminated_.size(), 5);
  EXPECT_EQ(Workers(), 5);
}

TEST_F(ReportedFault, NeitherAnOddNodeNorARestartTouchesTheWorkers) {
  AddWorker("w");
  AddInstance("odd", "").hosts.clear();
  Run();
  Deliver(DrainFinished{"w", "no such raylet", DrainReply{.accepted = true}});
  Deliver(TerminateFinished{{"w", "unknown"}, absl::OkStatus()});
  Deliver(LaunchFinished{"unknown", absl::UnknownError("?")});
  Deliver(SetupFinished{"w", 7, absl::UnknownError("?")});
  Restart();
  Run(absl::Hours(1));
  EXPECT_THAT(terminated_, ElementsAre("odd"));
}

TEST_F(ReportedFault, TimersSurviveRestartsAndNothingIsKeptOfPastNodes) {
  Type("cpu").max_workers = 0;
  AddWorker("w");
  for (int minute = 0; minute < 13; ++minute) {
    Restart();
    Run(absl::Minutes(1));
  }
  EXPECT_THAT(terminated_, ElementsAre("w"));
  EXPECT_EQ(state().nodes.size(), 1);
  EXPECT_THAT(saved_->instances, IsEmpty());
}

TEST_F(ReportedFault, AReusedAddressConfusesNoTwoInstances) {
  Type("cpu").min_workers = 1;
  AddWorker("old");
  Run();
  Raylet("old").status = NodeStatus::kDead;
  AddInstance("new", "cpu").hosts = cloud_["old"].hosts;
  Join("new");
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("old"));
  EXPECT_THAT(launch_calls_, IsEmpty());
}

}  // namespace
}  // namespace autoscaler::reconciler
