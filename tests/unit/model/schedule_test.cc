#include "model/schedule.h"

#include "gtest/gtest.h"

namespace autoscaler {
namespace {

absl::Time Utc(int month, int day, int hour, int minute = 0) {
  return absl::FromCivil(absl::CivilMinute(2027, month, day, hour, minute), absl::UTCTimeZone());
}

// In 2027, Berlin's clocks go from 02:00 to 03:00 on Sunday 28 March, and back on 31 October.
Schedule InBerlin(double from_hour, double to_hour) {
  Schedule schedule{.name = "test", .from = absl::Hours(from_hour), .to = absl::Hours(to_hour)};
  EXPECT_TRUE(absl::LoadTimeZone("Europe/Berlin", &schedule.time_zone));
  return schedule;
}

TEST(Schedule, KeepsItsLocalHoursAcrossDaylightSaving) {
  Schedule office = InBerlin(8, 18);
  office.days = 0b0011111;
  EXPECT_EQ(NextChange(office, Utc(3, 26, 0)), Utc(3, 26, 7));
  EXPECT_EQ(NextChange(office, Utc(3, 26, 7)), Utc(3, 26, 17));
  EXPECT_EQ(NextChange(office, Utc(3, 26, 17)), Utc(3, 29, 6));
}

TEST(Schedule, OpensOnceAtAnHourThatIsSkippedOrRepeated) {
  const Schedule backup = InBerlin(2.5, 4);
  EXPECT_EQ(NextChange(backup, Utc(3, 28, 0)), Utc(3, 28, 1));
  EXPECT_EQ(NextChange(backup, Utc(3, 28, 1)), Utc(3, 28, 2));
  EXPECT_EQ(NextChange(backup, Utc(10, 31, 0)), Utc(10, 31, 0, 30));
  EXPECT_EQ(NextChange(backup, Utc(10, 31, 0, 30)), Utc(10, 31, 3));
}

TEST(Schedule, AWindowOverMidnightBelongsToTheDayOnWhichItOpens) {
  Schedule friday_night = InBerlin(22, 30);
  friday_night.days = 0b0010000;
  EXPECT_FALSE(IsOpen(friday_night, Utc(1, 1, 3)));
  EXPECT_TRUE(IsOpen(friday_night, Utc(1, 2, 3)));
}

TEST(Schedule, WindowsThatTouchAreOne) {
  Schedule weekend = InBerlin(0, 24);
  EXPECT_EQ(NextChange(weekend, Utc(1, 2, 3)), std::nullopt);
  weekend.days = 0b1100000;
  EXPECT_EQ(NextChange(weekend, Utc(1, 2, 3)), Utc(1, 3, 23));
}

TEST(Schedule, TheLaterOfTwoCountsAndMinimumsGiveWayToMaximums) {
  Policy declared{.node_types = {{.name = "cpu", .min_workers = 3, .max_workers = 9}},
                  .max_workers = 9};
  declared.schedules = {
      {.name = "always", .node_types = {{"cpu", {.max_workers = 5}}}},
      {.name = "night", .to = absl::Hours(6), .node_types = {{"cpu", {.max_workers = 1}}}}};
  Policy policy = declared;
  ApplySchedules(declared, Utc(1, 1, 3), {}, policy);
  EXPECT_EQ(policy.node_types[0].min_workers, 1);
  EXPECT_EQ(policy.node_types[0].max_workers, 1);
  ApplySchedules(declared, Utc(1, 1, 5, 58), {{"cpu", Utc(1, 1, 6, 3)}}, policy);
  EXPECT_EQ(policy.node_types[0].min_workers, 3);
  EXPECT_EQ(policy.node_types[0].max_workers, 3);
  ApplySchedules(declared, Utc(1, 1, 7), {}, policy);
  EXPECT_EQ(policy.node_types[0].max_workers, 5);
}

}  // namespace
}  // namespace autoscaler
