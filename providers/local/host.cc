#include "providers/local/host.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/ssh_address.h"

namespace autoscaler::local {
namespace {

// Resolves to IPv4, as Ray does. A name that does not resolve is kept, since ssh may know it.
std::string Resolve(const std::string& name) {
  const addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &wanted, &found) != 0) return name;
  std::array<char, INET_ADDRSTRLEN> text{};
  inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr, text.data(),
            text.size());
  freeaddrinfo(found);
  return text.data();
}

}  // namespace

ProviderInfo LocalInfo() { return {.name = "local", .needs_bootstrap = true}; }

Instance HostInstance(const Value& config, const std::string& id, Tags tags) {
  const Value& provider = config["provider"];
  Host host = {.internal_ip = Resolve(node_setup::SshAddressOf(id).host)};
  if (provider["head_ip"] == id) {
    host.external_ip = node_setup::SshAddressOf(provider["external_head_ip"].AsString()).host;
  }
  if (host.external_ip.empty()) host.external_ip = host.internal_ip;
  return {.id = id, .tags = std::move(tags), .running = true, .hosts = {host}};
}

Instance ListedHead(const Value& config) {
  return HostInstance(config, config["provider"]["head_ip"].AsString(),
                      {{tag::kNodeKind, tag::kHead}});
}

absl::StatusOr<std::string> ReadBootId(const node_setup::RemoteHost& host) {
  ASSIGN_OR_RETURN(const std::string boot_id,
                   host.Ask("echo $(</proc/sys/kernel/random/boot_id)", node_setup::Place::kHost));
  return std::string(absl::StripAsciiWhitespace(boot_id));
}

absl::Status AsTermination(const ProviderContext& context, const std::string& id,
                           const absl::Status& stopped) {
  if (stopped.ok()) return stopped;
  const bool is_silent = absl::IsUnavailable(stopped);
  const bool is_barred = absl::IsUnauthenticated(stopped) || absl::IsPermissionDenied(stopped);
  const bool gives_up = node_setup::Access{context.config}.OnHead()
                            ? is_silent || is_barred
                            : is_silent && context.config["provider"].Has("coordinator_address");
  if (gives_up) {
    context.log(absl::StrCat("giving up ", id, " without a visit: ", stopped.message()));
    return absl::OkStatus();
  }
  return ProviderError(is_barred ? ErrorKind::kDenied : ErrorKind::kOutcomeUnknown,
                       absl::StrCat("cannot stop Ray on ", id, ": ", stopped.message()));
}

}  // namespace autoscaler::local
