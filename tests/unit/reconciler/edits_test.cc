#include "model/launched_as.h"
#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Two busy workers of the type cpu, at $1 each, long after the daemon's start.
class Edits : public Scenario {
 protected:
  Edits() {
    Type("cpu").price_per_hour = 1;
    Demand({{"CPU", 4}}, 2);
    Run();
    Demand({}, 0);
    JoinAll();
    Run(absl::Minutes(5));
  }

  void DropType(const std::string& name) { std::erase(policy_.node_types, NodeType(Type(name))); }

  void RenameType(const std::string& from, const std::string& to) {
    NodeType type = Type(from);
    DropType(from);
    type.name = to;
    Type(to) = type;
  }

  void ExpectUntouchedAs(const std::string& type) {
    Run(absl::Minutes(20));
    EXPECT_THAT(drains_, IsEmpty());
    EXPECT_EQ(state().PricePerHour(), 2);
    EXPECT_EQ(state().nodes.at(Worker()).record.node_type, type);
    EXPECT_EQ(state().nodes.at(Worker()).instance.NodeTypeName(), type);
  }

  const std::string& Worker() const { return ray_.nodes.back().instance_id; }
};

TEST_F(Edits, ANoticeForTheNodeThatIsDrainingDoesNotStartTheNextDrain) {
  Type("cpu").max_workers = 0;
  ReloadPolicy();
  Run(absl::Minutes(3));
  ASSERT_EQ(drains_.size(), 1);
  cloud_.at(drains_[0].instance_id).interruption = {now_ + absl::Minutes(2), "it is reclaimed"};
  Run(absl::Minutes(1));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Edits, OneThatIsTakenBackDuringASuspensionHarmsNoNode) {
  Type("cpu").max_workers = 0;
  ReloadPolicy();
  now_ += absl::Minutes(10);
  Run(absl::Seconds(2));
  Type("cpu").max_workers = 2;
  ReloadPolicy();
  ExpectUntouchedAs("cpu");
}

TEST_F(Edits, OneThatIsTakenBackInTimeHarmsNoNode) {
  const Policy good = policy_;
  MakeIdle(Worker());
  Raylet(Worker()).idle_for = absl::ZeroDuration();
  DropType("cpu");
  ReloadPolicy();
  Run(absl::Seconds(119));
  ASSERT_TRUE(FindHeldEdit(state(), now_));
  EXPECT_THAT(Log(), HasSubstr("acts in 2m unless the edit is undone: its type cpu is not in"));
  policy_ = good;
  ReloadPolicy();
  ExpectUntouchedAs("cpu");
}

TEST_F(Edits, ABusyNodeOfASwappedTypeWaitsUntilTheNewMinimumHasJoined) {
  const auto obstacle = [&, id = Worker()] {
    return state().nodes.at(id).passed_over.value_or(PassedOver()).obstacle;
  };
  DropType("cpu");
  Type("next").resources = {{"CPU", 8}};
  Type("next").min_workers = 2;
  ReloadPolicy();
  Run(absl::Seconds(60));
  EXPECT_EQ(obstacle(), "the edit must stand for another 1m");
  Run(absl::Minutes(5));
  EXPECT_EQ(obstacle(), "its replacements must join first (2 to go)");
  EXPECT_THAT(drains_, IsEmpty());
  JoinAll({{"CPU", 8}});
  Run(absl::Seconds(3));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Edits, WorkForAWithdrawnTypeIsNotInfeasibleAfterARestart) {
  Demand({{"CPU", 4}}, 5);
  DropType("cpu");
  ReloadPolicy();
  Run(absl::Seconds(10));
  Restart();
  Run(absl::Seconds(10));
  ASSERT_EQ(state().plan.unplaced.size(), 1);
  EXPECT_THAT(state().plan.unplaced[0].reason, HasSubstr("an edit has taken the type cpu away"));
  Run(absl::Minutes(2));
  EXPECT_THAT(state().plan.unplaced.at(0).reason, ::testing::Not(HasSubstr("an edit")));
}

TEST_F(Edits, OneThatStandsActsAfterTwoMinutesWhateverTheRestarts) {
  policy_.max_workers = 1;
  ReloadPolicy();
  Run(absl::Seconds(60));
  Restart();
  Run(absl::Seconds(59));
  EXPECT_THAT(drains_, IsEmpty());
  Run(absl::Seconds(2));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Edits, OneThatIsMadeWhileTheDaemonIsDownWaitsToo) {
  Type("cpu").max_workers = 0;
  Restart();
  Run(absl::Seconds(119));
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(Edits, RayIsNotToldAtOnceThatWorkHasBecomeInfeasible) {
  RenameType("cpu", "four");
  Type("more").resources = {{"CPU", 8}};
  ReloadPolicy();
  EXPECT_TRUE(MayReportInfeasible(state(), now_));
  DropType("more");
  ReloadPolicy();
  EXPECT_FALSE(MayReportInfeasible(state(), now_ + absl::Seconds(119)));
  EXPECT_TRUE(MayReportInfeasible(state(), now_ + absl::Seconds(120)));
}

TEST_F(Edits, CpuWorkBuysAcceleratorsOnlyOnceTheLossOfItsTypeHasStood) {
  Type("gpu").resources = {{"CPU", 4}, {"GPU", 1}};
  DropType("cpu");
  ReloadPolicy();
  Demand({{"CPU", 4}}, 1);
  Run(absl::Seconds(119));
  EXPECT_EQ(Workers("gpu"), 0);
  EXPECT_THAT(state().plan.unplaced.at(0).reason, HasSubstr("an edit has taken the type cpu away"));
  Run(absl::Seconds(2));
  EXPECT_EQ(Workers("gpu"), 1);
}

TEST_F(Edits, AHoldThatRanOutWithNoDaemonBeginsAgain) {
  policy_.max_workers = 1;
  ReloadPolicy();
  now_ += absl::Minutes(5);
  Restart();
  Run(absl::Seconds(119));
  EXPECT_THAT(drains_, IsEmpty());
}

TEST_F(Edits, ATypeMayTakeTheNameThatAnotherGivesUp) {
  Type("large").resources = {{"CPU", 8}};
  ReloadPolicy();
  RenameType("large", "xlarge");
  RenameType("cpu", "large");
  ReloadPolicy();
  ExpectUntouchedAs("large");
}

TEST_F(Edits, RenamedTwinsAreToldApartByTheirMaximums) {
  Type("a").resources = Type("cpu").resources;
  Type("a").max_workers = 1;
  ReloadPolicy();
  RenameType("a", "z");
  RenameType("cpu", "b");
  Type("z").price_per_hour = 1.5;
  Type("b").price_per_hour = 3;
  ReloadPolicy();
  EXPECT_EQ(state().nodes.at(Worker()).record.node_type, "b");
}

TEST_F(Edits, AConfirmationCoversOneEdit) {
  Type("cpu").max_workers = 1;
  ReloadPolicy();
  Deliver(EditConfirmed{});
  ASSERT_EQ(drains_.size(), 1);
  Raylet(drains_[0].instance_id).status = NodeStatus::kDead;
  Type("cpu").max_workers = 0;
  ReloadPolicy();
  Run(absl::Seconds(100));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Edits, OneThatEndsNoWorkActsAtOnce) {
  MakeIdle(Worker());
  Raylet(Worker()).idle_for = absl::ZeroDuration();
  Type("cpu").max_workers = 1;
  ReloadPolicy();
  Run(absl::Seconds(2));
  EXPECT_THAT(terminated_, ElementsAre(Worker()));
}

TEST_F(Edits, ARenamedTypeKeepsItsMachinesAlsoThoseOfAnEarlierSpec) {
  Type("cpu").node_config.Set("ImageId", "newer");
  ReloadPolicy();
  RenameType("cpu", "four");
  Type("four").max_workers = 2;
  ReloadPolicy();
  Demand({{"CPU", 4}}, 1);
  ExpectUntouchedAs("four");
  EXPECT_EQ(launch_calls_.size(), 1);
}

TEST_F(Edits, MachinesGoToANewTypeThatDeclaresJustWhatTheyAre) {
  const Value first = Type("cpu").node_config;
  Type("cpu").node_config.Set("ImageId", "newer");
  ReloadPolicy();
  RenameType("cpu", "four");
  Type("four").node_config = first;
  ReloadPolicy();
  ExpectUntouchedAs("four");
}

TEST_F(Edits, ARenameIsSeenAfterARestart) {
  RenameType("cpu", "four");
  Restart();
  ExpectUntouchedAs("four");
}

TEST_F(Edits, ARenameIsSeenInTheTagsWhenTheStateIsLost) {
  RenameType("cpu", "four");
  saved_.reset();
  Restart();
  ExpectUntouchedAs("four");
}

TEST_F(Edits, ARenameIsSeenInRecordsOfFormatOne) {
  for (InstanceRecord& record : saved_->instances) record.launched_as = {Format1Spec(Type("cpu"))};
  saved_->specs.clear();
  RenameType("cpu", "four");
  Restart();
  ExpectUntouchedAs("four");
}

TEST_F(Edits, ATypeThatWasAlreadyThereTakesOverNoMachines) {
  Type("twin").resources = Type("cpu").resources;
  ReloadPolicy();
  DropType("cpu");
  ReloadPolicy();
  Run(absl::Minutes(3));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(Edits, MachinesOfARemovedTypeStillCountTowardTheBudget) {
  DropType("cpu");
  Type("other").resources = {{"CPU", 8}};
  Type("other").price_per_hour = 1;
  policy_.max_price_per_hour = 3;
  saved_.reset();
  Restart();
  Demand({{"CPU", 8}}, 3);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers("other"), 1);
  EXPECT_EQ(state().PricePerHour(), 3);
}

TEST_F(Edits, APriceFollowsTheFileOnlyWhileTheTypeIsTheSameMachine) {
  Type("cpu").price_per_hour = 2;
  ReloadPolicy();
  EXPECT_EQ(state().PricePerHour(), 4);
  Type("cpu").node_config.Set("InstanceType", "tiny");
  Type("cpu").price_per_hour = 0.1;
  ReloadPolicy();
  EXPECT_EQ(state().PricePerHour(), 4);
}

TEST_F(Edits, AMachineThatBootsDuringASlipIsSetUpAfterIt) {
  settings_.provider.needs_bootstrap = true;
  const Policy good = policy_;
  DropType("cpu");
  Restart();
  AddInstance("late", "cpu");
  Run(absl::Seconds(5));
  EXPECT_THAT(setups_, IsEmpty());
  policy_ = good;
  Demand({{"CPU", 4}}, 1);
  ReloadPolicy();
  Run();
  EXPECT_EQ(setups_.at(0).worker.id, "late");
}

// The same, with a placement group on each worker and a confirmed maximum of one.
class DrainingBundles : public Edits {
 protected:
  DrainingBundles() {
    for (RayNode& raylet : ray_.nodes) raylet.group_ids = {"group"};
    Run();
    Type("cpu").max_workers = 1;
    ReloadPolicy();
    Deliver(EditConfirmed{});
    Run(absl::Seconds(599));
  }
};

TEST_F(DrainingBundles, TheGroupWorksOnUntilItsTimeIsUpAndTheDeadlineComesBeforeTheEnd) {
  EXPECT_THAT(drains_, IsEmpty());
  Run(absl::Seconds(5));
  ASSERT_EQ(drains_.size(), 1);
  EXPECT_LT(drains_[0].request.deadline, now_);
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Seconds(2));
  EXPECT_EQ(terminated_.size(), 1);
}

TEST_F(DrainingBundles, OtherWorkGetsItsFullTimeOnceTheGroupIsGone) {
  for (RayNode& raylet : ray_.nodes) raylet.group_ids.clear();
  Run();
  ASSERT_EQ(drains_.size(), 1);
  EXPECT_EQ(drains_[0].request.deadline, now_ + absl::Minutes(10));
}

TEST_F(DrainingBundles, TheEditCanStillBeTakenBack) {
  Type("cpu").max_workers = 2;
  ReloadPolicy();
  ExpectUntouchedAs("cpu");
}

}  // namespace
}  // namespace autoscaler::reconciler
