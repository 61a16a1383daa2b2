#include "tests/unit/reconciler/scenario.h"

namespace autoscaler::reconciler {
namespace {

using ::testing::HasSubstr;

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

}  // namespace
}  // namespace autoscaler::reconciler
