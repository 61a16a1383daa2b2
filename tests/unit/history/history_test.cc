#include "history/history.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "history/format.h"
#include "history/history_file.h"
#include "support/files.h"

namespace autoscaler::history {
namespace {

using ::testing::HasSubstr;

constexpr absl::Duration kAll = absl::Hours(31 * 24);
constexpr char kSampleStart[] = "1798761600000";

std::string Sample() {
  return *ReadFile(
      absl::StrCat(std::getenv("AUTOSCALER_SOURCE_DIR"), "/tests/unit/history/format-1.jsonl"));
}

// An hour after the sample began, one of its tasks still runs, and ends 10 s later.
constexpr char kAfterRestart[] = R"({"history":1,"at":1798765200000,"cluster":"kept"}
{"t":20,"kinds":{"0":{"type":"task","shapes":[{"resources":{"CPU":1},"selectors":[[{"key":"zone","not_in":["a"]}]]}]}},"start":[[1,0,1,20,0]]}
{"t":200,"end":[[1,1,100]]}
)";

auto IsRun(int64_t count, int submitted, int started, absl::Duration ended) {
  return ::testing::FieldsAre(::testing::_, count, ::testing::_, absl::Seconds(submitted),
                              absl::Seconds(started), ended);
}

TEST(Reading, OpensFormat1) {
  const History history = *ReadHistory(Sample(), kAll);
  EXPECT_EQ(history.cluster_name, "kept");
  EXPECT_EQ(history.length, absl::Minutes(3));
  EXPECT_EQ(history.minimum_billed_time, absl::Minutes(1));
  EXPECT_THAT(history.runs, ::testing::ElementsAre(IsRun(2, 10, 65, absl::Seconds(125)),
                                                   IsRun(1, 10, 65, absl::InfiniteDuration()),
                                                   IsRun(1, 70, 70, absl::InfiniteDuration())));
  EXPECT_EQ(history.runs[0].turns, 4);
  EXPECT_EQ(history.kinds[0].shapes[0].ToString(), "{CPU: 1} where zone not in (a)");
  EXPECT_EQ(history.kinds[1].strategy, Strategy::kStrictPack);
  EXPECT_EQ(history.fleet.back().at, absl::Seconds(10));
  EXPECT_EQ(history.floors.back().requests.front().count, 2);
  EXPECT_THAT(history.node_types.at("cpu").boot_times, ::testing::ElementsAre(absl::Seconds(55)));
  EXPECT_EQ(history.unseen, 7);
}

TEST(Reading, AFileThatIsTornAnywhereGivesWhatCameBefore) {
  const std::string text = Sample();
  for (size_t size = 0; size < text.size(); ++size) {
    const absl::StatusOr<History> history = ReadHistory(text.substr(0, size), kAll);
    EXPECT_EQ(history.ok(), size >= text.find("\n{\"t\":1300")) << size;
    EXPECT_TRUE(!history.ok() || history->damaged_lines == 0) << size;
  }
}

TEST(Reading, CountsADamagedLineAndGoesOn) {
  const History history =
      *ReadHistory(absl::StrReplaceAll(Sample(), {{"\"unseen\":7", "\"unse"}}), kAll);
  EXPECT_EQ(history.damaged_lines, 1);
  EXPECT_EQ(history.length, absl::Minutes(3));
}

TEST(Reading, WorkGoesOnAcrossAGapOrEndsInIt) {
  const History history = *ReadHistory(Sample() + kAfterRestart, kAll);
  EXPECT_EQ(history.length, absl::Seconds(200));
  EXPECT_EQ(history.gap_time, absl::Minutes(57));
  EXPECT_THAT(history.runs, ::testing::ElementsAre(IsRun(2, 10, 65, absl::Seconds(125)),
                                                   IsRun(1, 10, 65, absl::Seconds(190)),
                                                   IsRun(1, 70, 70, absl::Seconds(180))));
}

TEST(Reading, TakesTheLatestPart) {
  const History history = *ReadHistory(Sample() + kAfterRestart, absl::Seconds(50));
  EXPECT_EQ(history.length, absl::Seconds(50));
  EXPECT_EQ(history.from, absl::FromUnixSeconds(1798761600 + 150));
  EXPECT_THAT(history.runs, ::testing::UnorderedElementsAre(IsRun(1, 0, 0, absl::Seconds(40)),
                                                            IsRun(1, 0, 0, absl::Seconds(30))));
  EXPECT_THAT(history.fleet,
              ::testing::ElementsAre(::testing::FieldsAre(absl::ZeroDuration(), 1, 1.5, 0)));
}

TEST(Reading, ASegmentThatComesTwiceCountsOnce) {
  const std::string text = Sample();
  const std::string earlier_copy = text.substr(0, text.find("{\"t\":1300"));
  EXPECT_EQ(ReadHistory(earlier_copy + text + earlier_copy, kAll)->length, absl::Minutes(3));
}

TEST(Reading, RefusesALaterFormat) {
  const std::string text = absl::StrReplaceAll(Sample(), {{"\"history\":1", "\"history\":2"}});
  EXPECT_THAT(std::string(ReadHistory(text, kAll).status().message()), HasSubstr("later release"));
}

class File : public ::testing::Test {
 protected:
  ~File() override { std::filesystem::remove(path_); }

  const std::filesystem::path path_ = absl::StrCat(::testing::TempDir(), "history-", getpid());
};

TEST_F(File, OnlyANewSegmentMayFollowATornLineOrADeletion) {
  EXPECT_FALSE(AppendToFile(path_, "{\"t\":1}\n").ok());
  ASSERT_TRUE(AppendToFile(path_, Sample()).ok());
  std::ofstream(path_, std::ios::app) << "{\"t\":19";
  EXPECT_FALSE(AppendToFile(path_, "{\"t\":2000}\n").ok());
  ASSERT_TRUE(AppendToFile(path_, kAfterRestart).ok());
  EXPECT_EQ(ReadHistory(*ReadFile(path_), kAll)->length, absl::Seconds(200));
}

TEST_F(File, DropsItsOldestSegments) {
  const std::string padding = std::string(kSegmentBytes, ' ') + "\n";
  for (int segment = 10; segment < 30; ++segment) {
    const std::string start = absl::StrCat("17987616000", segment);
    const std::string text = absl::StrReplaceAll(Sample(), {{kSampleStart, start}});
    ASSERT_TRUE(AppendToFile(path_, text + padding).ok());
    ASSERT_LE(std::filesystem::file_size(path_), kMostBytes);
  }
  const std::string text = *ReadFile(path_);
  EXPECT_TRUE(LooksLikeHistory(text));
  EXPECT_GT(text.size(), kTrimmedBytes - kSegmentBytes);
  EXPECT_NE(text.find("1798761600029"), std::string::npos);
}

}  // namespace
}  // namespace autoscaler::history
