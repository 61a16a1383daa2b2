#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/amount.h"
#include "autoscaler/value.h"

// Amounts of resources as people type them in files and flags.
namespace autoscaler {

// The resources that Ray counts in bytes.
inline constexpr const char* kByteResources[] = {"memory", "object_store_memory"};
bool IsCountedInBytes(absl::string_view resource);

// What ParseBytes takes, as a regular expression for JSON Schema.
inline constexpr char kBytesPattern[] =
    "^ *[0-9.]+([eE][+-]?[0-9]+)?\\s*(([kKMgGtT]|[kKmMgGtT][iI])[bB]?|m?[bB])? *$";
inline constexpr char kBytesAdvice[] = "bytes, or a size such as 16Gi, 512 MiB or 1.5 GB";

// "16Gi", "1.5 GB" or "4e9", rounded to whole bytes. As in Kubernetes, G is 10^9 and Gi is 2^30.
// Case does not count, but a lone "m" is refused: Kubernetes reads it as milli, and Docker as MiB.
std::optional<double> ParseBytes(absl::string_view text);

// A number, or for a resource in bytes also a text that ParseBytes takes.
absl::StatusOr<Amount> ReadAmount(absl::string_view resource, const Value& typed);

// Whether the amount is so few bytes that its unit must have been left out.
bool LacksUnit(absl::string_view resource, const Value& typed);
// For such an amount: "Write 16Gi or 16Mi if you meant that".
std::string UnitAdvice(const Value& typed);
// A sentence for each distinct amount that LacksUnit, at any depth of `tree`.
std::vector<std::string> MissingUnitWarnings(const Value& tree);

}  // namespace autoscaler
