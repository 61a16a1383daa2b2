#include "daemon/report/status_report.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "status/why.h"

namespace autoscaler::daemon {
namespace {

using ::testing::HasSubstr;

class StatusReport : public ::testing::Test {
 protected:
  StatusReport() {
    state_.snapshot_view.asked_at = now_;
    state_.listing_view.asked_at = now_;
  }

  reconciler::Node& AddWorker(NodeStatus status) {
    state_.snapshot.nodes = {{.status = status, .idle_for = absl::Seconds(90)}};
    return state_.nodes["w"] = {.record = {.id = "w", .node_type = "cpu", .phase = Phase::kRunning},
                                .live = {0}};
  }

  // One task, which the plan puts on the replica.
  void PlaceTaskOn(const std::string& id, bool booting) {
    state_.snapshot.demand.requests = {{.shape = {{{"CPU", 1}}}, .count = 1}};
    state_.plan.placements = {
        {.node_type = "cpu", .instance_ids = {id}, .booting = booting, .holds = {{.count = 1}}}};
  }

  Value Why() const { return status::WhyValue(MakeStatus(state_, {}, now_), ""); }
  Value WhyOfWorker() const { return Why()["nodes"].AsList().at(0); }
  std::string WhyOfTask() const {
    return Why()["demand"].AsList().at(0)["why"].AsList().at(0)["reason"].AsString();
  }

  const absl::Time now_ = absl::FromUnixSeconds(1000);
  reconciler::State state_;
};

TEST_F(StatusReport, ExplainsARefusedDrain) {
  reconciler::Node& worker = AddWorker(NodeStatus::kBusy);
  worker.drain_refused_at = now_ - absl::Seconds(4);
  worker.drain_refusal = "it refused the drain: it holds objects";
  EXPECT_EQ(WhyOfWorker()["cause"].AsString(), "drain_refused");
  EXPECT_EQ(WhyOfWorker()["reason"].AsString(), "it refused the drain: it holds objects (4s ago)");
}

TEST_F(StatusReport, NoNodeIsDueToGoUnderAProviderThatOnlyReads) {
  state_.settings.provider.read_only = true;
  state_.plan.terminate = {{.instance_id = "w", .cause = RemovalCause::kTypeRemoved}};
  AddWorker(NodeStatus::kBusy);
  EXPECT_EQ(WhyOfWorker()["cause"].AsString(), "busy");
  AddWorker(NodeStatus::kIdle);
  EXPECT_EQ(WhyOfWorker()["reason"].AsString(),
            "idle for 1m30s, but this provider removes nothing");
}

TEST_F(StatusReport, ClaimsNoRoomOnANodeThatIsOnlyCountedAsEmpty) {
  AddWorker(NodeStatus::kBusy);
  PlaceTaskOn("w", /*booting=*/false);
  EXPECT_THAT(WhyOfTask(), HasSubstr("there is room on w (cpu)"));
  state_.counted_empty = {"w"};
  EXPECT_EQ(WhyOfTask(), "w (cpu) just joined, and may have taken it already");
}

TEST_F(StatusReport, ShowsWhyALaunchIsBeingRepeated) {
  state_.launches["r"] = {.record = {.node_type = "cpu", .count = 1}};
  PlaceTaskOn("r#0", /*booting=*/true);
  EXPECT_EQ(WhyOfTask(), "waiting for the provider to launch 1 cpu");
  state_.launches["r"].last_error = ProviderError(ErrorKind::kTransient, "throttled");
  EXPECT_THAT(WhyOfTask(), HasSubstr("ended with: throttled"));
}

TEST_F(StatusReport, AdvisesInTheKeysThatTheUserWrites) {
  AddWorker(NodeStatus::kIdle);
  state_.fleet.replicas = {{.instance_id = "w"}};
  state_.plan.kept = {{.cause = KeepCause::kMinimum}};
  EXPECT_EQ(WhyOfWorker()["advice"].AsString(), "Lower min_workers.");
  status::Status status = MakeStatus(state_, {}, now_);
  status.advice = {{"minimum", "Lower minReplicas."}};
  EXPECT_THAT(status::WhyText(status, "w"), HasSubstr("Lower minReplicas."));
}

TEST_F(StatusReport, ShowsATimeLimitOnTheWallClock) {
  AddWorker(NodeStatus::kBusy).instance.ends_at = absl::UnixEpoch() + absl::Hours(10);
  state_.wall_clock_offset = absl::Hours(2);
  EXPECT_THAT(WhyOfWorker()["reason"].AsString(), HasSubstr("limit ends at 12:00 UTC on Jan 01"));
}

TEST_F(StatusReport, PricesCarryNoRoundingErrors) {
  state_.policy.node_types = {{.name = "cpu", .price_per_hour = 0.1}};
  for (const char* id : {"a", "b", "c"}) {
    state_.nodes[id].record = {.node_type = "cpu", .launched_as = {.price_per_hour = 0.1}};
  }
  EXPECT_EQ(MakeStatus(state_, {}, now_).price_per_hour, 0.3);
}

}  // namespace
}  // namespace autoscaler::daemon
