#include "absl/strings/str_cat.h"
#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Removing = Scenario;

TEST_F(Removing, LeavesForeignUnmanagedAndHeadMachinesAlone) {
  for (const char* id : {"foreign", "unmanaged", "adopted"}) AddWorker(id);
  cloud_["foreign"].tags[tag::kClusterName] = "other";
  cloud_["unmanaged"].tags[tag::kNodeKind] = "unmanaged";
  for (const char* id : {"foreign", "unmanaged", "adopted", "head"}) MakeIdle(id);
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, ElementsAre("adopted"));
}

TEST_F(Removing, MatchesARayletWithoutAnInstanceIdByItsAddress) {
  AddWorker("v1").instance_id.clear();
  Run(absl::Hours(1));
  EXPECT_EQ(state().nodes.at("v1").record.phase, Phase::kRunning);
}

TEST_F(Removing, LeavesAloneAnAdoptedMachineThatAnUnknownRayletMayBeOn) {
  settings_.provider.needs_bootstrap = true;
  RayNode& raylet = AddWorker("v1");
  raylet.instance_id.clear();
  raylet.ip = "another interface";
  cloud_["v1"].tags[tag::kNodeStatus] = tag::kUpToDate;
  Run(absl::Minutes(40));
  EXPECT_THAT(setups_, IsEmpty());
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(Log(), HasSubstr("another interface matches no instance"));
}

TEST_F(Removing, ASliceThatLostAHostToPreemptionGoesByADeadline) {
  Type("cpu").hosts_per_replica = 2;
  AddInstance("slice", "cpu").hosts.resize(2);
  Join("slice");
  Join("slice");
  Run();
  Raylet("slice").status = NodeStatus::kDraining;
  Run();
  Raylet("slice").status = NodeStatus::kDead;
  Run(absl::Minutes(9));
  EXPECT_TRUE(cloud_.contains("slice"));
  Run(absl::Minutes(2));
  EXPECT_FALSE(cloud_.contains("slice"));
  // Whenever the other host is taken, Ray is to count it as preempted.
  ASSERT_EQ(drains_.size(), 1);
  EXPECT_LT(drains_[0].request.deadline, now_ - absl::Minutes(10));
}

TEST_F(Removing, ASlicesDeadlineHoldsThoughAHostExitedWithoutAnswering) {
  Type("cpu").hosts_per_replica = 2;
  Type("cpu").max_workers = 0;
  AddInstance("slice", "cpu").hosts.resize(2);
  Join("slice");
  Join("slice");
  hold_drains_ = true;
  Run(absl::Seconds(121));
  hold_drains_ = false;
  Raylet("slice").status = NodeStatus::kDead;
  Run(absl::Minutes(11));
  EXPECT_THAT(terminated_, ElementsAre("slice"));
}

TEST_F(Removing, ASliceThatBeginsToJoinAtItsBootTimeoutGetsMoreTime) {
  Type("cpu").hosts_per_replica = 2;
  Type("cpu").min_workers = 1;
  Type("cpu").boot_timeout = absl::Seconds(30);
  AddInstance("slice", "cpu").hosts.resize(2);
  Run(absl::Seconds(29));
  Join("slice");
  Run(absl::Minutes(3));
  EXPECT_THAT(drains_, IsEmpty());
  Run(absl::Seconds(5));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Removing, DrainsBusyNodesAboveTheMaximumOneByOneWithADeadline) {
  for (const char* id : {"a", "b", "c"}) AddWorker(id);
  Type("cpu").max_workers = 1;
  Run(absl::Minutes(11));
  ASSERT_EQ(drains_.size(), 1);
  EXPECT_EQ(drains_[0].request.kind, DrainKind::kForced);
  EXPECT_GT(drains_[0].request.deadline, now_);
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(15));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Removing, ReplacesAPreemptedNodeAtOnceAndLetsItFinish) {
  Type("cpu").min_workers = 1;
  AddWorker("spot");
  Run();
  Raylet("spot").status = NodeStatus::kDraining;
  Run();
  EXPECT_EQ(Workers(), 2);
  Run(absl::Minutes(20));
  EXPECT_THAT(terminated_, IsEmpty());
  Raylet("spot").status = NodeStatus::kDead;
  Run();
  EXPECT_THAT(terminated_, ElementsAre("spot"));
}

TEST_F(Removing, ReplacesADeadWorker) {
  Type("cpu").min_workers = Type("cpu").max_workers = 1;
  AddWorker("w");
  Run();
  Raylet("w").status = NodeStatus::kDead;
  Run(absl::Seconds(5));
  EXPECT_THAT(terminated_, ElementsAre("w"));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(Removing, TheBreakerHoldsBackAMassFailure) {
  for (int i = 0; i < 8; ++i) AddWorker(absl::StrCat("w", i));
  Run();
  for (int i = 0; i < 6; ++i) Raylet(absl::StrCat("w", i)).status = NodeStatus::kDead;
  Run(absl::Minutes(4));
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(Log(), HasSubstr("6 of 8 workers lost Ray at once"));
  Run(absl::Minutes(2));
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Removing, TheBreakerHoldsThoughReplacementsJoinAndSomeWorkersReturn) {
  Type("cpu").min_workers = 10;
  for (int i = 0; i < 10; ++i) AddWorker(absl::StrCat("w", i));
  Run();
  for (int i = 0; i < 4; ++i) Raylet(absl::StrCat("w", i)).status = NodeStatus::kDead;
  Run(absl::Seconds(10));
  JoinAll();
  Join("w0");
  Run(absl::Seconds(10));
  Restart();
  Run(absl::Minutes(4));
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, ElementsAre("w1", "w2", "w3"));
}

TEST_F(Removing, TheBreakerHoldsWorkersThatAreAdoptedInAMassFailure) {
  for (int i = 0; i < 4; ++i) AddWorker(absl::StrCat("w", i)).status = NodeStatus::kDead;
  Run(absl::Minutes(4));
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_EQ(Workers(), 0);
}

TEST_F(Removing, WithoutRecordsAWorkerGetsTimeToReconnectToARestartedGcs) {
  saved_.reset();
  AddInstance("returns", "cpu");
  AddInstance("surplus", "cpu");
  Run(absl::Seconds(50));
  Join("returns");
  Run(absl::Seconds(20));
  EXPECT_THAT(terminated_, ElementsAre("surplus"));
}

TEST_F(Removing, BelievesNothingThatAnotherClustersGcsSays) {
  AddWorker("w");
  Run();
  ray_ = {.session_name = "other",
          .nodes = {{.instance_id = "their-head", .total = {{"node:__internal_head__", 1}}}}};
  Run(absl::Minutes(10));
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(RemovalHold(state(), now_), HasSubstr("their-head"));
}

TEST_F(Removing, ASliceWaitsForItsBusyHost) {
  Type("cpu").hosts_per_replica = 2;
  AddInstance("slice", "cpu").hosts.resize(2);
  for (int host = 0; host < 2; ++host) {
    Join("slice");
    MakeIdle("slice");
  }
  hold_drains_ = true;
  Run();
  ASSERT_EQ(drains_.size(), 2);
  hold_drains_ = false;
  Raylet("slice").status = NodeStatus::kBusy;
  Run(absl::Minutes(30));
  EXPECT_THAT(terminated_, IsEmpty());
  MakeIdle("slice");
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("slice"));
}

TEST_F(Removing, AWorkerThatMayHaveJoinedAnEarlierRayIsReplacedButKeepsItsTimeToJoin) {
  Type("cpu").min_workers = 3;
  for (const char* id : {"lost", "slow"}) AddInstance(id, "cpu");
  AddInstance("off", "cpu").running = false;
  Run();
  ray_.session_name = "second";
  Run(absl::Minutes(20));
  EXPECT_EQ(Workers(), 5);
  EXPECT_THAT(terminated_, IsEmpty());
  Join("slow");
  Run(absl::Minutes(11));
  EXPECT_TRUE(cloud_.contains("slow"));
  EXPECT_FALSE(cloud_.contains("lost"));
}

TEST_F(Removing, AHostThatJoinsADrainingSliceIsDrainedTooAndGetsTheFullTime) {
  Type("cpu").hosts_per_replica = 2;
  Type("cpu").max_workers = 0;
  AddInstance("slice", "cpu").hosts.resize(2);
  Join("slice");
  Run(absl::Minutes(5));
  ASSERT_EQ(drains_.size(), 1);
  Join("slice");
  Run(absl::Minutes(9));
  EXPECT_EQ(drains_.size(), 2);
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, ElementsAre("slice"));
}

TEST_F(Removing, ACancelledLaunchThatJoinsAfterAllIsKept) {
  AddInstance("late", "cpu");
  unterminable_ = {"late"};
  Run(absl::Seconds(15));
  ASSERT_EQ(state().nodes.at("late").record.phase, Phase::kTerminating);
  Join("late");
  unterminable_.clear();
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, IsEmpty());
}

}  // namespace
}  // namespace autoscaler::reconciler
