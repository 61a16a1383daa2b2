#include "status/why.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace autoscaler::status {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Why, DoesNotCallTheWorkOfEveryLeavingNodePreempted) {
  const Status status{.demand = {{.shape = "{CPU: 1}", .count = 2, .source = Source::kPreemption}}};
  EXPECT_THAT(WhyText(status, ""), HasSubstr("on a node that is leaving: 2 x {CPU: 1}"));
}

TEST(Why, ShowsTheReplacementOfANodeByAnyOfItsNames) {
  const Status status{
      .nodes = {{.instance_id = "old", .ip = "127.0.0.2", .ray_node_ids = {"0123456789abcdef"}},
                {.instance_id = "other", .ip = "127.0.0.3"}},
      .replacements = {{.nodes = {"old"}, .description = "old with 1 small"}}};
  for (const char* name : {"", "old", "127.0.0.2", "01234567"}) {
    EXPECT_THAT(WhyText(status, name), HasSubstr("old with 1 small")) << name;
  }
  EXPECT_THAT(WhyText(status, "127.0.0.3"), Not(HasSubstr("old with 1 small")));
}

}  // namespace
}  // namespace autoscaler::status
