#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/value.h"
#include "config/problems.h"

namespace autoscaler::config {

inline constexpr size_t kMaxYamlBytes = size_t{1} << 20;

// These read YAML, or JSON, as PyYAML does: YAML 1.1 scalars, merge keys, and of a repeated key
// the last. InvalidArgument names the line and column. Depth and the expansion of aliases are
// limited, the latter in proportion to `max_bytes`. There may be one document; none gives null.
absl::StatusOr<Value> ParseYaml(absl::string_view text, size_t max_bytes = kMaxYamlBytes);
absl::StatusOr<Value> ReadYamlFile(const std::filesystem::path& path,
                                   size_t max_bytes = kMaxYamlBytes);

// As ParseYaml, but the nodes keep their positions. ParseDocuments accepts any number of documents.
// Both return no node after an error.
std::vector<YamlNodePtr> ParseDocuments(absl::string_view text, size_t max_bytes,
                                        Problems& problems);
YamlNodePtr ParseOneDocument(absl::string_view text, size_t max_bytes, Problems& problems);

// Text that PyYAML and ParseYaml both read back as `value`.
std::string ToYaml(const Value& value);

}  // namespace autoscaler::config
