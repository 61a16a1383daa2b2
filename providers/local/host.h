#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "node_setup/access.h"

// One host, however it was come by. Its id is its address or its name.
namespace autoscaler::local {

ProviderInfo LocalInfo();

// As a running instance, with its name resolved if it can be from here.
Instance HostInstance(const Value& config, const std::string& id, Tags tags);

// The host that `head_ip` names, whether or not it is in use.
Instance ListedHead(const Value& config);

Tags TagsFromJson(const Value& tags);

// An id that changes whenever the host restarts.
absl::StatusOr<std::string> ReadBootId(const node_setup::RemoteHost& host);

// What it means for Provider::Terminate that the stopping of Ray on a host came out like this.
//
// The daemon gives up a host that it cannot log in to, which would otherwise hold a place under
// max_workers for as long as that lasts: its raylet has been drained or declared dead by then, and
// exits when it hears of that. A command gives up only a coordinator's host that does not answer,
// which no cluster could otherwise have again. One that refuses the login is on, and may run Ray.
absl::Status AsTermination(const ProviderContext& context, const std::string& id,
                           const absl::Status& stopped);

}  // namespace autoscaler::local
