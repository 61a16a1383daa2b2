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

}  // namespace
}  // namespace autoscaler::status
