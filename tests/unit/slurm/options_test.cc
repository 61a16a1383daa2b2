#include "config/node_configs.h"
#include "config/yaml.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "providers/slurm/job_options.h"
#include "providers/slurm/slurm_provider.h"

namespace autoscaler::slurm {
namespace {

// A cluster file whose only type is `type`, with its node_config checked as `validate` does.
config::Reading ReadType(const std::string& type) {
  config::RegisterProviders({Descriptor()});
  config::Reading reading = config::ReadClusterText(
      "provider: {type: slurm}\nhead_node_type: t\navailable_node_types:\n  t: " + type, "f.yaml",
      {});
  if (reading.config) config::CheckNodeConfigs(*reading.config, reading.problems);
  return reading;
}

Resources ResourcesOf(const std::string& options) {
  return ResourcesOfJob(config::ParseYaml(options).value());
}

TEST(Options, ReachSbatchAsTheyWereTyped) {
  const config::Reading reading = ReadType(
      "{node_config: {time: 2:00:00, account: 007, cpus-per-task: 4, exclusive: true, "
      "contiguous: false, constraint: 'a b; $(c)'}}");
  EXPECT_THAT(SbatchArguments(reading.config->policy.node_types[0].node_config).value(),
              ::testing::ElementsAre("--time=2:00:00", "--account=007", "--cpus-per-task=4",
                                     "--exclusive", "--constraint=a b; $(c)"));
  EXPECT_EQ(config::ResolveConfig(reading.config->resolved)->resolved, reading.config->resolved);
}

TEST(Options, GiveTheResources) {
  EXPECT_EQ(ResourcesOf("{}"), (Resources{{"CPU", 1}}));
  EXPECT_EQ(ResourcesOf("{cpus-per-task: 4, ntasks: 2, mem: 10g}"),
            (Resources{{"CPU", 8}, {"memory", 7.0 * (1 << 30)}}));
  EXPECT_EQ(ResourcesOf("{cpus-per-task: 2, mem-per-cpu: 500}"),
            (Resources{{"CPU", 2}, {"memory", 700 << 20}}));
  EXPECT_EQ(ResourcesOf("{gres: 'gpu:a100:2,gpu,gpumem:9,nic:4', cpus-per-gpu: 2}"),
            (Resources{{"CPU", 6}, {"GPU", 3}}));
  EXPECT_EQ(ResourcesOf("{gpus: 'h100:4', exclusive: true, mem: 0}"), (Resources{{"GPU", 4}}));
}

TEST(Options, MistakesAreNamedWithTheirFix) {
  for (const auto& [type, error] : std::map<std::string, std::string>{
           {"{node_config: {cpus_per_task: 4}}", "Write cpus-per-task"},
           {"{node_config: {--mem: 4G}}", "Write mem"},
           {"{node_config: {mem: 1.5G}}", "is not a size"},
           {"{node_config: {nodes: 2}}", "must be 1"},
           {"{node_config: {wrap: id}}", "Remove it"},
           {"{node_config: {partition: \"a\\nb\"}}", "one line"},
           {"{node_config: {partition: [a, b]}}", "one line"},
           {"{hosts_per_replica: 2}", "must be 1"},
           {"{worker_setup_commands: [ray stop]}", "would stop all your Ray nodes"}}) {
    EXPECT_THAT(std::string(ReadType(type).problems.ToStatus().message()),
                ::testing::HasSubstr(error))
        << type;
  }
}

}  // namespace
}  // namespace autoscaler::slurm
