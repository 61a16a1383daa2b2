#include "node_setup/ssh_address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace autoscaler::node_setup {

std::optional<SshAddress> ParseSshAddress(absl::string_view text) {
  const size_t bracket = text.find(']');
  const bool is_bracketed = absl::StartsWith(text, "[") && bracket != absl::string_view::npos;
  if (!is_bracketed && std::ranges::count(text, ':') != 1) return SshAddress{std::string(text)};
  const size_t end = is_bracketed ? bracket + 1 : text.find(':');
  SshAddress address = {std::string(is_bracketed ? text.substr(1, end - 2) : text.substr(0, end))};
  absl::string_view port = text.substr(end);
  if (address.host.empty()) return std::nullopt;
  if (port.empty()) return address;
  const bool is_number = absl::ConsumePrefix(&port, ":") &&
                         std::ranges::all_of(port, absl::ascii_isdigit) &&
                         absl::SimpleAtoi(port, &address.port);
  if (!is_number || address.port < 1 || address.port > 65535) return std::nullopt;
  return address;
}

SshAddress SshAddressOf(absl::string_view text) {
  return ParseSshAddress(text).value_or(SshAddress{std::string(text)});
}

}  // namespace autoscaler::node_setup
