#include "daemon/edit_confirmation.h"

#include <unistd.h>

#include "model/offering_ref.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

// The daemon reads an edit within seconds. A later edit to the same limits must be confirmed again.
constexpr absl::Duration kConfirmationLifetime = absl::Minutes(1);

Value LimitsOf(const config::ClusterConfig& config) {
  Value::Map of_types;
  for (const auto& [name, type] : config.resolved["available_node_types"].AsMap()) {
    of_types.emplace_back(name, type["max_workers"]);
  }
  Value::List offerings;
  for (const OfferingRef& offering : OfferingsOf(config.policy))
    offerings.emplace_back(offering.Name());
  return Value::Map{{"max_workers", config.resolved["max_workers"]},
                    {"offerings", std::move(offerings)},
                    {"of_types", std::move(of_types)}};
}

}  // namespace

absl::Status ConfirmEdit(const config::ClusterConfig& config) {
  return WriteFileAtomically(
      config.Paths().EditConfirmation(),
      ToJson(Value::Map{
          {"version", 1}, {"at", absl::ToUnixSeconds(WallNow())}, {"limits", LimitsOf(config)}}));
}

bool TakeEditConfirmation(const config::ClusterConfig& config) {
  const std::filesystem::path file = config.Paths().EditConfirmation();
  const Value confirmation = ReadJsonOrNull(file);
  const absl::Duration age = WallNow() - absl::FromUnixSeconds(confirmation["at"].AsInt());
  return absl::AbsDuration(age) < kConfirmationLifetime &&
         confirmation["limits"] == LimitsOf(config) && unlink(file.c_str()) == 0;
}

}  // namespace autoscaler::daemon
