#pragma once

#include <filesystem>
#include <optional>

namespace autoscaler {

// The file to execute to run this program again.
std::filesystem::path OwnExecutable();

// The folder of the portable copy that this program runs from, if any. See portable/portable.h.
std::optional<std::filesystem::path> OwnPortableDir();

}  // namespace autoscaler
