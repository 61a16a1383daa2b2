#include "daemon/plan/what_if.h"
#include "model/typed_amount.h"
#include "tests/fuzz/fuzzing.h"

// The input as each flag of `plan` that supposes something, and as a size.
void autoscaler::Fuzz(absl::string_view text) {
  const std::vector<std::string> flags(2, std::string(text));
  for (const daemon::WhatIf& what_if :
       {daemon::WhatIf{.requests = flags}, {.groups = flags}, {.booting = flags}}) {
    Demand demand;
    Fleet fleet;
    what_if.AddDemand(demand).IgnoreError();
    what_if.AddToFleet({.node_types = {{.name = "cpu"}}}, fleet).IgnoreError();
    MissingUnitWarnings(what_if.TypedShapes());
  }
  const absl::StatusOr<Amount> bytes = ReadAmount("memory", text);
  Require(!bytes.ok() || bytes->IsWhole(), "a size is whole bytes");
}
