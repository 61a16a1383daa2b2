#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace autoscaler::history {

// Appends a Recorder's lines, and drops the oldest segments of a file that has grown too large.
// After an error, the next lines must begin a segment. Only one process may write at a time.
absl::Status AppendToFile(const std::filesystem::path& path, absl::string_view lines);

}  // namespace autoscaler::history
