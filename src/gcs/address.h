#pragma once

#include <string>
#include <vector>

#include "autoscaler/instance.h"
#include "autoscaler/value.h"

namespace autoscaler::gcs {

// The values that the resolved config gives a flag of the head's `ray start`, such as "--port".
std::vector<std::string> HeadStartFlag(const Value& config, absl::string_view flag);

// HOST:PORT of the GCS as seen from inside the cluster: what the head's tag says, or else its
// internal address and the port in the resolved config's `ray start --head`. Empty while the head
// has no address.
std::string AddressOf(const Instance& head, const Value& config);

}  // namespace autoscaler::gcs
