#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ledger/report.h"
#include "tests/unit/ledger/readings.h"

namespace autoscaler::ledger {
namespace {

using ::testing::HasSubstr;

constexpr double kCent = 0.01;

status::CostReport ReportOf(const Meter& meter) { return ReportOn({&meter.run(), 1}); }

TEST(Meter, KeepsBootBusyAndIdleTimeApartAndSplitsAtMidnight) {
  Meter meter(NewRun("a"));
  Watch(meter, 0, 3, {.machines = {Worker("i", Use::kBoot)}, .ideal_price_per_hour = 0});
  Watch(meter, 3, 70,
        {.machines = {Worker("i", Use::kBusy)},
         .jobs = {{.job = "01", .spend = {45, 0.75}}},
         .ideal_price_per_hour = 30});
  Watch(meter, 70, 75, {.machines = {Worker("i", Use::kIdle)}, .ideal_price_per_hour = 0});
  Watch(meter, 75, 90, {});
  const status::CostReport report = ReportOf(meter);
  EXPECT_NEAR(report.whole[Use::kBoot].dollars, 3, kCent);
  EXPECT_NEAR(report.whole[Use::kBusy].dollars, 67, kCent);
  EXPECT_NEAR(report.whole[Use::kIdle].dollars, 5, kCent);
  EXPECT_NEAR(*report.whole.ideal, 33.5, kCent);
  ASSERT_EQ(report.by_day.size(), 2);
  EXPECT_EQ(report.by_day[1].name, "2027-01-02");
  EXPECT_NEAR(report.by_day[0].Total().dollars, 60, kCent);
  EXPECT_NEAR(report.by_day[1].Total().dollars, 15, kCent);
  ASSERT_EQ(report.by_job.size(), 2);
  EXPECT_NEAR(report.by_job[0].spend.dollars, 67 * 0.75, kCent);
  EXPECT_EQ(report.by_job[1].job, "");
  EXPECT_NEAR(report.by_job[1].spend.dollars, 67 * 0.25, kCent);
  ASSERT_EQ(meter.run().ended.size(), 1);
  EXPECT_EQ(meter.run().ended[0].ended_at, Minute(75));
}

TEST(Meter, BillsTheTimeWithoutADaemon) {
  Meter first(NewRun("a"));
  Watch(first, 0, 10, {.machines = {Worker("stays", Use::kBusy), Worker("goes", Use::kBusy)}});
  Meter second(first.run());
  // A daemon gives an adopted machine the time of its adoption.
  second.Take({.at = Minute(50),
               .machines = {Worker("stays", Use::kBusy, 50), Worker("new", Use::kBusy, 15)}});
  const status::CostReport report = ReportOf(second);
  EXPECT_NEAR(report.whole[Use::kBusy].dollars, 20, kCent);
  EXPECT_NEAR(report.whole[Use::kUnwatched].dollars, 40 + 20 + 35, kCent);
  EXPECT_THAT(report.warnings, ::testing::ElementsAre(HasSubstr("1 machine went")));
}

TEST(Meter, AMachineThatWentInAMonthWithoutADaemonCostsAnHourMore) {
  Meter meter(NewRun("a"));
  Watch(meter, 0, 10, {.machines = {Worker("host", Use::kBusy)}});
  Reading::InUse again = Worker("host", Use::kBoot, 43'200);
  again.machine.request_id = "another";
  meter.Take({.at = Minute(43'200), .machines = {again}});
  EXPECT_NEAR(meter.run().Total().dollars, 70, kCent);
}

TEST(Meter, NeverBillsTheTimeBeforeItsRun) {
  Meter meter(NewRun("b", 100));
  Watch(meter, 100, 110, {.machines = {Worker("old", Use::kBusy, 0)}});
  EXPECT_NEAR(meter.run().Total().dollars, 10, kCent);
}

TEST(Meter, CountsTheHoursOfMachinesWithoutAPrice) {
  Reading::InUse unpriced = Worker("u", Use::kBusy);
  unpriced.machine.price_per_hour.reset();
  Meter meter(NewRun("a"));
  Watch(meter, 0, 30, {.machines = {unpriced}});
  EXPECT_TRUE(CostValue("c", ReportOf(meter))["total"].IsNull());
  EXPECT_THAT(CostText("c", ReportOf(meter)), HasSubstr("used 0.50 machine-hours"));
  Watch(meter, 30, 60, {.machines = {unpriced, Worker("i", Use::kBusy, 30)}});
  EXPECT_THAT(CostText("c", ReportOf(meter)), HasSubstr("cost at least $30.00"));
}

TEST(Runs, TheLaterCopyWinsAndNothingCountsTwice) {
  Meter meter(NewRun("a"));
  Watch(meter, 0, 10, {.machines = {Worker("i", Use::kBusy)}});
  const ledger::Run early = meter.run();
  Watch(meter, 10, 20, {.machines = {Worker("i", Use::kBusy)}});
  std::vector<ledger::Run> runs;
  EXPECT_TRUE(Merge(early, runs));
  EXPECT_TRUE(Merge(meter.run(), runs));
  EXPECT_FALSE(Merge(meter.run(), runs));
  EXPECT_FALSE(Merge(early, runs));
  EXPECT_NEAR(ReportOn(runs).whole.Total().dollars, 20, kCent);
}

TEST(Runs, AWorkerThatOutlivesItsHeadIsBilledOnceForAllItsTime) {
  Meter first(NewRun("a"));
  Watch(first, 0, 10, {.machines = {Worker("i", Use::kBusy)}});
  Meter second(NewRun("b", 200));
  Watch(second, 200, 210, {.machines = {Worker("i", Use::kBusy, 200)}});
  std::vector<ledger::Run> runs = {first.run(), second.run()};
  EndSuperseded(runs);
  EXPECT_NEAR(ReportOn(runs).whole.Total().dollars, 210, kCent);
}

}  // namespace
}  // namespace autoscaler::ledger
