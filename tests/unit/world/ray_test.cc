#include <gmock/gmock.h>

#include "tests/unit/world/world_fixture.h"

namespace autoscaler::world {
namespace {

using RayTest = WorldTest;

TEST_F(RayTest, TasksWaitAsOneShapeAndRunInWaves) {
  Submit(R"({"tasks": 1000000, "resources": {"CPU": 0.25}, "seconds": 10})");
  Join({{"CPU", 64}});
  const Demand demand = ray_.Observe().demand;
  ASSERT_EQ(demand.requests.size(), 1);
  EXPECT_EQ(demand.requests[0].count, 1'000'000 - 256);
  Wait(25);
  EXPECT_EQ(progress().finished, 512);
  EXPECT_EQ(progress().running, 256);
}

TEST_F(RayTest, IdleTimeCountsFromTheLastTask) {
  Join({{"CPU", 1}});
  Submit(R"({"tasks": 1, "seconds": 10})");
  EXPECT_EQ(ray_.Observe().nodes[0].status, NodeStatus::kBusy);
  Wait(14);
  const RayNode node = ray_.Observe().nodes[0];
  EXPECT_EQ(node.status, NodeStatus::kIdle);
  EXPECT_EQ(node.idle_for, absl::Seconds(4));
  EXPECT_EQ(node.available, node.total);
}

TEST_F(RayTest, AnActorWithoutResourcesKeepsItsNodeBusy) {
  const std::string node = Join({{"CPU", 1}});
  const size_t job = Submit(R"({"actors": 1, "resources": {}})");
  EXPECT_TRUE(IsBusy(node));
  ray_.scheduler().Cancel(job);
  EXPECT_FALSE(IsBusy(node));
}

TEST_F(RayTest, FractionsOfAGpuDoNotSpanDevices) {
  Join({{"GPU", 2}});
  Submit(R"({"actors": 3, "resources": {"GPU": 0.6}})");
  EXPECT_EQ(progress().running, 2);
  EXPECT_EQ(ray_.Observe().nodes[0].available.Get("GPU").ToString(), "0.8");
}

TEST_F(RayTest, CpuWorkTakesAGpuNodeLast) {
  const std::string gpu = Join({{"CPU", 4}, {"GPU", 1}});
  Join({{"CPU", 4}});
  Submit(R"({"actors": 4})");
  EXPECT_FALSE(IsBusy(gpu));
  Submit(R"({"actors": 1})");
  EXPECT_TRUE(IsBusy(gpu));
}

TEST_F(RayTest, SelectorsChooseTheNode) {
  const std::string a = Join({{"CPU", 4}}, {{"zone", "a"}});
  const std::string c = Join({{"CPU", 4}}, {{"zone", "c"}});
  Submit(R"-({"actors": 5, "label_selector": {"zone": "!in(a, b)"}})-");
  EXPECT_FALSE(IsBusy(a));
  EXPECT_TRUE(IsBusy(c));
  EXPECT_EQ(progress().waiting, 1);
}

TEST_F(RayTest, AGroupIsPlacedWholeOrNotAtAll) {
  const std::string first = Join({{"CPU", 4}});
  Submit(R"({"groups": 1, "strategy": "STRICT_SPREAD", "bundles": [{"CPU": 1}, {"CPU": 1}]})");
  EXPECT_FALSE(IsBusy(first));
  Join({{"CPU", 4}});
  EXPECT_EQ(progress().running, 1);
  const RayNode node = ray_.Observe().nodes[0];
  ASSERT_EQ(node.group_ids.size(), 1);
  EXPECT_TRUE(node.total.Has("CPU_group_" + node.group_ids[0]));
}

TEST_F(RayTest, StrategiesPackAndSpread) {
  Join({{"CPU", 4}});
  const std::string second = Join({{"CPU", 4}});
  const auto uses_both = [&](const std::string& strategy, const std::string& cpus) {
    const size_t job = Submit(R"({"groups": 1, "strategy": ")" + strategy +
                              R"(", "bundles": [{"CPU": 2}, {"CPU": )" + cpus + "}]}");
    const bool both = IsBusy(second);
    ray_.scheduler().Cancel(job);
    return both;
  };
  EXPECT_FALSE(uses_both("PACK", "2"));
  EXPECT_TRUE(uses_both("PACK", "3"));
  EXPECT_TRUE(uses_both("SPREAD", "2"));
  EXPECT_FALSE(uses_both("STRICT_PACK", "3"));
}

TEST_F(RayTest, OnlyTheLostBundlesOfAGroupWaitAgain) {
  Join({{"CPU", 1}});
  const std::string lost = Join({{"CPU", 1}});
  Submit(R"({"groups": 1, "bundles": [{"CPU": 1}, {"CPU": 1}], "seconds": 10})");
  ray_.StopNode(lost);
  Wait(20);
  EXPECT_EQ(ray_.Observe().demand.groups.at(0).alternatives.at(0).at(0).count, 1);
  Join({{"CPU", 1}});
  Wait(10);
  EXPECT_EQ(progress().finished, 1);
  EXPECT_EQ(progress().interrupted, 1);
}

TEST_F(RayTest, ABusyNodeRefusesOnlyAnIdleDrain) {
  const std::string node = Join({{"CPU", 2}});
  Submit(R"({"tasks": 1, "seconds": 10})");
  EXPECT_FALSE(ray_.Drain(node, DrainKind::kIfIdle));
  EXPECT_TRUE(ray_.Drain(node, DrainKind::kForced));
  Submit(R"({"tasks": 1, "seconds": 10})");
  EXPECT_EQ(progress().waiting, 1);
  EXPECT_EQ(ray_.Observe().nodes[0].status, NodeStatus::kDraining);
  Wait(11);
  EXPECT_EQ(ray_.Observe().nodes[0].status, NodeStatus::kDead);
  EXPECT_EQ(progress().interrupted, 0);
  EXPECT_TRUE(ray_.Drain(node, DrainKind::kIfIdle));
  Wait(3600);
  EXPECT_THAT(ray_.Observe().nodes, testing::IsEmpty());
}

TEST_F(RayTest, ARestartForgetsNodesButNotWork) {
  Join({{"CPU", 2}});
  Submit(R"({"actors": 2})");
  const std::string session = ray_.SessionName();
  ray_.Restart();
  EXPECT_NE(ray_.SessionName(), session);
  EXPECT_THAT(ray_.Observe().nodes, testing::IsEmpty());
  EXPECT_EQ(progress().waiting, 2);
}

TEST(ReadWork, NamesWhatIsWrong) {
  const std::map<std::string, std::string> cases = {
      {R"({"tasks": 1})", "tasks need seconds"},
      {R"({"tasks": 1, "actors": 1})", "exactly one"},
      {R"({"actors": -1})", "actors must be a whole number"},
      {R"({"actors": "1"})", "without quotes"},
      {R"({"actors": 1, "second": 1})", "unknown key 'second'"},
      {R"({"actors": 1, "resources": {"CPU": "two"}})", "amount of CPU"},
      {R"({"actors": 1, "resources": {"GPU": 1.5}})", "must be whole"},
      {R"({"groups": 1})", "need bundles"},
      {R"({"groups": 1, "bundles": [{}]})", "some resource"},
      {R"({"groups": 1, "bundles": [{"CPU": 1}], "strategy": "TIGHT"})", "STRICT_PACK"},
  };
  for (const auto& [json, message] : cases) {
    EXPECT_THAT(ReadWork(ParseJson(json).value()).status().ToString(), testing::HasSubstr(message));
  }
}

TEST_F(WorldTest, ASnapshotMadeFromAnEarlierOneIsLikeANewOne) {
  Snapshot reused;
  const auto expect_same = [&] {
    reused = ray_.Observe(std::move(reused.nodes));
    const auto fields = [](const RayNode& node) {
      return std::tie(node.node_id, node.status, node.idle_for, node.total, node.available,
                      node.group_ids, node.activity, node.is_cordoned);
    };
    EXPECT_TRUE(std::ranges::equal(reused.nodes, ray_.Observe().nodes, {}, fields, fields));
    reused.nodes.back().is_cordoned = true;
  };
  const std::string first = Join({{"CPU", 1}});
  Join({{"CPU", 2}});
  expect_same();
  Submit(R"({"groups": 1, "bundles": [{"CPU": 2}], "seconds": 5})");
  expect_same();
  ray_.StopNode(first);
  Join({{"CPU", 3}});
  expect_same();
  Join({{"CPU", 4}});
  Wait(10);
  expect_same();
}

}  // namespace
}  // namespace autoscaler::world
