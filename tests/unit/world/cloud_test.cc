#include <gmock/gmock.h>

#include "tests/unit/world/world_fixture.h"

namespace autoscaler::world {
namespace {

class CloudTest : public WorldTest {
 protected:
  absl::StatusOr<LaunchResult> Launch(absl::string_view request, int64_t count, int hosts = 1) {
    const NodeType type{.name = "cpu", .hosts_per_replica = hosts};
    return cloud_.Launch(LaunchTags("test", tag::kWorker, type.name, request),
                         HardwareOf(type, absl::Seconds(60)).value(), count);
  }

  Cloud cloud_{agenda_, ray_, {.listing_lag = absl::Seconds(5)}};
};

TEST_F(CloudTest, EveryHostOfASliceJoinsAfterTheBoot) {
  ASSERT_TRUE(Launch("a", 1, 4).ok());
  Wait(50);
  EXPECT_EQ(ray_.raylets().size(), 0);
  EXPECT_EQ(cloud_.List().at(0).hosts.size(), 4);
  Wait(10);
  EXPECT_EQ(ray_.raylets().size(), 4);
}

TEST_F(CloudTest, ARepeatedRequestLaunchesNothing) {
  const LaunchResult first = Launch("a", 2).value();
  EXPECT_EQ(Launch("a", 2)->instances, first.instances);
  EXPECT_EQ(cloud_.machines().size(), 2);
}

TEST_F(CloudTest, ScarceMachinesGiveAPartThenARefusal) {
  cloud_.market("cpu").capacity = 2;
  const LaunchResult part = Launch("a", 3).value();
  EXPECT_EQ(part.instances.size(), 2);
  EXPECT_EQ(KindOf(part.shortfall), ErrorKind::kNoCapacity);
  EXPECT_EQ(KindOf(Launch("b", 1).status()), ErrorKind::kNoCapacity);
}

TEST_F(CloudTest, TheListingLagsBothWays) {
  const std::string id = Launch("a", 1)->instances.at(0).id;
  EXPECT_EQ(cloud_.List().size(), 0);
  Wait(5);
  cloud_.Terminate(id);
  EXPECT_EQ(cloud_.List().size(), 1);
  Wait(100);
  EXPECT_EQ(cloud_.List().size(), 0);
  EXPECT_EQ(ray_.raylets().size(), 0);
}

TEST_F(CloudTest, PreemptionDrainsFirst) {
  const std::string id = Launch("a", 1)->instances.at(0).id;
  Submit(R"({"actors": 1})");
  Wait(60);
  cloud_.Preempt(id, absl::Seconds(30));
  EXPECT_EQ(ray_.Observe().nodes.at(0).status, NodeStatus::kDraining);
  Wait(30);
  EXPECT_EQ(cloud_.Find(id), nullptr);
  EXPECT_EQ(progress().interrupted, 1);
}

TEST(HardwareOf, DeclaredResourcesWinOverNodeConfig) {
  const NodeType type{
      .resources = {{"CPU", 2}},
      .node_config =
          ParseJson(R"({"resources": {"CPU": 8, "GPU": 1}, "boot_seconds": 7})").value()};
  const Hardware hardware = HardwareOf(type, absl::Seconds(1)).value();
  EXPECT_EQ(hardware.resources, Resources({{"CPU", 2}, {"GPU", 1}}));
  EXPECT_EQ(hardware.boot_time, absl::Seconds(7));
}

}  // namespace
}  // namespace autoscaler::world
