#include "tests/unit/planner/planner_fixture.h"

namespace autoscaler {
namespace {

using CpuWork = PlannerTest;
using testing::HasSubstr;

TEST_F(CpuWork, WaitsAtTheLimitOfThePlainType) {
  for (const char* accelerator : {"GPU", "TPU", "neuron_cores"}) {
    policy_.node_types.clear();
    snapshot_.demand = {};
    Type("fast", {{"CPU", 4}, {accelerator, 1}}).price_per_hour = 1;
    Type("plain", {{"CPU", 4}}, 2).price_per_hour = 9;
    Ask(3, {{"CPU", 4}});
    EXPECT_EQ(Launched(), (Launches{{"plain", 2}})) << accelerator;
    EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kLimit);
    EXPECT_EQ(OnlyUnplaced().node_type, "plain");
    EXPECT_THAT(OnlyUnplaced().reason, HasSubstr("fast has accelerators"));
    policy_.node_types[0].launch_for_cpu_work = true;
    EXPECT_EQ(Launched(), (Launches{{"fast", 1}, {"plain", 2}})) << accelerator;
  }
}

TEST_F(CpuWork, WaitsWhileThePlainTypeIsSoldOutAndSoDoesRequestResources) {
  Type("gpu", {{"CPU", 96}, {"GPU", 8}});
  Type("plain", {{"CPU", 4}});
  extra_.unavailable_types["plain"] = "sold out";
  Ask(1, {{"CPU", 1}});
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBackOff);
  Floor(8, {{"CPU", 1}});
  EXPECT_EQ(Launched(), Launches());
}

TEST_F(CpuWork, BuysAcceleratorsIfNoOtherTypeCouldEverHoldIt) {
  Type("gpu", {{"CPU", 96}, {"GPU", 8}});
  Type("off", {{"CPU", 96}}, 0);
  Type("plain", {{"CPU", 4}});
  Ask(1, {{"CPU", 8}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}}));
}

TEST_F(CpuWork, BuysAcceleratorsThatAnEarlierSelectorAsksFor) {
  Type("gpu", {{"CPU", 4}, {"GPU", 1}}).labels = {{"zone", "a"}};
  Type("plain", {{"CPU", 4}}, 1).labels = {{"zone", "b"}};
  Shape& shape = Ask(2, {{"CPU", 4}});
  shape.selectors = {{{"zone", false, {"a"}}}, {{"zone", false, {"b"}}}};
  EXPECT_EQ(Launched(), (Launches{{"gpu", 2}}));
  std::swap(shape.selectors[0], shape.selectors[1]);
  EXPECT_EQ(Launched(), (Launches{{"plain", 1}}));
}

TEST_F(CpuWork, UsesRoomOnAcceleratorNodesThatRunButKeepsNoneBooting) {
  Type("gpu", {{"CPU", 4}, {"GPU", 1}});
  Type("plain", {{"CPU", 4}});
  extra_.unavailable_types["plain"] = "sold out";
  Node("a", "gpu");
  Booting("gpu", 1);
  Ask(9, {{"CPU", 1}});
  EXPECT_EQ(Launched(), Launches());
  EXPECT_EQ(Removed(), Ids{"b0"});
  EXPECT_EQ(OnlyUnplaced().count, 5);
}

TEST_F(CpuWork, FillsCheapAcceleratorNodesButAddsNone) {
  Type("gpu", {{"CPU", 16}, {"GPU", 4}}).price_per_hour = 1;
  Type("plain", {{"CPU", 16}}).price_per_hour = 2;
  Ask(4, {{"GPU", 1}});
  Ask(48, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}, {"plain", 2}}));
}

TEST_F(CpuWork, DoesNotSpreadGpuWorkThinUnderAnOverallLimit) {
  Type("gpu", {{"CPU", 96}, {"GPU", 8}}).price_per_hour = 30;
  Type("plain", {{"CPU", 64}}).price_per_hour = 3;
  policy_.max_workers = 10;
  Ask(10, {{"GPU", 1}});
  Ask(10'000, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 2}, {"plain", 8}}));
  Type("twin", {{"CPU", 96}, {"GPU", 8}}).price_per_hour = 40;
  EXPECT_EQ(Launched(), (Launches{{"gpu", 2}, {"plain", 8}}));
}

TEST_F(CpuWork, DoesNotSpreadGpuWorkThinOnceThePlainTypeRunsOut) {
  Type("gpu", {{"CPU", 96}, {"GPU", 8}}).price_per_hour = 30;
  Type("plain", {{"CPU", 4}}, 10).price_per_hour = 0.2;
  Ask(8, {{"CPU", 1}, {"GPU", 1}});
  Ask(500, {{"CPU", 1}});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 1}, {"plain", 10}}));
  EXPECT_EQ(OnlyUnplaced().count, 500 - 88 - 40);
  Booting("gpu", 1);
  EXPECT_EQ(Launched(), (Launches{{"plain", 10}}));
}

TEST_F(CpuWork, AGroupThatAlsoAsksForAcceleratorsIsPlacedWithoutThePlainType) {
  Type("gpu", {{"CPU", 4}, {"GPU", 1}});
  Type("plain", {{"CPU", 4}});
  AskGroup(Strategy::kPack, {Bundles(1, {{"CPU", 1}}), Bundles(2, {{"CPU", 4}, {"GPU", 1}})});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 2}, {"plain", 1}}));
  extra_.unavailable_types["plain"] = "sold out";
  EXPECT_EQ(Launched(), (Launches{{"gpu", 3}}));
  AskGroup(Strategy::kStrictSpread, {Bundles(2, {{"CPU", 4}})});
  EXPECT_EQ(Launched(), (Launches{{"gpu", 3}}));
  EXPECT_EQ(OnlyUnplaced().cause, UnplacedCause::kBackOff);
}

}  // namespace
}  // namespace autoscaler
