#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace autoscaler::portable {

// The bytes of a copy's files, by relative path.
using Contents = std::map<std::string, std::string>;

// The files of a portable copy of this program, whether or not it already runs from one.
absl::StatusOr<Contents> OwnContents();

// Reads the portable copy in `dir`, which may also hold unrelated files, as /usr does.
absl::StatusOr<Contents> ReadContents(const std::filesystem::path& dir);

absl::Status WriteContents(const Contents& contents, const std::filesystem::path& dir);

}  // namespace autoscaler::portable
