#include "support/json.h"
#include "tests/unit/kuberay/provider_fixture.h"

namespace autoscaler::kuberay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

using Faults = ProviderFixture;

FakeServer::Interceptor Answer(int status, const std::string& body = "") {
  return [=](const auto&) {
    return http::Response{.status = status, .headers = {{"Retry-After", "0"}}, .body = body};
  };
}

const FakeServer::Interceptor kServe = [](const auto& serve) { return serve(); };
const FakeServer::Interceptor kLoseReply = [](const auto& serve) {
  serve();
  return absl::DeadlineExceededError("timed out");
};

TEST_F(Faults, AReorderingDoesNotMisdirectAPatch) {
  StartWith({"p"});
  server_.on_patch = {[&](const auto& serve) {
    server_.Edit("/spec/workerGroupSpecs", Value::List{server_.Group("b"), server_.Group("a")});
    return serve();
  }};
  ASSERT_TRUE(Terminate({"p"}).ok());
  EXPECT_THAT(Doomed("a"), ElementsAre("p"));
  EXPECT_THAT(Doomed("b"), SizeIs(0));
}

TEST_F(Faults, AGateStopsLaunchesUntilItIsLifted) {
  EditA("scaleStrategy/scaleGate", *ParseJson(R"([{"type": "example.com/full"}])"));
  const absl::Status refusal = Launch("r", "a", 1).status();
  EXPECT_EQ(KindOf(refusal), ErrorKind::kNoCapacity);
  EXPECT_THAT(std::string(refusal.message()), HasSubstr("example.com/full"));
  EXPECT_EQ(Replicas("a"), 0);
  EditA("scaleStrategy/scaleGate", Value::List());
  ASSERT_TRUE(Launch("s", "a", 1).ok());
  EXPECT_EQ(Replicas("a"), 1);
}

TEST_F(Faults, AGateFailsOnlyWaitingReplicasAboveTheMinimum) {
  StartWith({"p"});
  EditA("minReplicas", 2);
  EditA("replicas", 4);
  EditA("scaleStrategy/scaleGate", *ParseJson(R"([{"type": "example.com/full"}])"));
  std::vector<bool> is_well;
  for (const Instance& instance : List()) is_well.push_back(instance.failure.ok());
  EXPECT_THAT(is_well, ElementsAre(true, true, false, false));
}

TEST_F(Faults, OnlyRestartsOfRaySinceAPodWasFirstSeenCount) {
  StartWith({"p"});
  server_.pods["p"].Set("spec", *ParseJson(R"({"containers": [{"name": "ray"}, {"name": "a"}]})"));
  const auto fails_after = [&](int of_ray, int of_other) {
    server_.pods["p"].Edit("status").Set(
        "containerStatuses", Value::List{Value::Map{{"name", "a"}, {"restartCount", of_other}},
                                         Value::Map{{"name", "ray"}, {"restartCount", of_ray}}});
    return !List().at(0).failure.ok();
  };
  EXPECT_FALSE(fails_after(10, 0));
  EXPECT_FALSE(fails_after(12, 20));
  EXPECT_TRUE(fails_after(13, 20));
}

TEST_F(Faults, AConcurrentEditIsKept) {
  StartWith({"p"});
  server_.on_patch = {[&](const auto& serve) {
    EditA("replicas", 5);
    return serve();
  }};
  ASSERT_TRUE(Terminate({"p"}).ok());
  EXPECT_EQ(Replicas("a"), 4);
}

TEST_F(Faults, AConcurrentFirstAnnotationIsKept) {
  server_.on_patch = {[&](const auto& serve) {
    server_.Edit("/metadata/annotations/theirs", "kept");
    return serve();
  }};
  ASSERT_TRUE(Launch("r", "a", 1).ok());
  EXPECT_EQ(server_.cluster["metadata"]["annotations"]["theirs"], "kept");
}

TEST_F(Faults, ALaunchWhoseReplyIsLostHappensOnce) {
  server_.on_patch = {kLoseReply};
  EXPECT_EQ(KindOf(Launch("r", "a", 2).status()), ErrorKind::kOutcomeUnknown);
  const std::vector<Instance> listed = List();
  EXPECT_EQ(Launch("r", "a", 2)->instances, listed);
  EXPECT_EQ(Replicas("a"), 2);
}

TEST_F(Faults, AWithdrawalHappensOnceWhateverBecomesOfItsPatch) {
  const std::vector<std::string> ids = Ids(Launch("r", "a", 3)->instances);
  server_.on_patch = {kLoseReply};
  EXPECT_FALSE(Terminate({ids[0]}).ok());
  ASSERT_TRUE(Terminate({ids[0]}).ok());
  server_.on_patch = {Answer(503)};
  EXPECT_FALSE(Terminate({ids[1]}).ok());
  EXPECT_THAT(Ids(List()), ElementsAre(ids[2]));
  EXPECT_EQ(Replicas("a"), 1);
}

TEST_F(Faults, ErrorsHaveKinds) {
  for (const auto& [status, kind] : {std::pair{403, ErrorKind::kDenied},
                                     {404, ErrorKind::kInvalidConfig},
                                     {422, ErrorKind::kInvalidConfig},
                                     {504, ErrorKind::kOutcomeUnknown}}) {
    server_.on_patch = {Answer(status, R"({"message": "because"})")};
    const absl::Status error = Launch("r", "a", 1).status();
    EXPECT_EQ(KindOf(error), kind) << status;
    EXPECT_THAT(std::string(error.message()), HasSubstr("because"));
  }
  server_.on_list = {Answer(504)};
  EXPECT_EQ(KindOf(Launch("r", "a", 1).status()), ErrorKind::kTransient);
}

TEST_F(Faults, AListingOutlastsThrottlingAndCompaction) {
  StartWith({"p", "q", "r", "s", "t"});
  server_.on_list = {Answer(429), kServe, Answer(410)};
  EXPECT_THAT(Ids(List()), ElementsAre("p", "q", "r", "s", "t"));
}

TEST_F(Faults, AListingIsWholeOrAnError) {
  StartWith({"p", "q", "r"});
  for (const auto& second_page : {Answer(500), Answer(200, "{}"), Answer(200, "<html>")}) {
    server_.on_list = {kServe, second_page};
    EXPECT_FALSE(provider_->List(Deadline()).ok());
  }
}

TEST_F(Faults, AnUnschedulablePodIsNoCapacityAfterTheWait) {
  EditA("replicas", 1);
  EditA("template/metadata/annotations/autoscaler~1unschedulable-wait-seconds", "60");
  server_.AddPod("p", "a").Set("status", *ParseJson(R"({"conditions": [{"type": "PodScheduled",
      "status": "False", "lastTransitionTime": "1970-01-01T00:00:00Z", "message": "no gpu"}]})"));
  now_ += absl::Seconds(59);
  EXPECT_TRUE(List()[0].failure.ok());
  now_ += absl::Seconds(1);
  EXPECT_EQ(KindOf(List()[0].failure), ErrorKind::kNoCapacity);
  EXPECT_THAT(std::string(List()[0].failure.message()), HasSubstr("no gpu"));
}

TEST_F(Faults, QuotaIsBlamedOnTheGroupThatTheOperatorIsStuckAt) {
  ASSERT_TRUE(Launch("r", "a", 1).ok() && Launch("s", "b", 1).ok());
  server_.Edit("/status/conditions", *ParseJson(R"([{"type": "ReplicaFailure", "status": "True",
      "reason": "FailedCreateWorkerPod", "message": "exceeded quota: gpus"}])"));
  EXPECT_TRUE(List()[0].failure.ok());
  now_ += absl::Seconds(15);
  const std::vector<Instance> listed = List();
  EXPECT_EQ(KindOf(listed[0].failure), ErrorKind::kQuota);
  EXPECT_TRUE(listed[1].failure.ok());
  ASSERT_TRUE(Terminate({listed[0].id}).ok());
  EXPECT_TRUE(List()[0].failure.ok());
}

TEST_F(Faults, OnlyPodsThatKeepEndingBeforeTheyAreReadyAreGivenUp) {
  EditA("replicas", 1);
  const auto replace_pod = [&](const std::string& name, const char* ready) {
    server_.pods.clear();
    List();
    server_.AddPod(name, "a")
        .Edit("status")
        .Edit("conditions")
        .Append(Value::Map{{"type", "Ready"}, {"status", ready}});
    return List()[0].failure;
  };
  for (const char* name : {"p", "q", "r", "s"}) EXPECT_TRUE(replace_pod(name, "True").ok());
  for (const char* name : {"t", "u", "v"}) EXPECT_TRUE(replace_pod(name, "False").ok());
  EXPECT_EQ(KindOf(replace_pod("w", "False")), ErrorKind::kNoCapacity);
}

TEST_F(Faults, AnOrderThatStaysUnfilledIsNoCapacity) {
  ASSERT_TRUE(Launch("r", "a", 1).ok());
  now_ += absl::Minutes(15);
  EXPECT_EQ(KindOf(List()[0].failure), ErrorKind::kNoCapacity);
}

}  // namespace
}  // namespace autoscaler::kuberay
