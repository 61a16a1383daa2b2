#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

// Ray's launch hash covers all of a node_config. The machine hash leaves out the provider's
// `incidental_keys`, so that it changes only when a new machine is needed.
namespace autoscaler::config {

// Holds MachineHash. Only machines of providers that have `incidental_keys` get it.
inline constexpr char kMachineHashTag[] = "autoscaler-machine-config";

// `config` is the resolved cluster file, and `node_config` that of its type `type`.
Value WithoutIncidentalKeys(const Value& config, absl::string_view type, Value node_config);

absl::StatusOr<std::string> MachineHash(const Value& config, absl::string_view type,
                                        const Value& node_config);

}  // namespace autoscaler::config
