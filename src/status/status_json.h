#pragma once

#include "autoscaler/value.h"
#include "status/status.h"

namespace autoscaler::status {

// The document of `status --json`, which is also the status file.
Value ToValue(const Status& status);
// Its text, in far less memory than ToJson(ToValue(status)) takes.
std::string StatusJson(const Status& status);
// Keys that an earlier release did not write keep their defaults, and unknown ones are passed over.
Status StatusFromValue(const Value& value);

// Parts of that document, for `why --json` and the event file.
Value ToValue(const NodeStatus& node);
Value ToValue(const DemandStatus& demand);
Value ToValue(const RequestStatus& request);
Value ToValue(const ReplacementStatus& replacement);
Value ToValue(const AutostopStatus& autostop);
Value ToValue(const Pause& pause);
Value ToValue(const ScheduleStatus& schedule);
Value ToValue(const Event& event);

}  // namespace autoscaler::status
