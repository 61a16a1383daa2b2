#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "node_setup/access.h"

// Helpers for one host, whether listed or from a coordinator. Its id is its address or its name,
// with any SSH port.
namespace autoscaler::local {

ProviderInfo LocalInfo();

// The host as a running instance, with its name resolved if this machine can resolve it.
Instance HostInstance(const Value& config, const std::string& id, Tags tags);

// The host that `head_ip` names, whether or not it is in use.
Instance ListedHead(const Value& config);

// An id that changes whenever the host restarts.
absl::StatusOr<std::string> ReadBootId(const node_setup::RemoteHost& host);

// Turns the result of stopping Ray on a host into the result of Provider::Terminate.
//
// If the login fails, the host is still released in two cases:
// 1. On the head, since the host would otherwise keep counting toward max_workers. Its raylet has
//    been drained or declared dead by then, and exits when it learns that.
// 2. In a command, for a coordinator's host that does not answer, since no cluster could otherwise
//    claim it again. A host that refuses the login is up and may run Ray, so it is kept.
absl::Status AsTermination(const ProviderContext& context, const std::string& id,
                           const absl::Status& stopped);

}  // namespace autoscaler::local
