#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/config/read_text.h"

namespace autoscaler::config {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using TextsAndMessages = std::vector<std::pair<std::string, std::string>>;

std::string WithWorkerType(const std::string& keys) {
  return "head_node_type: h\navailable_node_types: {h: {}, w: {" + keys + "}}\n";
}

TEST(Problems, AllAreReportedAtOnceWithPlaceAndFix) {
  EXPECT_EQ(ErrorsOf(R"(head_node_type: haed
idle_timeout_minutes: -1
available_node_types:
  head:
    max_wrokers: 1
)"),
            "c.yaml:1:1: head_node_type: 'haed' is not in available_node_types. "
            "Did you mean 'head'?\n"
            "c.yaml:2:1: idle_timeout_minutes: -1 is negative. Write 0 or more.\n"
            "c.yaml:5:5: available_node_types.head.max_wrokers: unknown key. "
            "Did you mean 'max_workers'?");
}

TEST(Problems, OneMistakeGivesOneError) {
  const TextsAndMessages cases = {
      {"", "the file is empty"},
      {"- a", "expected a map"},
      {"apiVersion: ray.io/v1\nkind: RayCluster", "Kubernetes manifest"},
      {"apiVersion: ray.io/v1\nkind: RayJob",
       "kind 'RayJob', not a cluster file or a 'RayCluster'"},
      {"upscaling_speed: .inf", "expected a finite number"},
      {"upscaling_speed: .nan", "expected a finite number"},
      {"max_workers: 1.5", "expected a whole number"},
      {"max_workers: 99999999999999999999", "too large"},
      {"max_workers: '9'\nmin_workers: 5\nprovider: {type: gcp}", "Remove the quotes"},
      {"max_worker: 9\nmin_workers: 5\nprovider: {type: gcp}", "Did you mean 'max_workers'?"},
      {"max_workers: 1\nmin_workers: 5", "c.yaml:2:1: min_workers: 5 is above"},
      {"cluster_name: a/b", "not safe"},
      {"cluster_name: ..", "not safe"},
      {"cluster_name: 'a*'", "not safe"},
      {"cluster_name: ''", "1 to 200"},
      {"tasks: 1", "unknown key. Remove it; docs/configuration.md lists"},
      {"auth: {port: 1}", "Use one of: ssh_user"},
      {"ssh_user: a", "belongs under auth"},
      {"setup_commands:\n- echo a: b", "setup_commands[0]: expected text, found a map"},
      {"docker: {image: a}", "docker.container_name: is missing"},
      {"provider: aws", "expected a map"},
      {"provider: {region: a}", "provider.type: is missing"},
      {"provider: {type: AWS}", "Did you mean 'aws'?"},
      {"provider: {type: kubernetes}", "KubeRay"},
      {"provider: {type: plugin}", "provider.command: is missing"},
      {"provider: {type: plugin, command: [a, 1]}", "command[1]: expected text. Put it in quotes"},
      {"provider: {type: gcp, project_id: 1}", "project_id: expected text"},
      {"provider: {type: local}", "provider.head_ip: is missing"},
      {"worker_nodes: {resources: {CPU: -1}}", "worker_nodes.resources.CPU: -1 is negative"},
      {WithWorkerType("min_workers: 3, max_workers: 2"), "3 is above this type's max_workers, 2"},
      {WithWorkerType("min_workers: 3, max_workers: 3") + "max_workers: 2", "below the sum"},
      {WithWorkerType("hosts_per_replica: 0"), "Write 1 or more"},
      {WithWorkerType("resources: {CPU: 1e9}"), "1.0e+9"},
      {WithWorkerType("resources: {GPU: 0.00001}"), "finer than Ray counts"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(ErrorsOf(text), testing::AllOf(HasSubstr(message), Not(HasSubstr("\n")))) << text;
  }
}

TEST(Problems, WhatIsAcceptedButDoubtfulGetsAWarning) {
  const TextsAndMessages cases = {
      {"max_workers: 1\nmax_workers: 2", "c.yaml:2:1: max_workers: repeats the key on line 1"},
      {"cluster_name: <YOUR_NAME>", "placeholder"},
      {WithWorkerType("min_workers: 2, price_per_hour: 3") + "max_price_per_hour: 5",
       "below the price"},
      {"cluster_name:", "is blank"},
      {"head_start_ray_commands: [ray start --redis-port=1]", "Write --port"},
      {"provider: {type: aws, region: r, disable_node_updaters: true}", "has no effect"},
      {"max_node_age_minutes: 1", "a day is 1440"},
      {"metadata: {a: b}", "has no effect"},
      {"setup_commands: [a]", "sandbox sets up no hosts"},
      {"provider: {type: gcp, regoin: a}", "Did you mean 'region'?"},
      {"provider: {type: gcp, max_workers: 9}", "top level"},
      {WithWorkerType("resources: {cpu: 1}"), "Did you mean 'CPU'?"},
      {WithWorkerType("") + "min_workers: 1", "has no effect beside available_node_types"},
      {WithWorkerType("") + "max_price_per_hour: 1", "has no price"},
      {WithWorkerType("max_workers: 9") + "provider: {type: gcp}", "defaults to 2"},
      {"head_node_type: h\navailable_node_types: {h: {min_workers: 1}}", "head is not a worker"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(WarningsOf(text), HasSubstr(message)) << text;
  }
}

}  // namespace
}  // namespace autoscaler::config
