#include "daemon/ray/gcs_link.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace autoscaler::daemon {
namespace {

using ::testing::HasSubstr;

absl::Time At(int seconds) { return absl::FromUnixSeconds(seconds); }

std::string V1Status(absl::string_view node_type, int time) {
  return absl::StrCat(R"({"autoscaler_report": {"active_nodes": {")", node_type,
                      R"(": 1}}, "time": )", time, "}");
}

TEST(OtherAutoscalerWatch, TellsARunningAutoscalerFromTheLastReportOfAStoppedOne) {
  OtherAutoscalerWatch watch;
  watch.Observe({.last_seen_state = 40}, std::nullopt, At(100));
  watch.Observe({.last_seen_state = 40}, std::nullopt, At(110));
  EXPECT_THAT(watch.Describe(At(110)), HasSubstr("waiting to see that it has stopped"));
  EXPECT_EQ(watch.Describe(At(113)), "");
  watch.Observe({.last_seen_state = 41}, std::nullopt, At(120));
  watch.Observe({.last_seen_state = 42}, std::nullopt, At(125));
  EXPECT_THAT(watch.Describe(At(125)), HasSubstr("another autoscaler is running"));
}

TEST(OtherAutoscalerWatch, SeesV1ButNotAMonitorThatOnlyWatches) {
  OtherAutoscalerWatch watch;
  watch.Observe({}, V1Status("node_0a1b", 99), At(100));
  watch.Observe({}, V1Status("head", 10), At(100));
  EXPECT_EQ(watch.Describe(At(100)), "");
  watch.Observe({}, V1Status("head", 99), At(100));
  EXPECT_NE(watch.Describe(At(100)), "");
}

}  // namespace
}  // namespace autoscaler::daemon
