#include "status/status_json.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "status/why.h"
#include "support/json.h"

namespace autoscaler::status {

namespace {

// Every key of `stored` is in `written` with the same value.
void ExpectWithin(const Value& stored, const Value& written, const std::string& path) {
  ASSERT_EQ(stored.AsList().size(), written.AsList().size()) << path;
  for (size_t i = 0; i < stored.AsList().size(); ++i)
    ExpectWithin(stored.AsList()[i], written.AsList()[i], path + "[]");
  for (const auto& [key, item] : stored.AsMap())
    ExpectWithin(item, written[key], absl::StrCat(path, ".", key));
  if (stored.IsNumber()) {
    EXPECT_EQ(stored.AsDouble(), written.AsDouble(-1)) << path;
  } else if (!stored.IsList() && !stored.IsMap()) {
    EXPECT_EQ(ToJson(stored), ToJson(written)) << path;
  }
}

TEST(StatusJson, OpensEveryStatusFileOfTheFirstReleaseWhole) {
  const std::filesystem::path samples =
      std::filesystem::path(std::getenv("AUTOSCALER_SOURCE_DIR")) / "tests/upgrade";
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(samples)) {
    if (entry.path().filename() != "status.json") continue;
    const Value stored = ReadJsonOrNull(entry.path());
    ExpectWithin(stored, ToValue(StatusFromValue(stored)), entry.path());
    ++files;
  }
  EXPECT_GE(files, 3);
}

TEST(StatusJson, ReadsBackBothKindsOfCause) {
  const Status status = {
      .demand = {{.why = {{.cause = Progress::kPaced},
                          {.cause = UnplacedCause::kBudget, .lacks_price = true}}}}};
  const Status read = StatusFromValue(ToValue(status));
  EXPECT_EQ(ToValue(read), ToValue(status));
  EXPECT_EQ(StatusJson(status), ToJson(ToValue(status)));
  EXPECT_EQ(StatusJson({}), ToJson(ToValue(Status())));
  EXPECT_THAT(DemandItems(read).at(0).advice,
              ::testing::ElementsAre("Raise upscaling_speed.",
                                     ::testing::HasSubstr("Give that type a price")));
}

}  // namespace

}  // namespace autoscaler::status
