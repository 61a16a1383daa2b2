#pragma once

#include <iostream>

#include "model/typed_amount.h"

namespace autoscaler::cli {

// `typed` is a flag's or a file's tree, and `source` its name.
inline void WarnOfMissingUnits(absl::string_view source, const Value& typed) {
  for (const std::string& warning : MissingUnitWarnings(typed)) {
    std::cerr << "warning: " << source << ": " << warning << "\n";
  }
}

}  // namespace autoscaler::cli
