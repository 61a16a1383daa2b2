#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "tests/planner/checks/generator.h"
#include "tests/planner/checks/verifier.h"
#include "tests/planner/checks/yardsticks.h"

namespace autoscaler::checks {
namespace {

using testing::IsEmpty;

// AUTOSCALER_TEST_SCALE multiplies the number of seeds.
uint64_t Seeds(uint64_t usual) {
  const char* scale = std::getenv("AUTOSCALER_TEST_SCALE");
  return usual * (scale == nullptr ? 1 : std::stoull(scale));
}

std::map<std::string, int64_t> LaunchCounts(const Plan& plan) {
  std::map<std::string, int64_t> counts;
  for (const auto& [type, target] : plan.launch) counts[type] = target.count;
  return counts;
}

TEST(AnyCase, PlanBreaksNoRule) {
  for (uint64_t seed = 0; seed < Seeds(3000); ++seed) {
    const Case input = AnyCase(seed);
    EXPECT_THAT(Violations(input, input.Planned()), IsEmpty()) << "seed " << seed;
  }
}

TEST(AnyCase, PlanningAgainLaunchesAndCancelsNothing) {
  for (uint64_t seed = 0; seed < Seeds(2000); ++seed) {
    const Case input = AnyCase(seed);
    Plan first = input.Planned();
    // An idle node holds its place under the limits until its drain is accepted.
    std::erase_if(first.terminate,
                  [](const Removal& one) { return one.cause == RemovalCause::kIdle; });
    const Plan second = After(input, first).Planned();
    EXPECT_THAT(LaunchCounts(second), IsEmpty()) << "seed " << seed;
    EXPECT_EQ(std::ranges::count(second.terminate, RemovalCause::kNotNeeded, &Removal::cause), 0)
        << "seed " << seed;
  }
}

TEST(AnyCase, OrderOfDemandDoesNotMatter) {
  for (uint64_t seed = 0; seed < Seeds(500); ++seed) {
    Case input = AnyCase(seed);
    const Plan forward = input.Planned();
    Demand& demand = input.snapshot.demand;
    std::ranges::reverse(demand.requests);
    std::ranges::reverse(demand.floor);
    std::ranges::reverse(demand.groups);
    for (Group& group : demand.groups) std::ranges::reverse(group.alternatives.front());
    const Plan backward = input.Planned();
    EXPECT_EQ(LaunchCounts(forward), LaunchCounts(backward)) << "seed " << seed;
    EXPECT_EQ(forward.terminate.size(), backward.terminate.size()) << "seed " << seed;
  }
}

TEST(Verifier, CatchesAnOverfullNodeAndAMissingLaunch) {
  const Case input = MixedWorkload(1, 4, 100);
  Plan overfull = input.Planned();
  overfull.placements.front().holds.front().count += 200;
  EXPECT_THAT(Violations(input, overfull), testing::Contains(testing::HasSubstr("overflows")));
  Plan missing = input.Planned();
  missing.launch.erase(missing.launch.begin());
  EXPECT_THAT(Violations(input, missing), testing::Contains(testing::HasSubstr("too few hosts")));
}

TEST(TinyCase, PlanIsAsGoodAsBruteForce) {
  uint64_t cautious = 0;
  for (uint64_t seed = 0; seed < Seeds(2000); ++seed) {
    const Case input = TinyCase(seed);
    const Plan plan = input.Planned();
    const Optimum optimum = BruteForce(input);
    int64_t unplaced = 0;
    for (const Unplaced& entry : plan.unplaced) unplaced += entry.count;
    // A budget is not staked on a packing that Ray is unlikely to find.
    if (plan.limit_may_bind && input.policy.max_price_per_hour && unplaced > optimum.unplaced) {
      ++cautious;
      continue;
    }
    EXPECT_EQ(unplaced, optimum.unplaced) << "seed " << seed;
    // Room for Ray's own placement is worth a higher price; limits_test.cc covers that.
    if (plan.limit_may_bind) continue;
    // Fewer nodes may cost 1% more.
    EXPECT_LE(plan.launch_price_per_hour, 1.01 * optimum.price) << "seed " << seed;
  }
  EXPECT_LE(cautious, Seeds(2));
}

void ExpectWithinThreePercentOfALowerBound(uint64_t seed) {
  const Case input = MixedWorkload(seed, 6 + 5 * static_cast<int>(seed % 4), 1000 << (seed % 3));
  const Plan plan = input.Planned();
  EXPECT_THAT(Violations(input, plan), IsEmpty()) << "seed " << seed;
  const double ratio = plan.launch_price_per_hour / LowerBound(input);
  EXPECT_THAT(ratio, testing::AllOf(testing::Ge(1 - 1e-9), testing::Le(1.03))) << "seed " << seed;
}

TEST(MixedWorkload, FleetIsWithinThreePercentOfALowerBound) {
  for (uint64_t seed = 0; seed < Seeds(12); ++seed) ExpectWithinThreePercentOfALowerBound(seed);
}

// Their cheapest fleets need loads that are far from any that a greedy fill makes.
TEST(MixedWorkload, LoadsThatGreedMissesAreFound) {
  for (const uint64_t seed : {34, 87, 345}) ExpectWithinThreePercentOfALowerBound(seed);
}

TEST(MixedWorkload, SmallFleetIsWithinFivePercentOfTheCheapest) {
  for (uint64_t seed = 0; seed < Seeds(20); ++seed) {
    const Case input = MixedWorkload(seed, 4, 40);
    const double ratio = input.Planned().launch_price_per_hour / LeastPrice(input);
    EXPECT_THAT(ratio, testing::AllOf(testing::Ge(1 - 1e-9), testing::Le(1.05))) << "seed " << seed;
  }
}

TEST(MixedWorkload, StaysStableWhenDemandChangesWhileNodesBoot) {
  for (uint64_t seed = 0; seed < Seeds(10); ++seed) {
    Case input = MixedWorkload(seed, 10, 1000);
    input = After(input, input.Planned());
    input.snapshot.demand.requests[0].count *= 2;
    input.snapshot.demand.requests[1].count = 1;
    const Plan changed = input.Planned();
    EXPECT_THAT(Violations(input, changed), IsEmpty()) << "seed " << seed;
    const Plan again = After(input, changed).Planned();
    EXPECT_TRUE(again.launch.empty() && again.terminate.empty()) << "seed " << seed;
  }
}

TEST(MixedWorkload, ThousandsOfShapesArePlannedWhole) {
  const Case input = MixedWorkload(7, 3000, 9000);
  const Plan plan = input.Planned();
  EXPECT_TRUE(plan.unplaced.empty());
  EXPECT_THAT(Violations(input, plan), IsEmpty());
}

// A plan that places everything under one limit proves that it all fits under any higher one.
TEST(GroupWorkload, AHigherLimitLeavesNoGroupOut) {
  for (uint64_t seed = 0; seed < Seeds(4); ++seed) {
    Case input = GroupWorkload(seed);
    bool has_fitted = false;
    for (input.policy.max_workers = 70; input.policy.max_workers <= 110;
         ++input.policy.max_workers) {
      const Plan plan = input.Planned();
      EXPECT_THAT(Violations(input, plan), IsEmpty()) << "seed " << seed;
      EXPECT_TRUE(plan.unplaced.empty() || !has_fitted)
          << "seed " << seed << ", max_workers " << input.policy.max_workers;
      has_fitted |= plan.unplaced.empty();
    }
    EXPECT_TRUE(has_fitted) << "seed " << seed;
  }
}

}  // namespace
}  // namespace autoscaler::checks
