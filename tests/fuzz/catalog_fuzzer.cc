#include "catalog/table.h"
#include "tests/fuzz/fuzzing.h"

void autoscaler::Fuzz(absl::string_view text) {
  const absl::StatusOr<catalog::Table> table = catalog::Table::Parse(text);
  if (!table.ok()) return;
  Require(table->Describe({.family = Family()}).ok(), "any table describes a family");
  table->Describe({.node_config = Value::Map{{"InstanceType", "m5.large"}}}).IgnoreError();
}
