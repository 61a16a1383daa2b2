#include "gcs/occupants.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

namespace autoscaler::gcs {
namespace {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

template <typename Layout = ::ray::rpc::CoreWorkerStats>
std::vector<Occupant> OnNode(const std::string& actor, const std::vector<std::string>& workers,
                             int64_t object_bytes = 0) {
  ClusterWork work{.restarts_are_free = true};
  work.Add(FromText<::ray::rpc::ActorTableData>(
      R"(actor_id: "a" job_id: "\x01" state: ALIVE address { node_id: "n" worker_id: "w" } )" +
      actor));
  ::ray::rpc::GetNodeStatsReply stats;
  stats.mutable_store_stats()->set_object_store_bytes_primary_copy(object_bytes);
  for (const std::string& worker : workers) {
    stats.add_core_workers_stats(FromText<Layout>(worker).SerializeAsString());
  }
  return OccupantsOf("n", stats, work).value();
}

constexpr char kItsWorker[] = R"(worker_id: "w" actor_id: "a")";

TEST(Occupants, AnActorHasItsResourcesAndItsSelector) {
  const std::vector<Occupant> found = OnNode(
      R"(max_restarts: -1 class_name: "Cache" name: "main" required_resources { key: "GPU" value: 0.5 }
         label_selector { key: "zone" value: "!a" })",
      {kItsWorker});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].ToString(), "actor Cache 'main' of job 01");
  EXPECT_EQ(found[0].shape, (Shape{{{"GPU", 0.5}}, {{{"zone", true, {"a"}}}}}));
  EXPECT_EQ(found[0].pin, Pin::kNone);
}

TEST(Occupants, AnActorWhoseWorkerDidNotAnswerIsNotMoved) {
  EXPECT_EQ(OnNode("max_restarts: -1", {""}).at(0).pin, Pin::kStarting);
}

TEST(Occupants, AnActorThatHasMadeAGroupIsNotMovedUnlessTheGroupIsDetached) {
  ::ray::rpc::GetNodeStatsReply stats;
  stats.add_core_workers_stats(
      FromText<::ray::rpc::CoreWorkerStats>(kItsWorker).SerializeAsString());
  for (const bool is_detached : {false, true}) {
    ClusterWork work;
    work.Add(FromText<::ray::rpc::ActorTableData>(
        R"(actor_id: "a" max_restarts: -1 state: ALIVE address { node_id: "n" worker_id: "w" })"));
    auto group = FromText<::ray::rpc::PlacementGroupTableData>(R"(creator_actor_id: "a")");
    group.set_is_detached(is_detached);
    work.Add(group);
    EXPECT_EQ(OccupantsOf("n", stats, work)->at(0).pin, is_detached ? Pin::kNone : Pin::kOwner);
  }
}

TEST(Occupants, ServeReplacesItsReplicasAndRemovesItsProxies) {
  const Occupant replica =
      OnNode(R"(ray_namespace: "serve" name: "SERVE_REPLICA::app#Model#x1")", {kItsWorker}).at(0);
  EXPECT_EQ(replica.deployment, "app#Model");
  EXPECT_EQ(replica.pin, Pin::kNone);
  EXPECT_TRUE(
      OnNode(R"(ray_namespace: "serve" name: "SERVE_PROXY_ACTOR-n")", {kItsWorker}).empty());
}

TEST(Occupants, NamesDriversTasksAndObjectsButNotIdleWorkersInTheOldLayoutToo) {
  const std::vector<Occupant> found = OnNode<::ray::rpc::OldCoreWorkerStats>(
      "",
      {kItsWorker, R"(worker_id: "d" job_id: "\x02" worker_type: DRIVER)",
       R"(worker_id: "t" job_id: "\x02" num_running_tasks: 1)",
       R"(worker_id: "idle" job_id: "\x02")"},
      int64_t{2} << 30);
  EXPECT_EQ(DescribeOccupants(found),
            "the driver of job 02, actor of job 01, task of job 02, and 1 more");
  EXPECT_EQ(found.back().ToString(), "2 GiB of objects");
}

}  // namespace
}  // namespace autoscaler::gcs
