// Instances that wait in a provider's queue, and that end at a time limit.

#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class LongWaits : public Scenario {
 protected:
  LongWaits() { Type("cpu").priority = 1; }

  // Every instance that has not been started stays in the queue.
  void Wait(absl::Duration duration) {
    for (const absl::Time end = now_ + duration; now_ < end; Run()) {
      for (auto& [id, instance] : cloud_) {
        if (instance.IsHead() || started_.contains(id)) continue;
        instance.running = false;
        instance.queued = Queued{"Resources"};
      }
    }
  }

  std::string FirstOf(const std::string& type) {
    for (const auto& [id, instance] : cloud_) {
      if (instance.NodeTypeName() == type) return id;
    }
    return "";
  }

  void Start(const std::string& id) {
    started_.insert(id);
    cloud_.at(id).queued.reset();
    cloud_.at(id).running = true;
  }

  std::set<std::string> started_;
};

TEST_F(LongWaits, TheBootTimeoutCountsFromTheEndOfTheWait) {
  Type("cpu").boot_timeout = absl::Minutes(5);
  Demand({{"CPU", 4}}, 1);
  Wait(absl::Minutes(20));
  Start(FirstOf("cpu"));
  Wait(absl::Minutes(4));
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_EQ(launch_calls_.size(), 1);
  Wait(absl::Minutes(2));
  EXPECT_THAT(Log(), HasSubstr("Ray did not join within"));
}

TEST_F(LongWaits, AnotherTypeIsTriedAndBothKeepTheirPlacesUntilOneStarts) {
  Type("other").resources = {{"CPU", 4}};
  Demand({{"CPU", 4}}, 1);
  Wait(absl::Minutes(4));
  EXPECT_EQ(Workers("other"), 0);
  Wait(absl::Minutes(40));
  EXPECT_EQ(launch_calls_.size(), 2);
  EXPECT_THAT(terminated_, IsEmpty());

  const std::string slow = FirstOf("cpu");
  Start(FirstOf("other"));
  Join(FirstOf("other"));
  Demand({}, 0);
  Wait(absl::Seconds(30));
  EXPECT_THAT(terminated_, ElementsAre(slow));
}

TEST_F(LongWaits, WorkThatNothingElseHoldsDoesNotKeepOtherWorkFromMoving) {
  Type("other").resources = {{"CPU", 4}};
  Type("gpu").resources = {{"GPU", 1}};
  ray_.demand.requests = {{.shape = {{{"CPU", 4}}}, .count = 5},
                          {.shape = {{{"GPU", 1}}}, .count = 1, .index = 1}};
  Wait(absl::Minutes(30));
  EXPECT_EQ(Workers("other"), 5);
  EXPECT_EQ(Workers("gpu"), 1);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(LongWaits, AtTheLimitTheWorkMovesOnceAndNotBack) {
  Type("other").resources = {{"CPU", 4}};
  policy_.max_workers = 1;
  Demand({{"CPU", 4}}, 1);
  Wait(absl::Hours(1));
  EXPECT_EQ(Workers("cpu"), 0);
  EXPECT_EQ(Workers("other"), 1);
  EXPECT_EQ(launch_calls_.size(), 2);
}

TEST_F(LongWaits, WhatNothingNeedsIsCancelled) {
  Type("other").resources = {{"CPU", 4}};
  Demand({{"CPU", 4}}, 2);
  Wait(absl::Minutes(15));
  ray_.demand.requests.clear();
  Wait(absl::Minutes(1));
  EXPECT_EQ(terminated_.size(), 4);
}

class TimeLimits : public Scenario {
 protected:
  void AddLimitedWorker(double free_cpus) {
    raylets_exit_ = false;
    AddWorker("old").available = {{"CPU", free_cpus}};
    cloud_.at("old").ends_at = end_;
  }

  const absl::Time end_ = now_ + absl::Hours(1);
};

TEST_F(TimeLimits, ABusyNodeIsDrainedOnceItsReplacementHasJoined) {
  AddLimitedWorker(0);
  Run(absl::Minutes(49));
  EXPECT_THAT(launch_calls_, IsEmpty());
  Run(absl::Minutes(3));
  ASSERT_EQ(launch_calls_.size(), 1);
  EXPECT_THAT(drains_, IsEmpty());

  const std::string replacement = launch_calls_[0].request_id + ".0";
  Join(replacement);
  MakeIdle(replacement);
  Run(absl::Minutes(7));
  ASSERT_EQ(drains_.size(), 1);
  EXPECT_EQ(drains_[0].instance_id, "old");
  EXPECT_EQ(drains_[0].request.deadline, end_ - absl::Seconds(15));
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(TimeLimits, WithoutAReplacementItIsDrainedAtTheLastMoment) {
  policy_.max_workers = 1;
  AddLimitedWorker(0);
  Run(absl::Minutes(56));
  EXPECT_THAT(drains_, IsEmpty());
  Run(absl::Minutes(1));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(TimeLimits, AMinimumIsKeptThroughout) {
  Type("cpu").min_workers = 1;
  AddLimitedWorker(4);
  MakeIdle("old");
  Run(absl::Minutes(52));
  ASSERT_EQ(launch_calls_.size(), 1);
  EXPECT_THAT(drains_, IsEmpty());
  Join(launch_calls_[0].request_id + ".0");
  Run(absl::Seconds(5));
  EXPECT_EQ(drains_.size(), 1);
  EXPECT_THAT(Log(), Not(HasSubstr("something else")));
}

TEST_F(TimeLimits, AnIdleNodeAtTheLimitGoesFirst) {
  Type("cpu").min_workers = Type("cpu").max_workers = 1;
  AddLimitedWorker(4);
  raylets_exit_ = true;
  MakeIdle("old");
  Run(absl::Minutes(51));
  EXPECT_THAT(terminated_, ElementsAre("old"));
  EXPECT_EQ(launch_calls_.size(), 1);
}

}  // namespace
}  // namespace autoscaler::reconciler
