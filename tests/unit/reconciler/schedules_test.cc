#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// The window is from 08:00 to 09:00 UTC, and the test begins at 07:00.
class Scheduling : public Scenario {
 protected:
  Scheduling() { now_ = absl::UnixEpoch() + absl::Hours(24 * 100 + 7); }

  Schedule::Limits& InWindow() {
    policy_.schedules = {{.name = "morning", .from = absl::Hours(8), .to = absl::Hours(9)}};
    return policy_.schedules.front().node_types["cpu"];
  }
  void RunUntil(absl::Duration time_of_day) {
    Run(absl::UnixEpoch() + absl::Hours(24 * 100) + time_of_day - now_);
  }
};

TEST_F(Scheduling, NodesAreLaunchedAheadByTheMeasuredBootTimeAlsoAfterARestart) {
  InWindow().min_workers = 2;
  Demand({{"CPU", 4}}, 1);
  Run(absl::Minutes(16));
  JoinAll();
  Demand({}, 0);
  MakeIdle(ray_.nodes.back().instance_id);
  Run(absl::Minutes(1));
  Restart();
  RunUntil(absl::Hours(7) + absl::Minutes(39));
  EXPECT_EQ(Workers(), 0);
  RunUntil(absl::Hours(7) + absl::Minutes(41));
  EXPECT_EQ(Workers(), 2);
}

TEST_F(Scheduling, NodesThatBootSoonerThanExpectedWaitForTheWindowAndGoAfterIt) {
  InWindow().min_workers = 1;
  RunUntil(absl::Hours(7) + absl::Minutes(55) + absl::Seconds(10));
  JoinAll();
  MakeIdle(ray_.nodes.back().instance_id);
  RunUntil(absl::Hours(9) - absl::Seconds(1));
  EXPECT_THAT(launch_calls_, SizeIs(1));
  EXPECT_EQ(Workers(), 1);
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 0);
}

TEST_F(Scheduling, ALowerMaximumEndsNoWorkAndMakesNoneInfeasible) {
  InWindow().max_workers = 0;
  AddWorker("busy");
  occupants_["busy"] = {{.kind = OccupantKind::kTask}};
  RunUntil(absl::Hours(8));
  Demand({{"CPU", 4}}, 1);
  RunUntil(absl::Hours(8) + absl::Minutes(59));
  ASSERT_THAT(drains_, SizeIs(1));
  EXPECT_EQ(drains_[0].request.deadline, std::nullopt);
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(launch_calls_, IsEmpty());
  ASSERT_THAT(state().plan.unplaced, SizeIs(1));
  EXPECT_EQ(state().plan.unplaced[0].cause, UnplacedCause::kLimit);
  EXPECT_THAT(state().plan.unplaced[0].reason,
              HasSubstr("max_workers: 0 under the schedule morning"));
  Run(absl::Minutes(2));
  EXPECT_THAT(launch_calls_, SizeIs(1));
}

TEST_F(Scheduling, ANodeWhoseActorOrPlacementGroupOutlastsTheWindowStays) {
  InWindow().max_workers = 0;
  AddWorker("busy").group_ids = {"g"};
  AddWorker("serving");
  occupants_["serving"] = {{.kind = OccupantKind::kActor}};
  RunUntil(absl::Hours(9) + absl::Minutes(1));
  EXPECT_THAT(drains_, IsEmpty());
  EXPECT_EQ(state().nodes.at("busy").record.phase, Phase::kRunning);
  EXPECT_EQ(state().nodes.at("serving").record.phase, Phase::kRunning);
}

TEST_F(Scheduling, GoesByTheSystemsClockWhenThatIsStepped) {
  InWindow().min_workers = 1;
  Run();
  Deliver(WallClockSet{absl::Hours(1)});
  Run();
  EXPECT_EQ(Workers(), 1);
  EXPECT_THAT(state().open_schedules, ElementsAre("morning"));
}

}  // namespace
}  // namespace autoscaler::reconciler
