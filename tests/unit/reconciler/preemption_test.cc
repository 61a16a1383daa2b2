#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Preemption : public Scenario {
 protected:
  // It has 16 CPUs, of which `used` are taken.
  void GiveNotice(double used) {
    Type("spot").resources = {{"CPU", 16}};
    AddInstance("doomed", "spot");
    Join("doomed", {{"CPU", 16}}).available = {{"CPU", 16 - used}};
    Run();
    Raylet("doomed").status = NodeStatus::kDraining;
    Run(absl::Seconds(3));
  }
};

TEST_F(Preemption, BuysForTheWorkAndNotForTheNode) {
  GiveNotice(3);
  EXPECT_EQ(Workers("cpu"), 1);
  EXPECT_EQ(launch_calls_.size(), 1);
  EXPECT_THAT(Log(), HasSubstr("to take over from nodes that are being drained"));
}

TEST_F(Preemption, BuysNothingWhereTheWorkFitsOnARunningNode) {
  AddWorker("roomy").available = {{"CPU", 3}};
  GiveNotice(3);
  EXPECT_THAT(launch_calls_, IsEmpty());
}

TEST_F(Preemption, FallsBackOnSmallerTypes) {
  launch_errors_["spot"] = ProviderError(ErrorKind::kNoCapacity, "sold out");
  GiveNotice(16);
  EXPECT_EQ(Workers("cpu"), 4);
  EXPECT_THAT(state().plan.unplaced, IsEmpty());
}

TEST_F(Preemption, TurnsToAnotherTypeWhereTheNodeHoldsTheLastPlaceOfItsOwn) {
  Type("spot").max_workers = 1;
  GiveNotice(16);
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers("cpu"), 4);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Preemption, BuysNoAcceleratorsForCpuWorkThatIsLeftOnAGpuNode) {
  Type("gpu").resources = {{"CPU", 16}, {"GPU", 1}};
  Type("gpu").labels = {{"team", "ml"}};
  launch_errors_["cpu"] = ProviderError(ErrorKind::kNoCapacity, "sold out");
  AddInstance("doomed", "gpu");
  Join("doomed", {{"CPU", 16}, {"GPU", 1}, {"memory", 1e9}}).available = {{"GPU", 1}};
  Run();
  Raylet("doomed").status = NodeStatus::kDraining;
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers("gpu"), 1);
  EXPECT_EQ(launch_calls_.at(0).node_type.name, "cpu");
}

TEST_F(Preemption, TheReplacementWaitsForTheWorkPastItsIdleTimeout) {
  GiveNotice(4);
  JoinAll();
  MakeIdle(ray_.nodes.back().instance_id);
  Run(absl::Minutes(2));
  Raylet("doomed").status = NodeStatus::kDead;
  Run(absl::Seconds(5));
  EXPECT_THAT(terminated_, ElementsAre("doomed"));
  EXPECT_EQ(launch_calls_.size(), 1);
}

TEST_F(Preemption, AFarDeadlineIsBoughtForOnlyAsItNears) {
  RayNode& raylet = AddWorker("doomed");
  Run();
  raylet.status = NodeStatus::kDraining;
  raylet.drain_deadline = now_ + absl::Hours(1);
  Run(absl::Minutes(49));
  EXPECT_THAT(launch_calls_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_EQ(launch_calls_.size(), 1);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Preemption, NodesThatOthersHaveDrainedAreNoOutage) {
  for (const char* id : {"a", "b", "c", "d", "e"}) AddWorker(id);
  Run();
  for (RayNode& raylet : ray_.nodes) {
    if (raylet.IsHead()) continue;
    raylet.status = NodeStatus::kDead;
    raylet.was_drained = true;
    raylet.death_reason = "maintenance";
  }
  Run(absl::Minutes(1));
  EXPECT_EQ(terminated_.size(), 5);
  EXPECT_THAT(Log(), HasSubstr("something else has drained it: maintenance"));
  EXPECT_THAT(state().backoffs, IsEmpty());
}

TEST_F(Preemption, ButNotForEver) {
  GiveNotice(4);
  JoinAll();
  MakeIdle(ray_.nodes.back().instance_id);
  Run(absl::Minutes(11));
  EXPECT_EQ(Workers("cpu"), 0);
  EXPECT_EQ(Workers("spot"), 1);
}

}  // namespace
}  // namespace autoscaler::reconciler
