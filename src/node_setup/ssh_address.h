#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace autoscaler::node_setup {

struct SshAddress {
  std::string host;
  // Zero if none is given.
  int port = 0;
};

// Reads HOST, HOST:PORT, an IPv6 address, [IPV6] or [IPV6]:PORT. Unset if the text has a port that
// is not from 1 to 65535, or no host before it.
std::optional<SshAddress> ParseSshAddress(absl::string_view text);

// The same, but text that does not parse is taken for a host, so that ssh reports it.
SshAddress SshAddressOf(absl::string_view text);

}  // namespace autoscaler::node_setup
