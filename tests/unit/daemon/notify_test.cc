#include <gtest/gtest.h>

#include "daemon/notify/flood_gate.h"
#include "daemon/notify/webhook.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

TEST(FloodGate, RepeatsALastingTopicLessAndLess) {
  FloodGate gate{Value()};
  std::vector<int> hours;
  for (int hour = 0; hour < 100; ++hour) {
    const absl::Time now = absl::UnixEpoch() + absl::Hours(hour);
    if (!gate.IsNews("budget", now)) continue;
    gate.NotePost({"budget"}, now);
    hours.push_back(hour);
  }
  EXPECT_EQ(hours, (std::vector{0, 1, 3, 7, 15, 31, 55, 79}));
}

TEST(FloodGate, KeepsItsLimitsOverARestart) {
  const absl::Time now = SteadyNow();
  FloodGate gate{Value()};
  int posts = 0;
  for (; gate.HasRoom(now) && posts < 100; gate = FloodGate(gate.ToValue())) {
    gate.NotePost({std::to_string(posts++)}, now);
  }
  EXPECT_EQ(posts, 10);
  EXPECT_FALSE(gate.IsNews("0", now));
  EXPECT_TRUE(gate.HasRoom(now + absl::Hours(1)));
}

TEST(SlackMessage, StaysShortAndMasksSecrets) {
  const std::vector<std::string> lines(1000, "HF_TOKEN=abc " + std::string(10'000, 'x'));
  const std::string text = (*ParseJson(SlackMessage("demo", lines)))["text"].AsString();
  EXPECT_LT(text.size(), 4000);
  EXPECT_EQ(text.find("abc"), std::string::npos);
  EXPECT_NE(text.find("and 992 more"), std::string::npos);
}

}  // namespace
}  // namespace autoscaler::daemon
