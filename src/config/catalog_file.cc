#include "config/catalog_file.h"

#include "model/status_macros.h"
#include "support/files.h"

namespace autoscaler::config {

absl::StatusOr<catalog::Table> ReadCatalogFile(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(ExpandHome(path), catalog::kMaxTableBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  absl::StatusOr<catalog::Table> table = catalog::Table::Parse(*text);
  RETURN_IF_ERROR(WithContext(table.status(), path));
  return table;
}

}  // namespace autoscaler::config
