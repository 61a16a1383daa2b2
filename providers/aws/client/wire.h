#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

// AWS's query protocol: forms go out and XML comes back.
namespace autoscaler::aws {

// Takes parameters named as in boto3 and in cluster files: {"Filters": [{"Name": "a"}]} becomes
// "Filter.1.Name=a". Nulls are left out.
std::string EncodeForm(const Value& parameters);

// A map from the root element's name to its contents. An element with <item> or <member> children
// becomes a list, an element with other children a map, and a leaf a string.
absl::StatusOr<Value> ParseXml(absl::string_view text);

}  // namespace autoscaler::aws
