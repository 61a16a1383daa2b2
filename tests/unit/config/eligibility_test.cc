#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

std::string FileWithWorker(absl::string_view provider, absl::string_view worker) {
  return absl::StrCat("provider: ", provider, "\nhead_node_type: head\nmax_workers: 2\n",
                      "available_node_types: {head: {node_config: {}}, w: ", worker, "}\n");
}

NodeType WorkerOf(absl::string_view worker, absl::string_view provider = "{type: sandbox}") {
  return *ConfigOf(FileWithWorker(provider, worker)).policy.FindType("w");
}

TEST(Eligibility, SpotIsRecognisedInEachCloudsWords) {
  for (const char* worker : {"{node_config: {InstanceMarketOptions: {MarketType: spot}}}",
                             "{node_config: {scheduling: [{preemptible: true}]}}",
                             "{node_config: {scheduling: {provisioningModel: SPOT}}}",
                             "{node_config: {schedulingConfig: {preemptible: true}}}",
                             "{node_config: {azure_arm_parameters: {priority: Spot}}}",
                             "{node_config: {}, labels: {ray.io/market-type: spot}}"}) {
    EXPECT_TRUE(WorkerOf(worker).spot) << worker;
  }
  for (const char* worker : {"{node_config: {InstanceMarketOptions: {MarketType: capacity-block}}}",
                             "{node_config: {scheduling: [{preemptible: false}]}}",
                             "{node_config: {}, labels: {ray.io/market-type: on-demand}}"}) {
    EXPECT_FALSE(WorkerOf(worker).spot) << worker;
  }
}

TEST(Eligibility, CpuWorkMayLaunchAcceleratorsByDefaultOnlyOnLocalHosts) {
  EXPECT_FALSE(WorkerOf("{node_config: {}}").launch_for_cpu_work);
  EXPECT_TRUE(WorkerOf("{node_config: {}, launch_for_cpu_work: true}").launch_for_cpu_work);
  const ClusterConfig local = ConfigOf("provider: {type: local, head_ip: a, worker_ips: [b]}");
  EXPECT_TRUE(local.policy.node_types.front().launch_for_cpu_work);
}

TEST(Eligibility, ATypeIsUndescribedWhereItsProviderWouldAddResources) {
  EXPECT_FALSE(WorkerOf("{node_config: {}}").undescribed);
  EXPECT_TRUE(WorkerOf("{node_config: {}}", "{type: aws, region: r}").undescribed);
  EXPECT_TRUE(WorkerOf("{node_config: {machineType: n2}}", "{type: gcp}").undescribed);
}

TEST(Eligibility, ABudgetWarnsOfAMissingPriceOnlyWhereNoProviderCouldFindIt) {
  const auto warnings = [](absl::string_view provider) {
    return WarningsOf(FileWithWorker(provider, "{node_config: {}}") + "max_price_per_hour: 1");
  };
  EXPECT_THAT(warnings("{type: gcp}"), testing::HasSubstr("it is not launched"));
  EXPECT_THAT(warnings("{type: aws, region: r}"), testing::Not(testing::HasSubstr("price")));
}

}  // namespace
}  // namespace autoscaler::config
