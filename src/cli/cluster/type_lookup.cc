#include "cli/cluster/type_lookup.h"

#include "absl/time/clock.h"
#include "model/type_facts.h"
#include "node_setup/concurrency.h"

namespace autoscaler::cli {

TypeLookup LookUpTypes(const Cluster& cluster) {
  TypeLookup lookup{.policy = cluster.config.policy};
  std::vector<NodeType>& types = lookup.policy.node_types;
  std::vector<absl::StatusOr<TypeFacts>> answers(types.size());
  const absl::Time deadline = absl::Now() + absl::Seconds(30);
  node_setup::InParallel(types.size(), [&](size_t index) {
    answers[index] = cluster.provider->DescribeType(types[index], deadline);
    return absl::OkStatus();
  }).IgnoreError();
  for (size_t index = 0; index < types.size(); ++index) {
    NodeType& type = types[index];
    const absl::StatusOr<TypeFacts>& facts = answers[index];
    lookup.warnings[type.name] =
        facts.ok() ? facts->warnings : std::vector{std::string(facts.status().message())};
    if (facts.ok()) type = WithFacts(type, *facts);
    type.undescribed = !facts.ok();
  }
  return lookup;
}

}  // namespace autoscaler::cli
