#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

using ::testing::HasSubstr;

std::string WarningsOfStart(const std::string& role, const std::string& command,
                            const std::string& resources,
                            const std::string& provider = "local, head_ip: a, worker_ips: [b]") {
  return WarningsOf("provider: {type: " + provider + "}\nhead_node_type: h\n" +
                    "available_node_types: {h: {resources: {CPU: 2}}, w: {resources: {" +
                    resources + "}}}\n" + role + "_start_ray_commands: [ray stop, '" + command +
                    "']");
}

TEST(StartResources, AFractionIsNamedUnlessRayRoundsIt) {
  EXPECT_THAT(WarningsOfStart("worker", "true", "GPU: 0.5"),
              HasSubstr("available_node_types.w.resources.GPU: is a fraction"));
  EXPECT_EQ(WarningsOfStart("worker", "true", "CPU: 2.0, memory: 2000000.5"), "");
}

TEST(StartResources, AFlagThatLosesToItsOwnTypeIsNamed) {
  EXPECT_THAT(WarningsOfStart("head", "ulimit -n 9; ray start --head --num-cpus=0", ""),
              HasSubstr("head_start_ray_commands[1]: --num-cpus has no effect on 'h'"));
  EXPECT_THAT(WarningsOfStart("worker", "ray start --num-gpus $GPUS", "GPU: 1"),
              HasSubstr("--num-gpus has no effect on 'w': its resources.GPU overrides it"));
  EXPECT_THAT(WarningsOfStart("worker", "ray start --num-cpus=1", "", "aws, region: r"),
              HasSubstr("if the provider knows its machine's CPU"));
}

TEST(StartResources, AFlagThatHoldsIsNot) {
  EXPECT_EQ(WarningsOfStart("head", "ray start --num-cpus=\"2\" --num-gpus=0", "GPU: 1"), "");
  EXPECT_EQ(WarningsOfStart("worker", "ray start --num-cpus=1", ""), "");
  EXPECT_EQ(WarningsOfStart("head", "tune --num-cpus=1; ray start", ""), "");
  EXPECT_EQ(WarningsOfStart("head", "unset RAY_OVERRIDE_RESOURCES; ray start --num-cpus=0", ""),
            "");
}

}  // namespace
}  // namespace autoscaler::config
