#include "daemon/describe_types.h"

#include "loop/type_lookups.h"
#include "node_setup/concurrency.h"
#include "support/clock.h"

namespace autoscaler::daemon {

TypeDescriptions DescribeTypes(const config::ClusterConfig& config, Provider& provider) {
  const std::vector<NodeType>& types = config.policy.node_types;
  std::vector<absl::StatusOr<TypeFacts>> answers(types.size());
  const absl::Time start = SteadyNow();
  node_setup::InParallel(types.size(), [&](size_t index) {
    answers[index] = provider.DescribeType(types[index], start + loop::LookupTimeout(types[index]));
    return absl::OkStatus();
  }).IgnoreError();

  TypeDescriptions described{config.StoredFacts()};
  for (size_t index = 0; index < types.size(); ++index) {
    const absl::StatusOr<TypeFacts>& facts = answers[index];
    if (facts.ok()) described.facts.types[types[index].name] = *facts;
    if (KindOf(facts.status()) == ErrorKind::kInvalidConfig)
      described.refused.insert(types[index].name);
    described.warnings[types[index].name] =
        facts.ok() ? facts->warnings : std::vector{std::string(facts.status().message())};
  }
  return described;
}

}  // namespace autoscaler::daemon
