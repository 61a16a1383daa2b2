#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "catalog/table.h"

namespace autoscaler::config {

// Every error is InvalidArgument, and names the file.
absl::StatusOr<catalog::Table> ReadCatalogFile(const std::string& path);

}  // namespace autoscaler::config
