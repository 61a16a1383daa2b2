#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"

// Hosts that already exist: those that the file lists, or those that Ray's coordinator server hands
// out. To launch one is to claim it, and to terminate one is to stop Ray on it and give it back.
namespace autoscaler::local {

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context);

// Whether the resolved cluster file is of this provider and lists its hosts.
bool ListsHosts(const Value& config);

// The rest needs such a file.

// For the daemon. Where the file has one node type, the hosts may be of any size, so each worker
// gets a type named after it, with resources and a backoff of its own. A provider made from the
// changed config reports those types.
void AssignHostsToTypes(Value& config, Policy& policy);

// Stops this cluster's Ray on every listed host, be it recorded as in use or not, and records all
// of them as free. A host that is out of reach is an error only if it was in use.
absl::Status ReleaseAllHosts(Provider& provider, absl::Time deadline);

}  // namespace autoscaler::local
