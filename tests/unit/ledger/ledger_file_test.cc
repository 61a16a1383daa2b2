#include "ledger/ledger_file.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "ledger/report.h"
#include "ledger/sqlite.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"
#include "tests/unit/ledger/readings.h"

namespace autoscaler::ledger {
namespace {

class LedgerFile : public ::testing::Test {
 protected:
  ~LedgerFile() override { std::filesystem::remove_all(file_.parent_path()); }

  static ledger::Run Sample(std::string id = "a") {
    Meter meter(NewRun(std::move(id)));
    Reading::InUse odd = Worker("i'); DROP TABLE runs; --", Use::kBoot);
    odd.machine.price_per_hour.reset();
    Watch(meter, 0, 5, {.machines = {Worker("i", Use::kIdle), odd}});
    Watch(meter, 5, 65,
          {.machines = {Worker("i", Use::kBusy)},
           .jobs = {{.session = "s", .job = "01", .runs = "Trainer", .spend = {60, 1}}},
           .ideal_price_per_hour = 20});
    return meter.run();
  }

  // More of everything than a run keeps.
  static ledger::Run Crowded(const std::string& id, int first_day) {
    const absl::Time start = Minute(first_day * 24 * 60);
    ledger::Run run = {.id = id, .began_at = start, .billed_to = start, .ended_at = start};
    for (size_t i = 0; i < 400 + kMostEndedMachines; ++i) {
      run.ended.push_back({absl::StrCat("i-0123456789ab", i), RandomHex(12), "workers",
                           "m6i.xlarge", "us-west-2a", "spot", 0.19, start, start});
    }
    for (size_t i = 0; i < 400 + kMostJobs; ++i) {
      run.jobs.push_back({.session = "session_2027-01-01_00-00-00_123456_1234",
                          .job = absl::StrCat(10'000'000 + i),
                          .spend = {0.001, 0.01}});
    }
    constexpr int kTypes = 200;
    for (size_t i = 0; i < 400 + kMostCharges; ++i) {
      run.charges.push_back({.day = absl::FormatCivilTime(absl::CivilDay(2027, 1, 1) + first_day +
                                                          static_cast<int64_t>(i / kTypes)),
                             .node_type = absl::StrCat("type-", 1000 + i % kTypes),
                             .spend = {1.5, 0.7}});
    }
    Trim(run);
    return run;
  }

  void Execute(const std::string& script) const {
    ASSERT_TRUE(Database::Open(file_, /*creates=*/true)->Execute(script).ok());
  }

  const std::filesystem::path file_ =
      std::filesystem::temp_directory_path() / RandomHex(8) / "ledger.db";
};

TEST_F(LedgerFile, GivesBackWhatWasSavedAndSoDoesItsJson) {
  const PageMemory page = {.samples = {{.at = Minute(1), .running = 2}},
                           .failures = {{.at = Minute(2), .message = "sold out"}}};
  ASSERT_TRUE(SaveRun(file_, NewRun("a")).ok());
  ASSERT_TRUE(SaveRun(file_, Sample(), &page).ok());
  const Value wanted = RunsToValue({Sample()});
  EXPECT_EQ(RunsToValue(*LoadRuns(file_)), wanted);
  EXPECT_EQ(RunsToValue(*RunsFromValue(*ParseJson(ToJson(wanted)))), wanted);
  EXPECT_EQ(LoadPageMemory(file_, "a")->samples.at(0).running, 2);
  EXPECT_EQ(LoadPageMemory(file_, "a")->failures.at(0).message, "sold out");
}

TEST_F(LedgerFile, WritesNothingIfNothingHasChanged) {
  ASSERT_TRUE(SaveRun(file_, Sample()).ok());
  const std::string before = *ReadFile(file_);
  ASSERT_TRUE(SaveRun(file_, Sample()).ok());
  EXPECT_TRUE(*ReadFile(file_) == before);
}

TEST_F(LedgerFile, OpensFormatOne) {
  const std::filesystem::path source = std::getenv("AUTOSCALER_SOURCE_DIR");
  ASSERT_TRUE(MakePrivateDirectory(file_.parent_path()).ok());
  Execute(*ReadFile(source / "tests/unit/ledger/format-1.sql"));
  const absl::StatusOr<std::vector<ledger::Run>> runs = LoadRuns(file_);
  ASSERT_TRUE(runs.ok()) << runs.status();
  const status::CostReport report = ReportOn(*runs);
  EXPECT_EQ(report.whole[Use::kBusy].dollars, 60);
  EXPECT_EQ(report.by_job.at(0).runs, "Trainer");
  EXPECT_EQ(runs->at(0).running.at(0).price_per_hour, 60);
  EXPECT_TRUE(SaveRun(file_, Sample("b")).ok());
  EXPECT_EQ(LoadRuns(file_)->size(), 2);
}

TEST_F(LedgerFile, SetsADamagedFileAside) {
  ASSERT_TRUE(SaveRun(file_, Sample()).ok());
  const std::string whole = *ReadFile(file_);
  for (const std::string& damaged : {std::string(5000, 'x'), whole.substr(0, 6000)}) {
    ASSERT_TRUE(WriteFileAtomically(file_, damaged).ok());
    EXPECT_TRUE(absl::IsDataLoss(LoadRuns(file_).status()));
    ASSERT_TRUE(SaveRun(file_, Sample()).ok());
    EXPECT_EQ(LoadRuns(file_)->size(), 1);
    EXPECT_TRUE(*ReadFile(file_.string() + ".corrupt") == damaged);
  }
}

TEST_F(LedgerFile, LeavesALaterFormatAlone) {
  ASSERT_TRUE(SaveRun(file_, Sample()).ok());
  Execute("PRAGMA user_version = 2");
  const std::string before = *ReadFile(file_);
  EXPECT_TRUE(absl::IsFailedPrecondition(LoadRuns(file_).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(SaveRun(file_, Sample("b"))));
  EXPECT_TRUE(*ReadFile(file_) == before);
}

TEST_F(LedgerFile, StaysSmallAndARunKeepsItsTotal) {
  for (int run = 0; run < 3; ++run) {
    ASSERT_TRUE(SaveRun(file_, Crowded(RandomHex(8), 300 * run)).ok());
  }
  const std::vector<ledger::Run> runs = *LoadRuns(file_);
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[1].Total().dollars, 1.5 * (400 + kMostCharges));
  EXPECT_EQ(runs[1].began_at, Minute(600 * 24 * 60));
  EXPECT_LT(std::filesystem::file_size(file_), 12 << 20);
}

}  // namespace
}  // namespace autoscaler::ledger
