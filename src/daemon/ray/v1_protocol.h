#pragma once

#include <string>
#include <vector>

#include "autoscaler/snapshot.h"
#include "status/status.h"

// The JSON that Ray's v1 autoscaler and its clients keep in the GCS's key-value store.
namespace autoscaler::daemon {

inline constexpr char kV1StatusKey[] = "__autoscaling_status";

// Our status document as Ray's v1 autoscaler would have it. The dashboard's node metrics read only
// this form.
std::string AsV1Status(const status::Status& status);

// Whether AsV1Status wrote the text. It does not parse it, since it has an entry for each shape.
bool IsOurV1Status(absl::string_view text);

// What `request_resources` stores: a JSON list of bundles.
std::vector<Request> ParseV1Constraint(const std::string& text);

}  // namespace autoscaler::daemon
