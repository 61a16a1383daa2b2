#include "status/history.h"

#include "gtest/gtest.h"

namespace autoscaler::status {
namespace {

TEST(History, CoversADayInBoundedSpace) {
  History history;
  for (int second = 0; second < 3 * 86'400; second += 10) {
    history.Add({.updated_at = absl::FromUnixSeconds(second)});
  }
  EXPECT_LE(history.samples().size(), 1000);
  EXPECT_GT(history.samples().back().at - history.samples().front().at, absl::Hours(23));
}

TEST(History, StaysAsDetailedAcrossRestarts) {
  History history;
  for (int second = 0; second < 86'400; second += 10) {
    if (second % 3600 == 0) history = History(history.samples());
    history.Add({.updated_at = absl::FromUnixSeconds(second)});
  }
  for (size_t i = 1; i < history.samples().size(); ++i) {
    ASSERT_LT(history.samples()[i].at - history.samples()[i - 1].at, absl::Minutes(10));
  }
}

}  // namespace
}  // namespace autoscaler::status
