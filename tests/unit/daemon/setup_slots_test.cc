#include "daemon/setup_slots.h"

#include <gtest/gtest.h>

namespace autoscaler::daemon {
namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr uint64_t kNoLimit = ~uint64_t{0};

TEST(SetupSlots, GrowWithTheHeadsMemory) {
  EXPECT_EQ(SetupSlots({kGiB / 2, kNoLimit, kNoLimit}), 64);
  EXPECT_EQ(SetupSlots({8 * kGiB, kNoLimit, kNoLimit}), 512);
  EXPECT_EQ(SetupSlots({512 * kGiB, kNoLimit, kNoLimit}), 1024);
}

TEST(SetupSlots, StayWithinTheLimitsOnFilesAndProcesses) {
  EXPECT_EQ(SetupSlots({64 * kGiB, 1024, kNoLimit}), 96);
  EXPECT_EQ(SetupSlots({64 * kGiB, kNoLimit, 4096}), 512);
  EXPECT_EQ(SetupSlots({64 * kGiB, 100, kNoLimit}), 1);
}

}  // namespace
}  // namespace autoscaler::daemon
