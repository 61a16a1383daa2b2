#pragma once

#include <string>

#include "absl/strings/str_format.h"

namespace autoscaler {

// To the cent: "$3.06".
inline std::string Dollars(double amount) { return absl::StrFormat("$%.2f", amount); }

}  // namespace autoscaler
