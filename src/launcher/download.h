#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace autoscaler::launcher {

// A path is returned as it is. An HTTP(S) URL is saved in the working directory, under the name
// that it ends in, where the daemon and later commands can read it. No other file is overwritten.
absl::StatusOr<std::string> DownloadIfUrl(const std::string& path_or_url);

}  // namespace autoscaler::launcher
