#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "config/local_files.h"
#include "config/provider_descriptor.h"
#include "model/launched_as.h"
#include "support/json.h"
#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kOnAws = "provider: {type: aws, region: r}\n";
const std::string kOneWorkerType =
    "head_node_type: h\nmax_workers: 3\n"
    "available_node_types: {h: {}, w: {min_workers: 2, max_workers: 3}}";
const std::string kTwoWorkerTypes =
    "head_node_type: h\n"
    "available_node_types: {h: {}, a: {min_workers: 2, max_workers: 3}, b: {max_workers: 4}}";

TEST(Resolve, FillsEveryFieldOfThePolicy) {
  const Policy policy = ConfigOf(R"(
max_workers: 9
max_price_per_hour: 50
upscaling_speed: 0
idle_timeout_minutes: 0.5
head_node_type: head
available_node_types:
  tpu:
    resources: {TPU: 4, share: 0.4}
    first_host_resources: {TPU-head: 1}
    labels: {version: 1.10}
    node_config: {version: "1.0"}
    min_workers: 1
    hosts_per_replica: 2
    idle_timeout_s: 7
    boot_timeout_s: 90
    price_per_hour: 12.5
    priority: -1
  head:
)")
                            .policy;
  const NodeType head{
      .name = "head", .idle_timeout = absl::Seconds(30), .node_config = Value::Map()};
  const NodeType tpu{.name = "tpu",
                     .resources = {{"TPU", 4}, {"share", 0.4}},
                     .first_host_resources = {{"TPU-head", 1}},
                     .labels = {{"version", "1.10"}},
                     .min_workers = 1,
                     .max_workers = 9,
                     .hosts_per_replica = 2,
                     .idle_timeout = absl::Seconds(7),
                     .boot_timeout = absl::Seconds(90),
                     .price_per_hour = 12.5,
                     .priority = -1,
                     .node_config = Value::Map{{"version", "1.0"}}};
  Policy expected{.node_types = {head, tpu},
                  .head_node_type = "head",
                  .max_workers = 9,
                  .max_price_per_hour = 50,
                  .upscaling_speed = 0};
  for (NodeType& type : expected.node_types) type.spec_hash = SpecHash(type);
  EXPECT_EQ(policy, expected);
}

TEST(Resolve, ChoosesTheProvider) {
  EXPECT_EQ(ConfigOf("cluster_name: a").provider_type, "sandbox");
  const ClusterConfig config = ConfigOf("provider: {type: fake_multinode, own: ['1', 1]}");
  EXPECT_EQ(config.provider_type, "process");
  EXPECT_EQ(ToJson(config.resolved["provider"]), R"({"type":"fake_multinode","own":["1",1]})");
}

TEST(Resolve, IsIdempotentForEveryProvider) {
  for (const ProviderDescriptor& spec : RegisteredProviders()) {
    const ClusterConfig once = ConfigOf(
        "setup_commands: [a]\nprovider: {region: r, module: m, command: [c], head_ip: h, "
        "worker_ips: [w], type: " +
        std::string(spec.type) + "}");
    const ClusterConfig twice = ResolveConfig(once.resolved).value();
    EXPECT_EQ(ToJson(twice.resolved), ToJson(once.resolved));
    EXPECT_EQ(twice.policy, once.policy);
    EXPECT_THAT(twice.resolved["worker_setup_commands"].AsStrings(), ElementsAre("a"));
  }
}

TEST(Resolve, KeepsANumericNameAsItWasTyped) {
  EXPECT_EQ(ConfigOf("cluster_name: 007").cluster_name, "007");
  EXPECT_EQ(ConfigOf("cluster_name: 1.10").cluster_name, "1.10");
}

TEST(Resolve, ABlankListIsEmptyAndABlankSectionIsAbsent) {
  const Value resolved = ConfigOf(kOnAws + "setup_commands:\nauth:\ndocker:\n").resolved;
  EXPECT_EQ(ToJson(resolved["setup_commands"]), "[]");
  EXPECT_EQ(resolved["auth"]["ssh_user"].AsString(), "ubuntu");
}

TEST(Legacy, BecomesOneHeadTypeAndOneWorkerType) {
  const ClusterConfig config = ConfigOf(kOnAws + R"(
min_workers: 1
max_workers: 4
initial_workers: 2
autoscaling_mode: aggressive
head_node: {InstanceType: big, resources: {CPU: 8}}
worker_nodes: {InstanceType: small}
)");
  const NodeType& head = config.policy.node_types.at(0);
  const NodeType& worker = config.policy.node_types.at(1);
  EXPECT_EQ(head.name, config.policy.head_node_type);
  EXPECT_EQ(head.resources, (Resources{{"CPU", 8}}));
  EXPECT_EQ(ToJson(head.node_config), R"({"InstanceType":"big"})");
  EXPECT_TRUE(worker.resources.empty());
  EXPECT_EQ(worker.min_workers, 1);
  EXPECT_EQ(worker.max_workers, 4);
  EXPECT_EQ(config.policy.upscaling_speed, 99999);
  EXPECT_THAT(config.warnings, testing::Contains(HasSubstr("initial_workers: has no effect")));
  EXPECT_THAT(ResolveConfig(config.resolved).value().warnings, testing::IsEmpty());
}

TEST(Legacy, SectionsAreTheBaseUnderModernTypes) {
  const Policy policy = ConfigOf(R"(
head_node: {a: head}
worker_nodes: {a: base, b: base}
head_node_type: h
available_node_types: {h: {}, w: {node_config: {b: own}}}
)")
                            .policy;
  EXPECT_EQ(ToJson(policy.FindType("h")->node_config), R"({"a":"head"})");
  EXPECT_EQ(ToJson(policy.FindType("w")->node_config), R"({"b":"own","a":"base"})");
}

TEST(LocalHosts, BoundTheLimits) {
  const std::string text = "provider: {type: local, head_ip: h, worker_ips: [a, b]}\n";
  EXPECT_EQ(ConfigOf(text).policy.node_types.at(0).min_workers, 2);
  EXPECT_EQ(ConfigOf(text + "max_workers: 5").policy.max_workers, 2);
  EXPECT_EQ(ConfigOf(text, {.max_workers = 1}).policy.node_types.at(0).min_workers, 1);
  EXPECT_EQ(ConfigOf(text, {.min_workers = 0}).policy.node_types.at(0).min_workers, 0);
}

TEST(Overrides, ReachTheOnlyWorkerType) {
  const ClusterConfig config = ConfigOf(kOneWorkerType, {"other", 5, 10});
  EXPECT_EQ(config.resolved["cluster_name"].AsString(), "other");
  EXPECT_EQ(config.policy.max_workers, 10);
  EXPECT_EQ(config.policy.FindType("w")->min_workers, 5);
  EXPECT_EQ(config.policy.FindType("w")->max_workers, 10);
  EXPECT_EQ(ConfigOf(kOneWorkerType, {.max_workers = 1}).policy.FindType("w")->min_workers, 1);
}

TEST(Overrides, AreRefusedWhereTheyCannotTakeEffect) {
  EXPECT_EQ(ConfigOf(kTwoWorkerTypes, {.max_workers = 5}).policy.max_workers, 5);
  EXPECT_EQ(ConfigOf(kTwoWorkerTypes, {.min_workers = 0}).policy.FindType("a")->min_workers, 0);
  EXPECT_THAT(ErrorsOf(kTwoWorkerTypes, {.min_workers = 1}), HasSubstr("any of a, b"));
  EXPECT_THAT(ErrorsOf(kTwoWorkerTypes, {.max_workers = 8}), HasSubstr("allow only 7"));
  EXPECT_THAT(ErrorsOf(kTwoWorkerTypes, {.max_workers = 1}), HasSubstr("below the sum"));
  EXPECT_THAT(ErrorsOf(kOneWorkerType, {.min_workers = 4}), HasSubstr("--min-workers: 4 is above"));
  EXPECT_THAT(ErrorsOf(kOneWorkerType, {.max_workers = -1}), HasSubstr("negative"));
  EXPECT_THAT(ErrorsOf(kOneWorkerType, {.cluster_name = "../a"}), HasSubstr("not safe"));
}

TEST(LocalFiles, MustExistForALaunch) {
  EXPECT_TRUE(CheckLocalFiles(ConfigOf(kOnAws + "file_mounts: {/a: .}")).ok());
  const absl::Status status = CheckLocalFiles(
      ConfigOf(kOnAws + "file_mounts: {/a: absent}\nauth: {ssh_private_key: /absent.pem}"));
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(status.ToString(), testing::AllOf(HasSubstr("'absent'"), HasSubstr("'/absent.pem'")));
}

}  // namespace
}  // namespace autoscaler::config
