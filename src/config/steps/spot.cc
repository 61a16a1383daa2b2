#include "config/steps/spot.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "model/labels.h"

namespace autoscaler::config {
namespace {

bool SaysSpot(const Value& word) { return absl::EqualsIgnoreCase(word.AsString(), "spot"); }

// GCP's `scheduling` of a VM, or `schedulingConfig` of a TPU.
bool SchedulesAsSpot(const Value& scheduling) {
  return scheduling["preemptible"].AsBool() || scheduling["spot"].AsBool() ||
         SaysSpot(scheduling["provisioningModel"]) ||
         // Ray's examples write it as a list of one.
         std::ranges::any_of(scheduling.AsList(), SchedulesAsSpot);
}

}  // namespace

bool IsSpotType(const Value& node_type) {
  const Value& node_config = node_type["node_config"];
  return SaysSpot(node_type["labels"][kMarketLabel]) ||
         SaysSpot(node_config["InstanceMarketOptions"]["MarketType"]) ||
         SaysSpot(node_config["azure_arm_parameters"]["priority"]) ||
         SchedulesAsSpot(node_config["scheduling"]) ||
         SchedulesAsSpot(node_config["schedulingConfig"]);
}

}  // namespace autoscaler::config
