#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"

namespace autoscaler {

// Refuses nesting deeper than 100. Of a repeated key, the last wins.
absl::StatusOr<Value> ParseJson(absl::string_view text);

// Null if the file is missing, unreadable or not JSON. For optional files, such as caches.
Value ReadJsonOrNull(const std::filesystem::path& path);

// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
std::string ToJson(const Value& value);
std::string ToPrettyJson(const Value& value);
// As Python's json.dumps(value, sort_keys=True) writes it, which is what Ray hashes.
std::string ToPythonJson(const Value& value);

// Whole amounts become integers.
Value ToValue(const Resources& resources);
Value ToValue(const Labels& labels);
// The reverse of ToValue, for a map that has been checked or that we wrote. A bad amount becomes 0.
Resources ResourcesFromValue(const Value& amounts);
// The same for labels or tags. A value that is not a string becomes empty.
Labels LabelsFromValue(const Value& labels);

}  // namespace autoscaler
