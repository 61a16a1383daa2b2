#include <utility>

#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Spares : public Scenario {
 protected:
  Spares() { Type("cpu").spare_workers = 2; }

  void LetAllIdle() {
    JoinAll();
    for (const auto& [id, instance] : cloud_) MakeIdle(id);
  }
};

TEST_F(Spares, AreKeptOnTopOfWhatIsInUse) {
  AddWorker("busy");
  Run();
  EXPECT_EQ(Workers(), 3);
  EXPECT_THAT(Log(), HasSubstr("Launching 2 cpu: for spare_workers"));
  Run(absl::Minutes(5));
  LetAllIdle();
  Run(absl::Hours(1));
  EXPECT_EQ(Workers(), 2);
  EXPECT_THAT(launch_calls_, SizeIs(1));
}

TEST_F(Spares, AreReplacedAsSoonAsWorkIsToTakeThem) {
  Run();
  LetAllIdle();
  Run(absl::Seconds(5));
  Demand({{"CPU", 4}}, 3);
  Run(absl::Seconds(20));
  EXPECT_EQ(Workers(), 5);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Spares, CountTowardTheMinimumAndStayWithinTheLimits) {
  Type("cpu").min_workers = 2;
  Type("cpu").max_workers = 3;
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 2);
  JoinAll();
  Run(absl::Minutes(1));
  EXPECT_EQ(Workers(), 3);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(Spares, DoNotLiftTheUpscalingSpeed) {
  Demand({{"CPU", 4}}, 50);
  Run(absl::Seconds(20));
  EXPECT_EQ(Workers(), 5);
}

TEST_F(Spares, GiveWayToWorkOfAnotherType) {
  for (const bool is_budget : {false, true}) {
    policy_.max_workers = is_budget ? 100 : 2;
    policy_.max_price_per_hour = is_budget ? 2 : 100;
    Type("gpu").resources = {{"GPU", 1}};
    Type("gpu").price_per_hour = Type("cpu").price_per_hour = 1;
    std::erase_if(cloud_, [](const auto& entry) { return entry.first != "head"; });
    ray_.nodes.resize(1);
    saved_ = Records();
    Demand({}, 0);
    Restart();
    Run();
    LetAllIdle();
    Run(absl::Seconds(5));
    ASSERT_EQ(Workers("cpu"), 2);
    Demand({{"GPU", 1}}, 1);
    Run(absl::Minutes(5));
    const size_t launches = launch_calls_.size();
    EXPECT_EQ(Workers("gpu"), 1);
    EXPECT_EQ(Workers("cpu"), 1);
    Run(absl::Minutes(10));
    EXPECT_THAT(launch_calls_, SizeIs(launches));
    EXPECT_THAT(std::exchange(terminated_, {}), SizeIs(1));
  }
}

TEST_F(Spares, StayWhileAnotherTypeIsAtItsOwnLimit) {
  Type("gpu").resources = {{"GPU", 1}};
  Type("gpu").max_workers = 1;
  Demand({{"GPU", 1}}, 10);
  Run(absl::Minutes(5));
  EXPECT_EQ(Workers("cpu"), 2);
}

}  // namespace
}  // namespace autoscaler::reconciler
