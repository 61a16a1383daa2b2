#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class BackgroundPlan : public Scenario {
 protected:
  BackgroundPlan() { settings_.background_plans_from = 1; }

  void FinishPlan() { Deliver(RunPlan(plans_.back())); }

  // The plan that is begun here removes the node "idle".
  void BeginWithIdleNode() {
    AddWorker("idle");
    AddWorker("busy");
    MakeIdle("idle");
    Demand({{"TPU", 1}}, 1);
    Run();
  }
};

TEST_F(BackgroundPlan, OneRunsAtATimeAndLaunchesOnceHoweverLongItTook) {
  Demand({{"CPU", 4}}, 2);
  Run(absl::Minutes(1));
  ASSERT_THAT(plans_, SizeIs(1));
  EXPECT_EQ(Workers(), 0);
  const PlanFinished finished = RunPlan(plans_.back());
  Deliver(finished);
  Run();
  Deliver(finished);
  FinishPlan();
  EXPECT_THAT(plans_, SizeIs(2));
  EXPECT_EQ(Workers(), 2);
}

TEST_F(BackgroundPlan, ANoticeDrainsAndEndsItsNodeMeanwhile) {
  AddWorker("doomed");
  Demand({{"CPU", 4}}, 1);
  Run(absl::Minutes(1));
  cloud_.at("doomed").interruption = {now_ + absl::Minutes(2), "it is reclaimed"};
  Run();
  EXPECT_THAT(drains_, SizeIs(1));
  Raylet("doomed").status = NodeStatus::kDead;
  Run();
  EXPECT_THAT(terminated_, ElementsAre("doomed"));
  EXPECT_THAT(plans_, SizeIs(1));
}

TEST_F(BackgroundPlan, AStaleOneRemovesNothingAndTheNextDoes) {
  BeginWithIdleNode();
  Run(absl::Seconds(16));
  FinishPlan();
  EXPECT_THAT(drains_, IsEmpty());
  EXPECT_THAT(state().nodes.at("idle").passed_over->obstacle, HasSubstr("took too long"));
  Run(absl::Seconds(5));
  FinishPlan();
  EXPECT_THAT(drains_, SizeIs(1));
}

TEST_F(BackgroundPlan, KeepsTheMinimumWhenAnotherNodeHasLeftSince) {
  Type("cpu").min_workers = 1;
  BeginWithIdleNode();
  cloud_.erase("busy");
  Run();
  FinishPlan();
  EXPECT_THAT(state().plan.terminate, SizeIs(1));
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(BackgroundPlan, KeepsANodeThatHasHadWorkSince) {
  BeginWithIdleNode();
  Raylet("idle").status = NodeStatus::kBusy;
  Run();
  Raylet("idle").status = NodeStatus::kIdle;
  Run();
  FinishPlan();
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(BackgroundPlan, IsVoidAfterAnEdit) {
  Demand({{"CPU", 4}}, 1);
  Run();
  policy_.node_types.erase(policy_.node_types.begin());
  Type("big").resources = {{"CPU", 8}};
  ReloadPolicy();
  FinishPlan();
  EXPECT_THAT(launch_calls_, IsEmpty());
  Run();
  FinishPlan();
  EXPECT_EQ(Workers("big"), 1);
}

TEST_F(BackgroundPlan, IsVoidOnceTheDemandHasBeenPlannedWithoutIt) {
  Demand({{"CPU", 4}}, 3);
  Run();
  Demand({}, 0);
  Run();
  Demand({{"CPU", 4}}, 1);
  Run();
  FinishPlan();
  Run();
  FinishPlan();
  EXPECT_EQ(Workers(), 1);
}

TEST_F(BackgroundPlan, TheLastPlanKeepsItsDemandUntilTheNextIsMade) {
  Demand({{"TPU", 1}}, 1);
  Run();
  FinishPlan();
  Demand({{"TPU", 2}}, 5);
  Run();
  ASSERT_THAT(state().plan.unplaced, SizeIs(1));
  EXPECT_EQ(state().snapshot.demand.requests.front().count, 1);
  FinishPlan();
  EXPECT_EQ(state().snapshot.demand.requests.front().count, 5);
}

}  // namespace
}  // namespace autoscaler::reconciler
