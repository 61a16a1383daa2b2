#include "providers/kuberay/idle_watch.h"

#include <gmock/gmock.h>

#include "tests/unit/kuberay/fake_server.h"

namespace autoscaler::kuberay {
namespace {

class Idle : public testing::Test {
 protected:
  Idle() {
    server_.AddPod("head", "headgroup");
    server_.Edit("/spec/idleTerminationOptions/timeoutSeconds", 100);
    Start();
  }

  void Start(bool dry_run = false) {
    watch_.emplace(
        server_.MakeApi(),
        IdleWatch::Options{.head_pod = "head",
                           .dry_run = dry_run,
                           .log = [this](absl::string_view line) { log_ += std::string(line); },
                           .ask_ray = [this](const auto&, const auto&, absl::Time) { return ray_; },
                           .uptime = [this] { return uptime_; }});
  }

  // Returns whether the RayCluster has been suspended or deleted by then.
  bool EndsWithin(int seconds) {
    for (int i = 0; i < seconds; ++i, uptime_ += absl::Seconds(1)) watch_->Step(server_.cluster);
    return server_.cluster["spec"]["idleSuspend"].AsBool() || server_.is_deleted;
  }

  // `disturb` happens shortly before the timeout, and must make the whole wait begin again.
  void ExpectNewWaitAfter(const std::function<void()>& disturb) {
    ASSERT_FALSE(EndsWithin(90));
    disturb();
    EXPECT_FALSE(EndsWithin(95));
    EXPECT_TRUE(EndsWithin(15));
  }

  void AnswerForAWhile(const absl::StatusOr<RayActivity>& answer) {
    ray_ = answer;
    ASSERT_FALSE(EndsWithin(500));
    ray_ = RayActivity();
  }

  FakeServer server_;
  absl::StatusOr<RayActivity> ray_ = RayActivity();
  absl::Duration uptime_;
  std::string log_;
  std::optional<IdleWatch> watch_;
};

TEST_F(Idle, SuspendsAfterTheTimeoutAndWaitsAgainOnceResumed) {
  EXPECT_FALSE(EndsWithin(100));
  EXPECT_TRUE(EndsWithin(1));
  EXPECT_FALSE(server_.is_deleted);
  server_.Edit("/spec/idleSuspend", false);
  EXPECT_FALSE(EndsWithin(100));
}

TEST_F(Idle, DeletesWithTheOperatorsFinalizerBesideOthers) {
  server_.Edit("/spec/idleTerminationOptions/policy", "Delete");
  server_.Edit("/metadata/finalizers", Value::List(1, "theirs"));
  EXPECT_FALSE(EndsWithin(100));
  EndsWithin(1);
  EXPECT_TRUE(server_.is_deleted);
  EXPECT_THAT(server_.cluster["metadata"]["finalizers"].AsStrings(),
              testing::ElementsAre("theirs", "ray.io/idle-termination-cleanup-finalizer"));
}

TEST_F(Idle, AJobRestartsTheWait) {
  ExpectNewWaitAfter([&] { AnswerForAWhile(RayActivity{.has_job = true}); });
}

TEST_F(Idle, AJobBetweenTwoLooksRestartsTheWait) {
  ExpectNewWaitAfter([&] { ray_->last_job_end_ms = 1; });
}

TEST_F(Idle, ANewRayRestartsTheWait) {
  ExpectNewWaitAfter([&] { ray_->session_name = "next"; });
}

TEST_F(Idle, ASilentGcsRestartsTheWait) {
  ExpectNewWaitAfter([&] { AnswerForAWhile(absl::UnavailableError("no answer")); });
  EXPECT_THAT(log_, testing::HasSubstr("despite idleTerminationOptions: no answer"));
}

TEST_F(Idle, AnUnreadableRayClusterRestartsTheWait) {
  ExpectNewWaitAfter([&] { watch_->Step(absl::UnavailableError("no answer")); });
}

TEST_F(Idle, AnEditOfTheOptionsRestartsTheWait) {
  ExpectNewWaitAfter([&] { server_.Edit("/spec/idleTerminationOptions/policy", "Delete"); });
}

TEST_F(Idle, ItStaysBesideAStandbyHeadAndUnderAnotherHead) {
  server_.AddPod("standby", "headgroup");
  EXPECT_FALSE(EndsWithin(500));
  server_.pods.erase("head");
  EXPECT_FALSE(EndsWithin(500));
}

TEST_F(Idle, ItStaysUnderAnUnknownPolicy) {
  server_.Edit("/spec/idleTerminationOptions/policy", "delete");
  EXPECT_FALSE(EndsWithin(500));
}

TEST_F(Idle, ItStaysIfTheOptionsGoWhileThePatchIsOnItsWay) {
  server_.on_patch = {[&](const auto& serve) {
    server_.Edit("/spec/idleTerminationOptions", Value());
    return serve();
  }};
  EXPECT_FALSE(EndsWithin(500));
  EXPECT_TRUE(server_.on_patch.empty());
}

TEST_F(Idle, ItStaysIfTheOptionsGoJustBeforeTheDeletion) {
  server_.Edit("/spec/idleTerminationOptions/policy", "Delete");
  server_.on_patch = {[&](const auto& serve) {
    http::Response reply = serve();
    server_.Edit("/spec/idleTerminationOptions", Value());
    return reply;
  }};
  EXPECT_FALSE(EndsWithin(500));
  EXPECT_TRUE(server_.on_patch.empty());
}

TEST_F(Idle, ADryRunOnlySaysSo) {
  Start(/*dry_run=*/true);
  EXPECT_FALSE(EndsWithin(500));
  EXPECT_THAT(log_, testing::HasSubstr("would be suspended"));
}

}  // namespace
}  // namespace autoscaler::kuberay
