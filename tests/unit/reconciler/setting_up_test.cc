#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SettingUp : public Scenario {
 protected:
  SettingUp() {
    settings_.provider.needs_bootstrap = true;
    Type("cpu").min_workers = 1;
  }

  void Finish(absl::Status status) {
    Deliver(SetupFinished{setups_.back().worker.id, setups_.back().job, std::move(status)});
  }
};

TEST_F(SettingUp, AFailedSetUpIsShownAndReplacedAfterAPause) {
  Run();
  ASSERT_EQ(setups_.size(), 1);
  Finish(absl::UnknownError("`pip install x` exited with 1"));
  EXPECT_THAT(state().failures.back().message, HasSubstr("`pip install x` exited with 1"));
  Run(absl::Seconds(5));
  EXPECT_EQ(Workers(), 0);
  Run(absl::Seconds(10));
  EXPECT_EQ(Workers(), 1);
}

TEST_F(SettingUp, ANodeThatNeverJoinsIsReplacedWithItsCause) {
  Run();
  Finish(absl::OkStatus());
  Run(absl::Minutes(4));
  EXPECT_THAT(Log(), HasSubstr("no raylet joined within 3m"));
  EXPECT_EQ(setups_.size(), 2);
}

TEST_F(SettingUp, ASetupThatASuspensionCutOffIsBegunAgainOnTheSameMachine) {
  Run();
  now_ += absl::Hours(8);
  Run(absl::Minutes(4));
  Finish(absl::DeadlineExceededError("timed out"));
  Run();
  ASSERT_EQ(setups_.size(), 2);
  EXPECT_EQ(setups_[1].worker.id, setups_[0].worker.id);
  EXPECT_THAT(terminated_, IsEmpty());
  Finish(absl::UnknownError("`pip install x` exited with 1"));
  EXPECT_THAT(Log(), HasSubstr("`pip install x` exited with 1"));
}

TEST_F(SettingUp, ANodeHasItsTimeToJoinAgainAfterASuspension) {
  Run();
  Finish(absl::OkStatus());
  now_ += absl::Hours(8);
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_THAT(terminated_, ElementsAre(setups_[0].worker.id));
}

TEST_F(SettingUp, AClockSetBackBeforeARestartDoesNotProlongABackoff) {
  Run();
  Finish(absl::UnknownError("no"));
  Run(absl::Seconds(3));
  now_ -= absl::Hours(1);
  Restart();
  Run(absl::Seconds(15));
  EXPECT_EQ(setups_.size(), 2);
}

TEST_F(SettingUp, WorkersRejoinAHeadWhoseRayWasRestarted) {
  AddWorker("w");
  Run();
  EXPECT_TRUE(setups_.empty());
  ray_.nodes.pop_back();
  ray_.session_name = "second";
  Run();
  ASSERT_EQ(setups_.size(), 1);
  EXPECT_EQ(setups_[0].worker.id, "w");
  EXPECT_TRUE(launch_calls_.empty());
}

TEST_F(SettingUp, AThousandSlowSetupsTakeTurnsAndAllJoin) {
  constexpr int kSlots = 64;
  constexpr absl::Duration kSetupTime = absl::Seconds(8);
  settings_.setup_slots = kSlots;
  policy_.max_workers = Type("cpu").max_workers = Type("cpu").min_workers = 1000;
  Type("cpu").boot_timeout = kSetupTime + absl::Seconds(2);
  size_t finished = 0;
  for (int batch = 0; batch < 20 && finished < 1000; ++batch) {
    Run(kSetupTime);
    ASSERT_LE(setups_.size() - finished, kSlots);
    ASSERT_LE(Workers() - finished, 2 * kSlots);
    for (const size_t begun = setups_.size(); finished < begun; ++finished) {
      Join(setups_[finished].worker.id);
    }
  }
  Run();
  EXPECT_EQ(finished, 1000);
  EXPECT_EQ(Workers(), 1000);
  EXPECT_THAT(terminated_, IsEmpty());
}

TEST_F(SettingUp, ABurstIsSpreadOverSeconds) {
  Type("cpu").min_workers = 100;
  Run();
  EXPECT_EQ(setups_.size(), 32);
  Run(absl::Seconds(3));
  EXPECT_EQ(setups_.size(), 100);
}

TEST_F(SettingUp, WaitingForASlotNeverCountsButASetupThatHangsDoes) {
  settings_.setup_slots = 1;
  Type("cpu").min_workers = 3;
  Type("cpu").boot_timeout = absl::Seconds(30);
  for (const char* id : {"a", "b", "c"}) AddInstance(id, "cpu");
  Run(absl::Seconds(40));
  EXPECT_THAT(terminated_, ElementsAre("a"));
  EXPECT_TRUE(state().nodes.at("c").awaits_setup_slot);

  // The next daemon does not know how long they have waited.
  Restart();
  Run(absl::Seconds(20));
  Join("b");
  Run(absl::Seconds(20));
  EXPECT_EQ(setups_.back().worker.id, "c");
  EXPECT_THAT(terminated_, ElementsAre("a"));
}

TEST_F(SettingUp, AMachinesOwnStartCountsTowardTheBootTimeout) {
  Type("cpu").boot_timeout = absl::Seconds(30);
  AddInstance("w", "cpu").running = false;
  Run(absl::Seconds(20));
  cloud_["w"].running = true;
  Run(absl::Seconds(15));
  EXPECT_THAT(Log(), HasSubstr("did not finish within 30s"));
}

TEST_F(SettingUp, ABusyHostThatAnEditTakesFromItsTypeIsHeld) {
  Type("cpu").min_workers = 0;
  Type("cpu").offerings = {{.id = "w", .limit = 1}};
  AddWorker("w");
  cloud_["w"].tags[tag::kOffering] = "w";
  Run(absl::Minutes(3));
  Type("cpu").offerings = {{.id = "other", .limit = 1}};
  ReloadPolicy();
  Run(absl::Minutes(1));
  EXPECT_THAT(drains_, IsEmpty());
  Run(absl::Minutes(2));
  EXPECT_EQ(drains_.size(), 1);
}

TEST_F(SettingUp, AFailedFileSyncIsNoBootFailure) {
  AddWorker("w");
  Run();
  const SetupFinished failed_sync = {"w", 0, absl::UnknownError("rsync exited with 23")};
  Deliver(failed_sync);
  EXPECT_EQ(state().failures.back().kind, EventKind::kUpdateFailed);

  // It may also come late, when the node waits to be started for a new Ray.
  settings_.setup_slots = 0;
  Restart();
  ray_.nodes.pop_back();
  ray_.session_name = "second";
  Run();
  Deliver(failed_sync);
  Run();
  EXPECT_THAT(terminated_, IsEmpty());
  EXPECT_THAT(state().backoffs, IsEmpty());
}

}  // namespace
}  // namespace autoscaler::reconciler
