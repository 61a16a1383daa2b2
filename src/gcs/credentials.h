#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ChannelCredentials;
}

namespace autoscaler::gcs {

// Mutual TLS if RAY_USE_TLS asks for it, else a plain connection.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentialsFromEnvironment();

// The token to send, from where Ray's own clients find it, or "" for none. RAY_AUTH_MODE decides
// whether there is one; if that is unset, `gcs_has_asked` does.
absl::StatusOr<std::string> TokenFromEnvironment(bool gcs_has_asked = false);

}  // namespace autoscaler::gcs
