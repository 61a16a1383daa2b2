#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/provider.h"
#include "catalog/family_offerings.h"

// A cloud's instance types as tab-separated text, for the sandbox and for `--catalog`.
// docs/machine-families.md describes the columns.
namespace autoscaler::catalog {

inline constexpr size_t kMaxTableBytes = size_t{16} << 20;

class Table {
 public:
  // InvalidArgument gives the line and the fix.
  static absl::StatusOr<Table> Parse(absl::string_view text);

  // The offerings of a family, or the size and price of another type's `node_config.InstanceType`.
  // Empty facts for a type with neither, and kInvalidConfig if the table lacks that instance type.
  absl::StatusOr<TypeFacts> Describe(const NodeType& type) const;

 private:
  std::vector<MachineOfArchitecture> offerings_;
};

}  // namespace autoscaler::catalog
