#include "store/state_file.h"

#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "support/files.h"

namespace autoscaler::store {
namespace {

class StateFile : public ::testing::Test {
 protected:
  // What the file of format 1 beside this test holds.
  static Records FormatOneSample() {
    const absl::Time time = absl::FromUnixSeconds(1'800'000'000);
    return {
        .launches = {{"r-1", "gpu", 2, time, "demand", {Format1Spec(0xfedcba9876543210)}, true}},
        .instances = {{"i-1",
                       "cpu",
                       "r-0",
                       Phase::kDraining,
                       time,
                       time,
                       {Format1Spec(7)},
                       ExitCause::kOverLimit,
                       "above \"max\"",
                       time + absl::Minutes(10)}},
        .back_offs = {{"spot", {time, time + absl::Seconds(30), 1, "sold out"}}},
        .learned = {{"cpu", {Format1Spec(7), {{"CPU", 0.5}}, {{"CPU", 0.5}}}}},
        .ray_session = "session",
        .spend = 1.25};
  }

  static Records Sample() {
    const absl::Time time = absl::FromUnixSeconds(1'800'000'000);
    Records records = FormatOneSample();
    records.launches.push_back({"r-2", "cpu", 1, time, "demand", {"abc", 0.192}});
    records.instances[0].launched_as = {"abc", 0.192};
    records.learned["cpu"] = {"abc", {{"CPU", 2}, {"GPU", 0}}, {{"CPU", 4}}, time, 2};
    records.specs = {{"cpu", {"abc", 0.192}}, {"gpu", {"def"}}};
    records.limits = {5, {{"cpu", 3}, {"gpu", 0}}, time};
    return records;
  }

  absl::Status LoadEdited(absl::string_view from, absl::string_view to) {
    EXPECT_TRUE(SaveRecords(path_, Sample()).ok());
    EXPECT_TRUE(
        WriteFileAtomically(path_, absl::StrReplaceAll(*ReadFile(path_), {{from, to}})).ok());
    return LoadRecords(path_).status();
  }

  const std::filesystem::path path_ = ExpandHome("~/state.json");
};

TEST_F(StateFile, ReadsBackWhatItWrote) {
  Records records = Sample();
  records.instances.push_back({.id = "i-2", .held_by_breaker = true});
  records.learned["cpu"].labels = {{"ray.io/market-type", "spot"}};
  ASSERT_TRUE(SaveRecords(path_, records).ok());
  EXPECT_EQ(*LoadRecords(path_), records);
}

// The files beside this test are never rewritten: every later release must open them.
TEST_F(StateFile, OpensEveryFormat) {
  const std::filesystem::path folder =
      std::filesystem::path(std::getenv("AUTOSCALER_SOURCE_DIR")) / "tests/unit/store";
  EXPECT_EQ(LoadRecords(folder / "format-1.json").value_or(Records()), FormatOneSample());
  EXPECT_EQ(LoadRecords(folder / "format-2.json").value_or(Records()), Sample());
}

TEST_F(StateFile, SurvivesAReasonThatIsNotUtf8) {
  Records records = Sample();
  records.back_offs["spot"].reason = "\xff\xfe";
  ASSERT_TRUE(SaveRecords(path_, records).ok());
  EXPECT_TRUE(LoadRecords(path_).ok());
}

TEST_F(StateFile, NoticesDamage) {
  EXPECT_TRUE(absl::IsDataLoss(LoadEdited("i-1", "i-2")));
  EXPECT_TRUE(absl::IsDataLoss(LoadEdited("}\n", "")));
}

TEST_F(StateFile, RefusesTheFormatOfALaterRelease) {
  EXPECT_TRUE(absl::IsFailedPrecondition(LoadEdited("\"version\":2", "\"version\":3")));
}

}  // namespace
}  // namespace autoscaler::store
