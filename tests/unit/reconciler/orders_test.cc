#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Ordering : public Scenario {
 protected:
  void Order() { Deliver(ControlsChanged{controls_}); }
  void SetPause(std::optional<Pause> pause) {
    controls_.pause = pause;
    Order();
  }
  void OrderDrain(const std::string& id, std::optional<absl::Duration> deadline = {},
                  bool as_outdated = false) {
    controls_.drains[id] = {now_, deadline, as_outdated};
    Order();
  }
  void AddBusy(const std::string& id, OccupantKind kind = OccupantKind::kActor) {
    AddWorker(id);
    occupants_[id] = {{.kind = kind, .id = id}};
  }

  Controls controls_;
};

TEST_F(Ordering, APauseHoldsLaunchesAndRemovalsUntilItsEnd) {
  Run();
  SetPause(Pause{.until = now_ + absl::Minutes(10)});
  AddWorker("idle");
  MakeIdle("idle");
  AddWorker("dead");
  Run();
  Raylet("dead").status = NodeStatus::kDead;
  Type("gpu").resources = {{"GPU", 1}};
  ReloadPolicy();
  Demand({{"GPU", 1}}, 1);
  Run(absl::Minutes(9));
  EXPECT_THAT(launch_calls_, IsEmpty());
  EXPECT_THAT(drains_, IsEmpty());
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_EQ(Workers("gpu"), 1);
  EXPECT_EQ(Workers("cpu"), 0);
  EXPECT_THAT(Log(), HasSubstr("Scaling has resumed"));
}

TEST_F(Ordering, APauseOfRemovalsGoesOnLaunching) {
  Run();
  SetPause(Pause{.removals_only = true});
  Demand({{"CPU", 4}}, 2);
  Run();
  EXPECT_EQ(Workers(), 2);
  Demand({}, 0);
  Run(absl::Hours(1));
  EXPECT_THAT(terminated_, IsEmpty());
  SetPause(std::nullopt);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 0);
}

TEST_F(Ordering, AMachineThatWasBoughtBeforeAPauseIsSetUp) {
  settings_.provider.needs_bootstrap = true;
  Run();
  SetPause(Pause());
  AddInstance("bought", "cpu");
  Run(absl::Seconds(5));
  EXPECT_THAT(setups_, SizeIs(1));
}

TEST_F(Ordering, APauseEndsNoWorkAtTheDeadlineOfAnEarlierDrain) {
  AddBusy("busy");
  Run();
  Type("cpu").max_workers = 0;
  ReloadPolicy();
  Run(absl::Minutes(3));
  ASSERT_THAT(drains_, SizeIs(1));
  SetPause(Pause());
  Run(absl::Hours(1));
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Ordering, ANoticeOfTheCloudIsHeededDuringAPause) {
  AddBusy("spot");
  Run();
  SetPause(Pause());
  cloud_["spot"].interruption = {now_ + absl::Minutes(2), "reclaimed"};
  Run(absl::Seconds(3));
  EXPECT_THAT(drains_, SizeIs(1));
}

TEST_F(Ordering, ADrainLetsTheWorkFinishHoweverLongItTakes) {
  Type("cpu").min_workers = 1;
  AddBusy("busy");
  Run();
  OrderDrain("busy");
  Run(absl::Hours(1));
  Restart();
  Order();
  Run(absl::Hours(1));
  ASSERT_THAT(drains_, SizeIs(1));
  EXPECT_EQ(drains_[0].request.kind, DrainKind::kForced);
  EXPECT_EQ(drains_[0].request.deadline, std::nullopt);
  EXPECT_THAT(terminated_, ::testing::Not(::testing::Contains("busy")));
  EXPECT_THAT(launch_calls_, ::testing::Not(IsEmpty()));
  Raylet("busy").status = NodeStatus::kDead;
  Run(absl::Seconds(2));
  EXPECT_THAT(terminated_, ::testing::Contains("busy"));
}

TEST_F(Ordering, ALaunchForTheWorkOfADrainedNodeDoesNotBlameAPreemption) {
  AddBusy("busy");
  Run();
  OrderDrain("busy", absl::Minutes(5));
  Run(absl::Minutes(1));
  EXPECT_THAT(Log(), HasSubstr("to take over from nodes that are being drained"));
  EXPECT_THAT(Log(), ::testing::Not(HasSubstr("preempted")));
}

TEST_F(Ordering, ADeadlineCanBeGivenLaterAndLifted) {
  AddBusy("busy");
  Run();
  SetPause(Pause());
  OrderDrain("busy");
  Run(absl::Minutes(20));
  OrderDrain("busy", absl::Minutes(2));
  Run(absl::Minutes(1));
  OrderDrain("busy");
  Run(absl::Minutes(20));
  EXPECT_THAT(terminated_, IsEmpty());
  OrderDrain("busy", absl::Minutes(30));
  Run(absl::Minutes(29));
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, ElementsAre("busy"));
}

TEST_F(Ordering, RayIsNotToldWhileADriverOrAPlacementGroupIsThere) {
  AddBusy("driver", OccupantKind::kDriver);
  MakeIdle("driver");
  Raylet("driver").idle_for = absl::ZeroDuration();
  AddBusy("group", OccupantKind::kGroup);
  Raylet("group").group_ids = {"g"};
  Run();
  OrderDrain("driver");
  OrderDrain("group");
  Run(absl::Hours(1));
  EXPECT_THAT(drains_, IsEmpty());
  EXPECT_THAT(state().cordons, SizeIs(2));
  occupants_["driver"].clear();
  Raylet("group").group_ids.clear();
  Run(absl::Seconds(5));
  EXPECT_THAT(drains_, SizeIs(2));
  EXPECT_THAT(Log(), ::testing::Not(HasSubstr("Keeping")));
}

TEST_F(Ordering, AnOrderIsNotForALaterMachineWithTheSameId) {
  AddBusy("host");
  Run();
  OrderDrain("host", absl::ZeroDuration());
  Run(absl::Seconds(10));
  ASSERT_THAT(terminated_, ElementsAre("host"));
  Run(absl::Minutes(5));
  AddBusy("host");
  Run(absl::Minutes(5));
  EXPECT_THAT(drains_, SizeIs(1));
}

TEST_F(Ordering, OutdatedNodesGoOneAtATimeAndOnlyOnceTheNewNodeHasJoined) {
  Type("cpu").min_workers = 3;
  for (const char* id : {"a", "b", "c"}) AddBusy(id);
  Run();
  Type("cpu").node_config = Value::Map{{"image", "new"}};
  ReloadPolicy();
  for (const char* id : {"a", "b", "c"}) OrderDrain(id, absl::Minutes(1), /*as_outdated=*/true);
  Run(absl::Minutes(10));
  EXPECT_THAT(terminated_, ElementsAre("a"));
  EXPECT_THAT(drains_, SizeIs(1));
  SetPause(Pause());
  JoinAll();
  Run(absl::Minutes(10));
  EXPECT_THAT(drains_, SizeIs(1));
  SetPause(std::nullopt);
  Run(absl::Seconds(55));
  EXPECT_THAT(drains_, SizeIs(2));
  EXPECT_THAT(terminated_, ElementsAre("a"));
  Run(absl::Minutes(1));
  EXPECT_THAT(terminated_, ElementsAre("a", "b"));
}

TEST_F(Ordering, TheDeadlineOfAnOutdatedNodeCanBeMovedAndLifted) {
  AddBusy("old");
  Run();
  Type("cpu").node_config = Value::Map{{"image", "new"}};
  ReloadPolicy();
  for (const int minutes : {2, 10}) {
    OrderDrain("old", absl::Minutes(minutes), /*as_outdated=*/true);
    Run(absl::Minutes(minutes - 1));
  }
  OrderDrain("old", std::nullopt, /*as_outdated=*/true);
  Run(absl::Minutes(20));
  EXPECT_THAT(drains_, SizeIs(1));
  EXPECT_THAT(terminated_, ::testing::Not(::testing::Contains("old")));
}

}  // namespace
}  // namespace autoscaler::reconciler
