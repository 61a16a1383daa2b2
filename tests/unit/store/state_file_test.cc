#include "store/state_file.h"

#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "model/causes.h"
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
                       RemovalCause::kOverLimit,
                       "above \"max\"",
                       time + absl::Minutes(10)}},
        .backoffs = {{{"spot"}, {time, time + absl::Seconds(30), 1, "sold out"}}},
        .learned = {{{"cpu"}, {Format1Spec(7), {{"CPU", 0.5}}, {{"CPU", 0.5}}}}},
        .ray_session = "session",
        .spend = 1.25};
  }

  static Records Sample() {
    const absl::Time time = absl::FromUnixSeconds(1'800'000'000);
    Records records = FormatOneSample();
    records.launches.push_back({"r-2", "cpu", 1, time, "demand", {"abc", 0.192}});
    records.instances[0].launched_as = {"abc", 0.192};
    records.learned[{"cpu"}] = {"abc", {{"CPU", 2}, {"GPU", 0}}, {{"CPU", 4}}, time, 2};
    records.specs = {{"cpu", {"abc", 0.192}}, {"gpu", {"def"}}};
    records.limits = {5, {{"cpu", 3}, {"gpu", 0}}, time};
    return records;
  }

  static Records FormatThreeSample() {
    Records records = Sample();
    const absl::Time time = *records.limits.tightened_at;
    records.instances.push_back({.id = "box",
                                 .node_type = "cpu",
                                 .launched_as = {"abc", 0, "box"},
                                 .held_by_breaker = true});
    records.backoffs[{"cpu", "box"}] = {time, time, 2, "no route"};
    records.learned[{"cpu", "box"}] = {.spec_hash = "abc",
                                       .labels = {{"ray.io/market-type", "spot"}}};
    records.limits.types_changed_at = time;
    records.limits.withdrawn_types = {{.name = "old", .resources = {{"CPU", 8}}, .max_workers = 3}};
    return records;
  }

  static Records FormatFourSample() {
    Records records = FormatThreeSample();
    InstanceRecord& instance = records.instances.front();
    instance.cause = RemovalCause::kConsolidated;
    instance.launched_as.image_hash = records.specs["cpu"].image_hash = "123";
    instance.settled_with = {{"CPU", 0}, {"GPU", 0.5}};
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
  ASSERT_TRUE(SaveRecords(path_, FormatFourSample()).ok());
  EXPECT_EQ(*LoadRecords(path_), FormatFourSample());
}

TEST_F(StateFile, ReadsBackEveryCauseOfRemoval) {
  Records records;
  for (int cause = 0; !Name(static_cast<RemovalCause>(cause)).empty(); ++cause) {
    records.instances.push_back({.cause = static_cast<RemovalCause>(cause)});
  }
  ASSERT_EQ(records.instances.back().cause, RemovalCause::kSchedule);
  ASSERT_TRUE(SaveRecords(path_, records).ok());
  EXPECT_EQ(*LoadRecords(path_), records);
}

// The files beside this test are never rewritten: every later release must open them.
TEST_F(StateFile, OpensEveryFormat) {
  const std::filesystem::path folder =
      std::filesystem::path(std::getenv("AUTOSCALER_SOURCE_DIR")) / "tests/unit/store";
  EXPECT_EQ(LoadRecords(folder / "format-1.json").value_or(Records()), FormatOneSample());
  EXPECT_EQ(LoadRecords(folder / "format-2.json").value_or(Records()), Sample());
  EXPECT_EQ(LoadRecords(folder / "format-3.json").value_or(Records()), FormatThreeSample());
  EXPECT_EQ(LoadRecords(folder / "format-4.json").value_or(Records()), FormatFourSample());
}

TEST_F(StateFile, SurvivesAReasonThatIsNotUtf8) {
  Records records = Sample();
  records.backoffs[{"spot"}].reason = "\xff\xfe";
  ASSERT_TRUE(SaveRecords(path_, records).ok());
  EXPECT_TRUE(LoadRecords(path_).ok());
}

TEST_F(StateFile, NoticesDamage) {
  EXPECT_TRUE(absl::IsDataLoss(LoadEdited("i-1", "i-2")));
  EXPECT_TRUE(absl::IsDataLoss(LoadEdited("}\n", "")));
}

TEST_F(StateFile, RefusesTheFormatOfALaterRelease) {
  EXPECT_TRUE(absl::IsFailedPrecondition(LoadEdited("\"version\":4", "\"version\":5")));
}

}  // namespace
}  // namespace autoscaler::store
