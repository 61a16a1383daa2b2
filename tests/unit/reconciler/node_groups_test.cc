#include "reconciler/node_groups.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/resource_kinds.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class NodeGroupsTest : public ::testing::Test {
 protected:
  // As Ray Train works it out.
  double Most(const std::string& resource) const {
    const NodeGroups config = NodeGroupsOf(policy_, snapshot_);
    double sum = 0;
    for (const NodeGroups::NodeGroup& group : config.groups) {
      if (!group.resources.contains(resource)) continue;
      sum +=
          static_cast<double>(group.resources.at(resource)) * static_cast<double>(group.max_count);
    }
    return config.most.contains(resource)
               ? std::min(sum, static_cast<double>(config.most.at(resource)))
               : sum;
  }

  std::vector<double> CpusLeftOf(const std::vector<Resources>& bundles) {
    snapshot_.demand.floor.clear();
    for (const Resources& bundle : bundles) snapshot_.demand.floor.push_back({{bundle}, 1});
    TrimRequestOfRayData(policy_, snapshot_);
    std::vector<double> cpus;
    cpus.reserve(snapshot_.demand.floor.size());
    for (const Request& one : snapshot_.demand.floor)
      cpus.push_back(one.shape.resources.Get("CPU").ToDouble());
    return cpus;
  }

  Policy policy_{
      .node_types = {{.name = "gpu", .resources = {{"CPU", 8}, {"GPU", 2}}, .max_workers = 2},
                     {.name = "head"},
                     {.name = "large", .resources = {{"CPU", 64}}, .max_workers = 3},
                     {.name = "small", .resources = {{"CPU", 4}}, .max_workers = 9}},
      .head_node_type = "head",
      .max_workers = 4};
  Snapshot snapshot_{.nodes = {{.total = {{"CPU", 1}, {"memory", 12345}, {kHeadResource, 1}}}}};
};

TEST_F(NodeGroupsTest, TheMaximumsAreThoseOfTheLimitsAndOfWhatElseRuns) {
  EXPECT_EQ(Most("CPU"), 1 + 3 * 64 + 8);
  EXPECT_EQ(Most("GPU"), 4);
  EXPECT_EQ(Most("licence"), 0);
  snapshot_.nodes.push_back(
      {.ip = "10.0.0.9", .total = {{"GPU", 8}, {"licence", 1}, {"node:10.0.0.9", 1}}});
  EXPECT_EQ(Most("GPU"), 12);
  EXPECT_EQ(Most("licence"), 1);
  EXPECT_EQ(Most("node:10.0.0.9"), 1);
}

TEST_F(NodeGroupsTest, WhatRayDetectsIsNeverTooLow) {
  EXPECT_GT(Most("memory"), 1e13);
  EXPECT_GT(Most("accelerator_type:A100"), 0);
  policy_.node_types.back().resources = {};
  EXPECT_THAT(NodeGroupsOf(policy_, snapshot_).groups, IsEmpty());
}

TEST_F(NodeGroupsTest, AFamilyShowsItsCheapestMachineAndCountsItsLargest) {
  NodeType& type = policy_.node_types.back();
  type.resources = {};
  type.family.emplace();
  type.offerings = {{.resources = {{"CPU", 2}}, .price_per_hour = 1},
                    {.resources = {{"CPU", 100}, {"GPU", 8}}, .price_per_hour = 9}};
  EXPECT_EQ(NodeGroupsOf(policy_, snapshot_).groups.back().resources,
            (NodeGroups::Amounts{{"CPU", 2}}));
  EXPECT_EQ(Most("CPU"), 401);
  EXPECT_EQ(Most("GPU"), 32);
}

TEST_F(NodeGroupsTest, OnlyRayDatasRequestForOneOfEachIsTrimmed) {
  std::vector<Resources> bundles = {{{"CPU", 8}, {"GPU", 2}}, {{"CPU", 64}}, {{"CPU", 4}}};
  EXPECT_THAT(CpusLeftOf(bundles), ElementsAre(8, 64, 4));
  bundles.push_back({{"CPU", 1}, {"memory", 12345}});
  const uint64_t of_rest = NodeGroupsOf(policy_, snapshot_).groups.front().resources.at("memory");
  bundles.push_back({{"CPU", 1}, {"GPU", 1}, {"memory", static_cast<double>(of_rest)}});
  bundles.push_back({{"CPU", 5}});
  EXPECT_THAT(CpusLeftOf(bundles), ElementsAre(4, 5));
}

}  // namespace
}  // namespace autoscaler::reconciler
