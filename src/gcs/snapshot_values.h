#pragma once

#include <google/protobuf/descriptor.h>

#include "absl/status/status.h"
#include "autoscaler/value.h"

namespace autoscaler::gcs {

// Prepares the JSON of a message for Protobuf's reader. Turns sizes such as "16Gi" into bytes, and
// refuses, with its path, what that reader would drop in silence: a null amount, label, count or
// list item, and an enum's name that is not in capitals.
absl::Status SettleValues(Value& json, const google::protobuf::Descriptor& message);

}  // namespace autoscaler::gcs
