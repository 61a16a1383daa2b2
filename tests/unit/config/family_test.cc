#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string WithWorker(absl::string_view keys, absl::string_view provider = "sandbox") {
  return absl::StrCat("provider: {type: ", provider,
                      "}\nhead_node_type: head\navailable_node_types: {head: {}, w: {", keys, "}}");
}

Family FamilyWith(absl::string_view keys) {
  return ConfigOf(WithWorker(keys)).policy.FindType("w")->family.value();
}

TEST(FamilyKeys, SpotIsBoughtOnlyWhereTheFileAsksForIt) {
  EXPECT_EQ(FamilyWith("min_cpus: 8"), (Family{.spot = false, .cpus = {.min = 8}}));
  EXPECT_EQ(FamilyWith("max_gpus: 0, node_config: {InstanceMarketOptions: {MarketType: spot}}"),
            (Family{.on_demand = false, .gpus = {.max = 0}}));
}

TEST(FamilyKeys, MarketsAloneKeepTheInstanceType) {
  EXPECT_THAT(FamilyWith("markets: [spot], node_config: {InstanceType: m5.large}").instance_types,
              ElementsAre("m5.large"));
}

TEST(FamilyKeys, MistakesAreNamed) {
  for (const auto& [keys, said] : {
           std::pair("markets: [on-demand]", "Did you mean 'on_demand'?"),
           {"instance_types: ['m5.*, c5.*']", "Give each its own item"},
           {"instance_types: []", "is empty"},
           {"min_cpus: 8, max_cpus: 4", "8 is above max_cpus, 4"},
           {"min_memory_gib: 17179869184", "Write GiB, not bytes"},
           {"min_cpus: 2, resources: {CPU: 4}", "set min_cpus or max_cpus"},
           {"min_cpus: 2, price_per_hour: 1", "prices are looked up"},
       }) {
    EXPECT_THAT(ErrorsOf(WithWorker(keys)), HasSubstr(said));
  }
  EXPECT_THAT(ErrorsOf(WithWorker("min_cpus: 2", "process")), HasSubstr("lists no machines"));
  EXPECT_THAT(ErrorsOf("head_node_type: h\navailable_node_types: {h: {min_cpus: 2}}"),
              HasSubstr("the head is one machine"));
}

}  // namespace
}  // namespace autoscaler::config
