#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/instance.h"
#include "autoscaler/provider.h"
#include "autoscaler/value.h"
#include "providers/aws/catalog/lookup_cache.h"
#include "providers/aws/client/api.h"

namespace autoscaler::aws {

// EC2 is eventually consistent: this is how long we allow a listing to miss a new instance.
inline constexpr absl::Duration kListingLag = absl::Minutes(2);

// The context, the API client and the caches, which all parts of the provider share.
struct Cluster {
  const ProviderContext& context;
  Api& api;
  // Of single prices, and of the lists that families are chosen from.
  LookupCache& prices;
  LookupCache& catalog;

  const Value& provider() const { return context.config["provider"]; }
  bool KeepsStopped() const { return provider()["cache_stopped_nodes"].AsBool(true); }
  absl::Duration ListingLag() const {
    return absl::Seconds(provider()["listing_lag_s"].AsDouble(absl::ToDoubleSeconds(kListingLag)));
  }
  // The zones of `availability_zone`, in order. Empty if any zone will do.
  std::vector<std::string> Zones() const;
};

// An EC2 instance, in any state.
struct Ec2Instance {
  struct Disk {
    std::string id;
    bool ends_with_machine = true;
  };
  // Why it last stopped or was terminated. The code is like "Server.SpotInstanceShutdown".
  struct StateReason {
    std::string code;
    std::string message;
  };

  Instance instance;
  // "pending", "running", "stopping", "stopped", "shutting-down" or "terminated".
  std::string state;
  StateReason state_reason;
  absl::Time launched_at;
  std::string vpc_id;
  std::string subnet_id;
  std::vector<Disk> disks;
  std::string image_id;
  std::string architecture;
  std::string spot_request_id;
  bool is_spot = false;
  // Neither spot nor rooted on an instance store.
  bool can_stop = false;

  const std::string& id() const { return instance.id; }
  bool IsLive() const { return state == "pending" || state == "running"; }
  bool IsStoppedOrStopping() const { return state == "stopping" || state == "stopped"; }
  // By a call to EC2, ours or someone else's.
  bool WasEndedByUser() const { return state_reason.code.starts_with("Client.UserInitiated"); }
  // Stopped, with a persistent spot request that starts it again when there is capacity.
  bool IsInterrupted() const { return is_spot && IsStoppedOrStopping() && !WasEndedByUser(); }
  // A worker whose setup failed may fail the same way after every restart. A family may never
  // choose the same machine again, so its stopped ones would only pile up.
  bool IsWorthKeeping() const {
    return can_stop && instance.Tag(tag::kOffering).empty() &&
           (instance.IsHead() || instance.Tag(tag::kNodeStatus) != tag::kUpdateFailed);
  }
};

inline bool IsForHead(const LaunchRequest& request) {
  return Instance{.tags = request.tags}.IsHead();
}

// From an <item> of an <instancesSet>.
Ec2Instance ParseMachine(const Value& item);

// The cluster's machines that pass the filters, in order of id.
absl::StatusOr<std::vector<Ec2Instance>> FindMachines(const Cluster& cluster, Value::List filters,
                                                      absl::Time deadline);

// The same for the machines with these ids.
absl::StatusOr<std::vector<Ec2Instance>> FindMachinesById(const Cluster& cluster,
                                                          const std::vector<std::string>& ids,
                                                          absl::Time deadline);

// Tags in EC2's request format. Ray's node name tag becomes "Name".
Value TagList(const Tags& tags);

absl::Status TagMachines(Api& api, const std::vector<std::string>& ids, const Value& tag_list,
                         absl::Time deadline);

}  // namespace autoscaler::aws
