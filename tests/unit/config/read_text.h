#pragma once

#include <string>

#include "absl/strings/str_join.h"
#include "config/reading.h"
#include "providers/registry/registry.h"

namespace autoscaler::config {

inline const bool kHasProviders = (registry::RegisterAll(), true);

inline std::string ErrorsOf(absl::string_view text, const Overrides& overrides = {}) {
  return std::string(ReadClusterText(text, "c.yaml", overrides).problems.ToStatus().message());
}

// Throws, which fails the test, if the text is not valid.
inline ClusterConfig ConfigOf(absl::string_view text, const Overrides& overrides = {}) {
  return ReadClusterText(text, "c.yaml", overrides).config.value();
}

inline std::string WarningsOf(absl::string_view text) {
  return absl::StrJoin(ConfigOf(text).warnings, "\n");
}

}  // namespace autoscaler::config
