#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "gcs/codec.h"
#include "gcs/snapshot_file.h"

namespace autoscaler::gcs {
namespace {

using ray::rpc::autoscaler::ClusterResourceState;
using testing::HasSubstr;

TEST(SnapshotCodec, ALocalityRequirementSurvivesASavedSnapshot) {
  const Snapshot read = SnapshotFromJson(R"json({"pending_gang_resource_requests": [{
      "bundle_selectors": [{
        "resource_requests": [{"resources_bundle": {"GPU": 4}}],
        "locality_requirement": {
          "locality_constraint": {"label_name": "rack", "placement_strategy": "STRICT_PACK"},
          "label_selector": {"label_constraints": [
            {"label_key": "rack", "operator": "LABEL_OPERATOR_IN", "label_values": ["a"]},
            {"label_key": "gpu", "operator": "LABEL_OPERATOR_IN", "label_values": ["GB300"]}]}}
      }]}]})json")
                            .value();
  const Group group = SnapshotFromJson(SnapshotToJson(read).value()).value().demand.groups.at(0);
  EXPECT_EQ(group.domain_label, "rack");
  EXPECT_THAT(group.domains, testing::ElementsAre("a"));
  EXPECT_EQ(group.alternatives.at(0).at(0).shape,
            (Shape{{{"GPU", 4}}, {{{"gpu", false, {"GB300"}}}}}));
}

TEST(SnapshotCodec, AMalformedRequestCostsOnlyItself) {
  ClusterResourceState state;
  for (const double cpus : {std::nan(""), -1.0, 1e300, 2.0}) {
    auto& entry = *state.add_pending_resource_requests();
    entry.set_count(1);
    auto& amounts = *entry.mutable_request()->mutable_resources_bundle();
    amounts["CPU"] = cpus;
    amounts["GPU"] = 0;
  }
  const Snapshot snapshot = DecodeSnapshot(state);
  EXPECT_EQ(snapshot.problems.size(), 3);
  ASSERT_EQ(snapshot.demand.requests.size(), 1);
  EXPECT_EQ(snapshot.demand.requests[0].index, 3);
  EXPECT_EQ(snapshot.demand.requests[0].shape, (Shape{{{"CPU", 2}}}));
}

TEST(SnapshotCodec, AMalformedNodeStaysAndIsNotIdle) {
  ClusterResourceState state;
  auto& node = *state.add_node_states();
  node.set_status(ray::rpc::autoscaler::IDLE);
  (*node.mutable_total_resources())["node:__internal_head__"] = -1;
  const Snapshot snapshot = DecodeSnapshot(state);
  ASSERT_EQ(snapshot.nodes.size(), 1);
  EXPECT_EQ(snapshot.nodes[0].status, NodeStatus::kBusy);
  EXPECT_TRUE(snapshot.nodes[0].IsHead());
  EXPECT_THAT(snapshot.problems, testing::ElementsAre(HasSubstr("node_states[0].total_resources")));
}

TEST(SnapshotCodec, BytesAreRefusedExactlyWhereProtobufRefusesThem) {
  const Snapshot one{.nodes = {{.node_id = "n", .total = {{"CPU", 4}}, .labels = {{"zone", "a"}}}}};
  // With unknown fields of each wire type, as a later Ray may send.
  const std::string bytes = EncodeSnapshot(one).SerializeAsString() +
                            "\x78\x01\x79"
                            "12345678"
                            "\x7a\x01!\x7d"
                            "1234";
  EXPECT_EQ(DecodeSnapshot(bytes).value().nodes.at(0).total, one.nodes[0].total);
  for (size_t size = 0; size < bytes.size(); ++size) {
    const std::string cut = bytes.substr(0, size);
    EXPECT_EQ(DecodeSnapshot(cut).ok(), ClusterResourceState().ParseFromString(cut)) << size;
  }
}

TEST(SnapshotFile, KeepsEverythingThroughJson) {
  const Shape shape{{{"CPU", 0.25}, {"memory", 1e12 + 1}}, {{{"zone", true, {"a", "b"}}}, {}}};
  const Snapshot before{
      .nodes = {{.node_id = "\xff\x01",
                 .status = NodeStatus::kIdle,
                 .idle_for = absl::Seconds(3),
                 .total = shape.resources,
                 .labels = {{"zone", "a"}},
                 .group_ids = {"g"}}},
      .demand = {.requests = {{shape, 7}},
                 .groups = {{"g", Strategy::kStrictSpread, {{{shape, 3}}, {{{{{"GPU", 1}}}, 1}}}}},
                 .floor = {{shape, 2}}}};
  const Snapshot after = SnapshotFromJson(SnapshotToJson(before).value()).value();
  const RayNode& node = after.nodes.at(0);
  EXPECT_EQ(node.node_id, "\xff\x01");
  EXPECT_EQ(node.idle_for, absl::Seconds(3));
  EXPECT_EQ(node.total, shape.resources);
  EXPECT_EQ(node.labels, before.nodes[0].labels);
  EXPECT_EQ(node.group_ids, before.nodes[0].group_ids);
  EXPECT_EQ(after.demand.requests.at(0).shape, shape);
  EXPECT_EQ(after.demand.floor.at(0).count, 2);
  const Group& group = after.demand.groups.at(0);
  EXPECT_EQ(group.id, "g");
  EXPECT_EQ(group.strategy, Strategy::kStrictSpread);
  EXPECT_EQ(group.alternatives.size(), 2);
  EXPECT_EQ(group.alternatives.at(0).at(0).count, 3);
}

TEST(SnapshotFile, TakesWhatOtherToolsWrite) {
  for (const char* json : {"\xEF\xBB\xBF{\"node_states\": [{}]}\r\n",
                           R"({"nodeStates": [{"later_field": 1, "status": "LATER_STATUS"}]})",
                           R"({"cluster_resource_state": {"node_states": [{}]}})"}) {
    EXPECT_EQ(SnapshotFromJson(json).value().nodes.size(), 1) << json;
  }
}

TEST(SnapshotFile, RefusesAnythingElse) {
  for (const char* json :
       {"", "[]", "{\"node_states\": [", R"({"launch": {}})", R"({"node_states": 3})"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(SnapshotFromJson(json).status())) << json;
  }
}

TEST(SnapshotFile, NamesWhatProtobufWouldDrop) {
  const std::pair<std::string, const char*> files[] = {
      {R"({"pending_resource_requests": [{"request": {"resources_bundle": {"GPU": null}}}]})",
       "pending_resource_requests[0].request.resources_bundle.GPU is null"},
      {R"({"pendingResourceRequests": [{"request": {}, "count": null}]})", "[0].count is null"},
      {R"({"cluster_resource_state": {"node_states": [{"totalResources": {"CPU": null}}]}})",
       "node_states[0].totalResources.CPU is null"},
      {R"({"pending_gang_resource_requests": [{"requests": [{}, null]}]})", "requests[1] is null"},
      {R"({"node_states": [{"status": "dead"}]})", R"(node_states[0].status is "dead")"},
      {R"({"node_states": [{"total_resources": {"memory": "lots"}}]})", "such as 16Gi"},
      {std::string("\xff\xfe{\0}\0", 6), "UTF-16"}};
  for (const auto& [json, cause] : files) {
    EXPECT_THAT(SnapshotFromJson(json).status().ToString(), HasSubstr(cause));
  }
}

TEST(SnapshotFile, TakesSizesAndNullsThatMeanEmpty) {
  const Snapshot read = SnapshotFromJson(R"({"pending_resource_requests": null, "later": [null],
      "node_states": [{"total_resources": {"memory": "16Gi"}, "labels": null, "instance_id": null}]})")
                            .value();
  EXPECT_EQ(read.nodes.at(0).total, (Resources{{"memory", 0x1p34}}));
}

}  // namespace
}  // namespace autoscaler::gcs
