#include "node_setup/recipe.h"

#include <gmock/gmock.h>

#include "config/provider_descriptor.h"
#include "node_setup/access.h"
#include "node_setup/container.h"
#include "node_setup/start_variables.h"
#include "node_setup/transcript.h"
#include "support/json.h"

namespace autoscaler::node_setup {
namespace {

using testing::ElementsAre;

TEST(Recipe, TurnsOffTheMonitorAndTouchesNothingElse) {
  const Value config = *ParseJson(R"({"head_start_ray_commands": [
      "curl --head x; ulimit -n 9; /opt/bin/ray  start \\\n --head", "spray start; ray start-x"]})");
  EXPECT_THAT(
      HeadRecipe(config).start_commands,
      ElementsAre("curl --head x; ulimit -n 9; /opt/bin/ray  start --no-monitor \\\n --head",
                  "spray start; ray start-x"));
}

TEST(Recipe, LetsANodeTypeReplaceCommandsAndDockerKeys) {
  const Value config = *ParseJson(R"({
      "initialization_commands": ["init"], "worker_setup_commands": ["setup"],
      "docker": {"container_name": "c", "image": "all", "worker_image": "workers",
                 "run_options": ["-a"], "worker_run_options": ["-b"]},
      "available_node_types": {"gpu": {
          "initialization_commands": [], "worker_setup_commands": ["own"],
          "docker": {"worker_image": "cuda", "worker_run_options": ["-c"]}}}})");
  const Recipe gpu = WorkerRecipe(config, "gpu");
  EXPECT_THAT(gpu.initialization_commands, ElementsAre());
  EXPECT_THAT(gpu.setup_commands, ElementsAre("own"));
  EXPECT_EQ(gpu.container->image, "cuda");
  EXPECT_THAT(gpu.container->run_options, ElementsAre("-a", "-c"));
  EXPECT_EQ(WorkerRecipe(config, "other").container->image, "workers");
  EXPECT_EQ(HeadRecipe(config).container->image, "all");
  EXPECT_FALSE(HeadRecipe(*ParseJson(R"({"docker": {"container_name": ""}})")).container);
}

TEST(Container, KeepsOneOfRaysThatHasTheImageAndTheMounts) {
  Recipe recipe = {.mounts = {{"~/code", "."}},
                   .container = ContainerSpec{.image = "ray:2", .staging_dir = "/tmp/m"}};
  const Value inspection = *ParseJson(R"([{"State": {"Running": true},
      "Config": {"Image": "docker.io/library/ray:2"}, "Mounts": [{"Source": "/tmp/m//~/code/"}]}])");
  EXPECT_EQ(JudgeContainer(inspection, recipe), ContainerState::kCurrent);
  EXPECT_EQ(JudgeContainer(Value::List(), recipe), ContainerState::kAbsent);
  recipe.mounts["/data"] = ".";
  EXPECT_EQ(JudgeContainer(inspection, recipe), ContainerState::kOutdated);
  recipe.mounts.erase("/data");
  recipe.container->image = "y:2";
  EXPECT_EQ(JudgeContainer(inspection, recipe), ContainerState::kOutdated);
}

TEST(StartVariables, GiveOnlyTheFirstHostOfASliceItsHeadResource) {
  const Instance slice = {.id = "tpu", .hosts = {{.id = "tpu-0"}, {.id = "tpu-1"}}};
  const NodeType type = {.name = "v4",
                         .resources = {{"TPU", 4}},
                         .first_host_resources = {{"TPU-v4-16-head", 1}},
                         .labels = {{"team", "a \"b\""}}};
  Variables first = StartVariables(slice, 0, type);
  Variables second = StartVariables(slice, 1, type);
  EXPECT_EQ(first["RAY_OVERRIDE_RESOURCES"], R"({"TPU":4,"TPU-v4-16-head":1})");
  EXPECT_EQ(second["RAY_OVERRIDE_RESOURCES"], R"({"TPU":4})");
  EXPECT_EQ(second["RAY_OVERRIDE_LABELS"], R"({"team":"a \"b\""})");
  EXPECT_EQ(second["RAY_CLOUD_INSTANCE_ID"], "tpu-1");
}

TEST(Access, ChoosesTheAddressAsRayDoes) {
  const auto address = [](const char* provider, const char* kind) {
    const Access access = {Value::Map{{"provider", *ParseJson(provider)}}};
    const Instance instance = {.tags = {{tag::kNodeKind, kind}},
                               .hosts = {{.internal_ip = "in", .external_ip = "out"}}};
    return access.EndpointOf(instance, 0).address;
  };
  constexpr char kExposedHead[] = R"({"use_internal_ips": true, "use_external_head_ip": true})";
  EXPECT_EQ(address("{}", tag::kWorker), "out");
  EXPECT_EQ(address(R"({"uploaded_files": ""})", tag::kWorker), "in");
  EXPECT_EQ(address(kExposedHead, tag::kWorker), "in");
  EXPECT_EQ(address(kExposedHead, tag::kHead), "out");
}

TEST(Access, TellsApartCloudMachinesThatShareAnAddressOrAnId) {
  config::RegisterProviders({{.type = "local", .owns_hosts = true}});
  const auto identity = [](const char* type, const char* id, const char* request) {
    const Access access = {Value::Map{{"provider", Value::Map{{"type", type}}}}};
    const Instance instance = {
        .id = id, .tags = {{tag::kLaunchRequest, request}}, .hosts = {{.internal_ip = "same"}}};
    return access.EndpointOf(instance, 0).identity;
  };
  EXPECT_NE(identity("aws", "a", "1"), identity("aws", "b", "1"));
  EXPECT_NE(identity("aws", "a", "1"), identity("aws", "a", "2"));
  EXPECT_EQ(identity("local", "a", "1"), identity("local", "a", "2"));
  EXPECT_EQ(FileNameFor("../a b"), ".._2fa_20b");
}

TEST(Transcript, KeepsWhatATerminalWouldShow) {
  EXPECT_EQ(PlainText("10%\r50%\r\x1b[1;32mdone\x1b[0m\a é\r"), "done é");
  EXPECT_EQ(PlainText("cut \x1b[1"), "cut ");
}

}  // namespace
}  // namespace autoscaler::node_setup
