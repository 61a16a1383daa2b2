#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

namespace autoscaler::aws {

// The chosen profile of ~/.aws/config and ~/.aws/credentials, with the environment on top.
struct Profile {
  std::string name;
  // Strings by key. The credentials file wins.
  Value settings;

  // The environment variable if it is set, else the profile's key, else empty.
  std::string Setting(const char* variable, absl::string_view key) const;
};

// Honours AWS_PROFILE, AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE. Missing files are empty,
// but a profile that the user named must exist.
absl::StatusOr<Profile> LoadProfile();

}  // namespace autoscaler::aws
