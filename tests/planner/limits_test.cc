// How plans spend `max_workers` and the budget.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/planner/checks/bursts.h"
#include "tests/planner/checks/scatter.h"
#include "tests/planner/checks/verifier.h"

namespace autoscaler::checks {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

constexpr double kGiB = 1 << 30;

int64_t UnplacedCount(const Plan& plan) {
  int64_t count = 0;
  for (const Unplaced& entry : plan.unplaced) count += entry.count;
  return count;
}

// Tries limits from well below what the work needs to just above, on workers and on the price.
void ExpectNoLessThanTheLargestAlone(const Case& unlimited) {
  const double price = *unlimited.policy.FindType(kLargestType)->price_per_hour;
  for (const auto& [share, is_budget] :
       {std::pair(0.5, false), std::pair(1.0, false), std::pair(0.5, true), std::pair(1.0, true)}) {
    const double nodes = std::ceil(share * LargestNodesNeeded(unlimited));
    SCOPED_TRACE(testing::Message() << (is_budget ? "a budget for " : "max_workers ") << nodes);
    Case input = unlimited;
    if (is_budget) {
      input.policy.max_price_per_hour = nodes * price;
    } else {
      input.policy.max_workers = static_cast<int64_t>(nodes);
    }
    const Plan plan = input.Planned();
    EXPECT_THAT(Violations(input, plan), IsEmpty());
    EXPECT_LE(UnplacedCount(plan), UnplacedCount(WithLargestTypeAlone(input).Planned()));
  }
}

TEST(BindingLimit, ManyShapesGetNoLessThanFromTheLargestTypeAlone) {
  for (const int shapes : {3, 10, 100, 300, 1000}) {
    SCOPED_TRACE(testing::Message() << shapes << " shapes");
    ExpectNoLessThanTheLargestAlone(ManyShapes(shapes, shapes));
  }
}

TEST(BindingLimit, GroupsGetNoLessThanFromTheLargestTypeAlone) {
  for (const int groups : {5, 20, 100}) {
    SCOPED_TRACE(testing::Message() << groups << " groups");
    ExpectNoLessThanTheLargestAlone(ManyGroups(groups, groups));
  }
}

TEST(BindingLimit, ManyShapesFillTheNodesThatTheLimitAllows) {
  for (const int shapes : {100, 250, 1000}) {
    Case input = WithLargestTypeAlone(ManyShapes(1, shapes));
    const double nodes = LargestNodesNeeded(input);
    EXPECT_LE(input.Planned().launch.at(kLargestType).count, 1.05 * nodes + 1) << shapes;
    // The three quarters of the requests that take one or two CPUs take half of all.
    input.policy.max_workers = static_cast<int64_t>(std::ceil(nodes / 2));
    int64_t requests = 0;
    for (const Request& request : input.snapshot.demand.requests) requests += request.count;
    EXPECT_LE(UnplacedCount(input.Planned()), requests / 3) << shapes;
  }
}

TEST(BindingLimit, RequestResourcesGetsNoLessThanFromTheLargestTypeAlone) {
  Case input = ManyShapes(1, 300);
  const double nodes = LargestNodesNeeded(input);
  std::swap(input.snapshot.demand.floor, input.snapshot.demand.requests);
  input.policy.max_workers = static_cast<int64_t>(nodes) + 2;
  EXPECT_THAT(input.Planned().unplaced, IsEmpty());
}

TEST(BindingLimit, APlanThatNoLimitCanBindRunsHoweverItIsPlaced) {
  int tried = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const Case input = TinyCase(seed);
    const Plan plan = input.Planned();
    if (plan.limit_may_bind || !plan.unplaced.empty()) continue;
    ++tried;
    for (uint64_t order = 0; order < 4; ++order) {
      EXPECT_EQ(LeftWaitingWhenScattered(input, order), 0) << "seed " << seed;
    }
  }
  EXPECT_GT(tried, 500);
}

TEST(BindingLimit, ABurstThatTheLargestTypeIsSureToHoldRunsHoweverItIsPlaced) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Case input = ManyShapes(seed, 2 + static_cast<int>(seed % 5));
    for (Request& request : input.snapshot.demand.requests) request.count *= 20;
    // The largest type runs out of CPUs first, and then has at most 3 of its 64 free.
    const double nodes =
        std::ceil(LargestNodesNeeded(input) * 64 / 61) + static_cast<double>(seed % 3);
    if (seed % 2 == 0) {
      input.policy.max_workers = static_cast<int64_t>(nodes);
    } else {
      input.policy.max_price_per_hour =
          nodes * *input.policy.FindType(kLargestType)->price_per_hour;
    }
    EXPECT_EQ(LeftWaitingWhenScattered(input, seed), 0) << "seed " << seed;
  }
}

// 640 CPUs. With `heavy_gibibytes` of 8, half of them go with more memory than c5 and m5 have.
Case TwoShapes(double heavy_gibibytes, int64_t max_workers) {
  Case input = ManyShapes(1, 0);
  input.policy.max_workers = max_workers;
  input.snapshot.demand.requests = {
      {{{{"CPU", 1}, {"memory", kGiB}}}, 320, 0},
      {{{{"CPU", 2}, {"memory", 2 * heavy_gibibytes * kGiB}}}, 160, 1}};
  return input;
}

TEST(BindingLimit, FleetGetsRoomierAsTheLimitGetsTighter) {
  const Plan free = TwoShapes(8, 100'000).Planned();
  const Plan loose = TwoShapes(8, 30).Planned();
  const Plan tight = TwoShapes(8, 13).Planned();
  const Plan exact = TwoShapes(8, 10).Planned();
  EXPECT_FALSE(loose.limit_may_bind);
  EXPECT_EQ(loose.launch_price_per_hour, free.launch_price_per_hour);
  EXPECT_TRUE(tight.limit_may_bind);
  EXPECT_GT(tight.launch_price_per_hour, loose.launch_price_per_hour);
  EXPECT_LT(tight.launch_price_per_hour, exact.launch_price_per_hour);
  EXPECT_THAT(exact.launch, ElementsAre(Key(kLargestType)));
}

TEST(BindingLimit, MemoryThatTheWorkCannotUseIsNotBought) {
  for (const int64_t max_workers : {5, 10}) {
    EXPECT_THAT(TwoShapes(2, max_workers).Planned().launch, ElementsAre(Key("c5.64")));
  }
}

TEST(BindingLimit, SmallerTypesStandInForTheLargest) {
  Case sold_out = TwoShapes(8, 10);
  sold_out.fleet.unavailable_types[kLargestType] = "sold out";
  Case capped = TwoShapes(8, 10);
  std::ranges::find(capped.policy.node_types, kLargestType, &NodeType::name)->max_workers = 4;
  for (const Case& input : {sold_out, capped}) {
    const Plan plan = input.Planned();
    EXPECT_THAT(Violations(input, plan), IsEmpty());
    EXPECT_LT(UnplacedCount(plan), 30);
  }
}

TEST(BindingLimit, SmallBootingNodesMakeWayForLargeOnes) {
  Case input = TwoShapes(8, 10);
  input.fleet.replicas = {{"i-0", "c5.4", ReplicaState::kBooting},
                          {"i-1", kLargestType, ReplicaState::kBooting}};
  const Plan plan = input.Planned();
  EXPECT_THAT(plan.unplaced, IsEmpty());
  EXPECT_THAT(plan.terminate, ElementsAre(testing::Field(&Removal::instance_id, "i-0")));
}

}  // namespace
}  // namespace autoscaler::checks
