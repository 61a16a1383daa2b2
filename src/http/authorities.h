#pragma once

#include <filesystem>
#include <optional>

namespace autoscaler::http {

// Where a portable copy keeps the certificate authorities of the machine that made it.
inline constexpr char kPortableCaFile[] = "lib/autoscaler/authorities.pem";

// The file of certificate authorities that this machine trusts. libcurl knows only the path of the
// distribution it was built for, and a portable copy may run on another, or with no such file.
std::optional<std::filesystem::path> SystemAuthorities();

}  // namespace autoscaler::http
