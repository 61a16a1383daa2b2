#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

namespace autoscaler::config {

// Holds the daemon's webhook if the cluster file names none. Its value is a secret.
inline constexpr char kWebhookVariable[] = "AUTOSCALER_NOTIFY_WEBHOOK";

inline constexpr absl::string_view kMask = "***";

// Secrets are recognised by their names, such as `password` or `HF_TOKEN`, and become "***". A
// secret under any other name is not masked.

// Masks the values of keys with secret names, and applies MaskSecretsInText to every other string.
Value MaskSecrets(const Value& value);

// Masks NAME=VALUE, --name VALUE, headers such as "X-Api-Key: VALUE", `sshpass -p VALUE` and
// the credentials of a URL.
std::string MaskSecretsInText(absl::string_view text);

// The texts that MaskSecrets would mask, to be looked for elsewhere.
std::vector<std::string> SecretsIn(const Value& value);

}  // namespace autoscaler::config
