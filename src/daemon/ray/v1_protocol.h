#pragma once

#include <string>
#include <vector>

#include "autoscaler/snapshot.h"
#include "status/status.h"

// The JSON that Ray's v1 autoscaler and its clients keep in the GCS's key-value store.
namespace autoscaler::daemon {

inline constexpr char kV1StatusKey[] = "__autoscaling_status";
// A key that we add to the status JSON, to tell our status from one that Ray wrote.
inline constexpr char kV1WriterKey[] = "written_by";

// Our status document as Ray's v1 autoscaler would have it. The dashboard's node metrics read only
// this form.
std::string AsV1Status(const status::Status& status);

// What `request_resources` stores: a JSON list of bundles.
std::vector<Request> ParseV1Constraint(const std::string& text);

}  // namespace autoscaler::daemon
