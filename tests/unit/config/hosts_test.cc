#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "config/provider_descriptor.h"
#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

using ::testing::HasSubstr;

std::string LocalFile(const std::string& worker_types,
                      const std::string& provider = "head_ip: h, worker_ips: [a, b, c, a, h]") {
  return "provider: {type: local, " + provider +
         "}\nhead_node_type: head\navailable_node_types: {head: {}, " + worker_types + "}\n";
}

TEST(TypedHosts, TheOnlyWorkerTypeGetsEveryHost) {
  const Policy policy = ConfigOf(LocalFile("w: {}")).policy;
  EXPECT_EQ(policy.max_workers, 3);
  EXPECT_EQ(policy.FindType("w")->max_workers, 3);
  EXPECT_EQ(policy.FindType("head")->max_workers, 0);
  EXPECT_EQ(ConfigOf(LocalFile("")).policy.FindType("head")->max_workers, 3);
  EXPECT_THAT(WarningsOf(LocalFile("w: {min_workers: 9}")), HasSubstr("is lowered to 3"));
}

TEST(ListedHosts, EmptyEntriesRepeatsAndTheHeadAreNoWorkers) {
  for (const std::string hosts : {"a, ~, b", "a, b, a", "a, h, b"}) {
    const ClusterConfig config =
        ConfigOf("provider: {type: local, head_ip: h, worker_ips: [" + hosts + "]}");
    EXPECT_EQ(config.policy.max_workers, 2) << hosts;
    EXPECT_EQ(config.policy.node_types.at(0).min_workers, 2) << hosts;
    EXPECT_EQ(ResolveConfig(config.resolved)->policy, config.policy) << hosts;
  }
}

TEST(ListedHosts, ABadPortIsRefusedWhereItIsWritten) {
  EXPECT_EQ(ErrorsOf(LocalFile("w: {}", "head_ip: 'h:22', worker_ips: ['::1', '[::2]:65535']")),
            "");
  for (const std::string host : {"a:", "a:0", "a:65536", "a:ssh", "a:+1", ":22", "[::1]22"}) {
    EXPECT_THAT(ErrorsOf("provider: {type: local, head_ip: h, worker_ips: [b, '" + host + "']}"),
                HasSubstr("provider.worker_ips[1]: '" + host + "' is not a host with an SSH port"));
  }
  EXPECT_THAT(ErrorsOf(LocalFile("w: {node_config: {worker_ips: ['a:x']}}", "head_ip: h")),
              HasSubstr("node_config.worker_ips[0]: 'a:x'"));
  EXPECT_THAT(ErrorsOf(LocalFile("w: {}") + "auth: {ssh_port: 0}"), HasSubstr("auth.ssh_port"));
}

TEST(TypedHosts, EachOfSeveralTypesIsLimitedToItsHosts) {
  const std::string file =
      LocalFile("x: {node_config: {worker_ips: [a, d]}}, y: {node_config: {worker_ips: [b]}}");
  const ClusterConfig config = ConfigOf(file);
  EXPECT_EQ(config.policy.FindType("x")->max_workers, 2);
  EXPECT_EQ(config.policy.FindType("y")->max_workers, 1);
  EXPECT_THAT(WarningsOf(file), HasSubstr("no node type has c"));
  EXPECT_EQ(ResolveConfig(config.resolved)->policy, config.policy);
}

TEST(ListedHosts, AreOfferingsWithALimitOfOne) {
  using Offerings = std::vector<Offering>;
  const Offering a = {.id = "a", .limit = 1};
  const Offering b = {.id = "b", .limit = 1};
  EXPECT_EQ(ConfigOf("provider: {type: local, head_ip: h, worker_ips: [a, h, b, a]}")
                .policy.node_types.at(0)
                .offerings,
            (Offerings{a, b}));
  const Policy typed =
      ConfigOf(
          LocalFile("x: {node_config: {worker_ips: [a]}}, y: {node_config: {worker_ips: [b]}}"))
          .policy;
  EXPECT_EQ(typed.FindType("head")->offerings, Offerings());
  EXPECT_EQ(typed.FindType("x")->offerings, Offerings{a});
  EXPECT_EQ(typed.FindType("y")->offerings, Offerings{b});
}

TEST(TypedHosts, AFileThatCouldNotLaunchIsRefusedWithTheFix) {
  const std::string named = "x: {node_config: {worker_ips: [a]}}, ";
  EXPECT_THAT(ErrorsOf(LocalFile(named + "y: {}")),
              HasSubstr("available_node_types.y: names no hosts. List them in its node_config"));
  EXPECT_THAT(ErrorsOf(LocalFile("w: {}", "head_ip: h")), HasSubstr("names no hosts"));
  EXPECT_THAT(ErrorsOf(LocalFile("w: {}", "worker_ips: [a]")), HasSubstr("head_ip: is missing"));
  EXPECT_THAT(ErrorsOf(LocalFile(named + "y: {node_config: {worker_ips: [a]}}")),
              HasSubstr("'a' is also a host of x"));
  EXPECT_THAT(ErrorsOf(LocalFile("w: {node_config: {worker_ips: a}}")),
              HasSubstr("expected a list"));
  EXPECT_THAT(ErrorsOf(LocalFile("x: {}, y: {}", "coordinator_address: 'c:1'")),
              HasSubstr("Keep one worker type"));
}

TEST(TypedHosts, AnEditOfTheListKeepsWhatIsKnownOfTheOtherHosts) {
  const auto type_with = [](const std::string& hosts) {
    const std::string types = "w: {node_config: {worker_ips: " + hosts + "}}";
    return *ConfigOf(LocalFile(types, "head_ip: h")).policy.FindType("w");
  };
  EXPECT_EQ(type_with("[a, b]").offerings.size(), 2);
  EXPECT_EQ(type_with("[a, b]").spec_hash, type_with("[a]").spec_hash);
}

TEST(NodeUpdaters, AreDisabledOnlyWhereSomethingElseStartsRay) {
  const auto start_themselves = [](const std::string& provider, const std::string& node_config) {
    return WorkersStartRayThemselves(
        ConfigOf("provider: {disable_node_updaters: true, " + provider +
                 "}\nhead_node_type: h\navailable_node_types: {h: {}, w: {node_config: {" +
                 node_config + "}}}")
            .resolved);
  };
  EXPECT_FALSE(start_themselves("type: local, head_ip: h, worker_ips: [a]", ""));
  EXPECT_FALSE(start_themselves("type: aws, region: r", "UserData: mount /data"));
  EXPECT_TRUE(start_themselves("type: aws, region: r", "UserData: ray start --address=h:6379"));
  EXPECT_TRUE(
      WorkersStartRayThemselves(ConfigOf("provider: {type: aws, region: r, disable_node_updaters: "
                                         "true}\nworker_start_ray_commands: []")
                                    .resolved));
  EXPECT_TRUE(start_themselves("type: external, module: m.C", ""));
}

}  // namespace
}  // namespace autoscaler::config
