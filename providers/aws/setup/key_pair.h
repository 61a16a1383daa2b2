#pragma once

#include "absl/status/status.h"
#include "providers/aws/setup/setup.h"

namespace autoscaler::aws {

// With auth.ssh_private_key, checks that every node type has a way to get the public key.
absl::Status CheckOwnKey(Setup& setup);

// Without auth.ssh_private_key, finds or creates a key pair whose private key is in ~/.ssh.
absl::Status EnsureKeyPair(Setup& setup);

}  // namespace autoscaler::aws
