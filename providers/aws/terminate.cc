#include "providers/aws/terminate.h"

#include <algorithm>
#include <set>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch/journal.h"

namespace autoscaler::aws {
namespace {

// EC2 takes 1,000 ids a call but advises fewer, and 200 filter values in all.
constexpr size_t kIdsPerCall = 250;
constexpr size_t kIdsPerFilter = 100;
constexpr absl::Duration kWaitForNewMachines = absl::Seconds(30);

bool MayConcernOneMachine(const absl::Status& error) {
  const std::string code = ErrorCode(error);
  return absl::StartsWith(code, "InvalidInstanceID") || code == "IncorrectInstanceState" ||
         code == "OperationNotPermitted" || code == "UnauthorizedOperation" ||
         code == "UnsupportedOperation";
}

// One bad id fails a whole call, so a failed batch is halved until that id stands alone.
absl::Status ApplyToAll(Api& api, absl::string_view action, std::span<const std::string> ids,
                        absl::Time deadline) {
  if (ids.empty()) return absl::OkStatus();
  if (ids.size() <= kIdsPerCall) {
    const Value parameters = Value::Map{{"InstanceIds", Value::List(ids.begin(), ids.end())}};
    absl::Status status = api.Call(Service::kEc2, action, parameters, deadline).status();
    if (!MayConcernOneMachine(status) || ids.size() == 1) return status;
  }
  absl::Status status = ApplyToAll(api, action, ids.first(ids.size() / 2), deadline);
  status.Update(ApplyToAll(api, action, ids.subspan(ids.size() / 2), deadline));
  return status;
}

bool IsOfPersistentType(const Value& config, const Ec2Instance& machine) {
  const auto is_persistent = [](const Value& type) {
    return type["node_config"]["InstanceMarketOptions"]["SpotOptions"]["SpotInstanceType"] ==
           "persistent";
  };
  const Value& types = config["available_node_types"];
  const absl::string_view name = machine.instance.NodeTypeName();
  // A node type that is no longer in the file may have been renamed to any of the others.
  return types.Has(name)
             ? is_persistent(types[name])
             : std::ranges::any_of(types.AsMap(), is_persistent, &Value::Map::value_type::second);
}

// A persistent spot request would relaunch its machine, and listings do not say which requests are
// persistent. On failure, removes from `doomed` the machines that are not safe to terminate yet.
absl::Status CancelSpotRequests(const Cluster& cluster, std::vector<Ec2Instance>& doomed,
                                absl::Time deadline) {
  Value::List requests;
  for (const Ec2Instance& machine : doomed) {
    if (!machine.spot_request_id.empty()) requests.emplace_back(machine.spot_request_id);
  }
  if (requests.empty()) return absl::OkStatus();
  const Value parameters = Value::Map{{"SpotInstanceRequestIds", requests}};
  absl::Status status =
      cluster.api.Call(Service::kEc2, "CancelSpotInstanceRequests", parameters, deadline).status();
  if (status.ok()) return status;
  // One-time requests need no cancelling, so a role may well lack the permission.
  const bool is_denied = ErrorCode(status) == "UnauthorizedOperation";
  const size_t held_back = std::erase_if(doomed, [&](const Ec2Instance& machine) {
    return !machine.spot_request_id.empty() &&
           (!is_denied || IsOfPersistentType(cluster.context.config, machine));
  });
  return held_back > 0 ? status : absl::OkStatus();
}

// Stops or terminates the machines in `left`. Those that EC2 is still starting stay in `left`.
absl::Status TerminateListed(const Cluster& cluster, std::set<std::string>& left,
                             absl::Time deadline) {
  Value::List filters;
  if (left.size() <= kIdsPerFilter) filters = {Filter("instance-id", {left.begin(), left.end()})};
  const absl::StatusOr<std::vector<Ec2Instance>> machines =
      FindMachines(cluster, filters, deadline);
  if (!machines.ok()) {
    left.clear();
    return machines.status();
  }
  // An id that is not listed is not ours, unless we have only just launched it.
  std::set<std::string> not_ready = LaunchJournal(cluster.context.state_dir).RecentInstances();
  std::vector<std::string> to_stop;
  std::vector<Ec2Instance> doomed;
  for (const Ec2Instance& machine : *machines) {
    if (!left.contains(machine.id())) continue;
    not_ready.erase(machine.id());
    if (!cluster.KeepsStopped() || !machine.IsWorthKeeping()) {
      doomed.push_back(machine);
    } else if (machine.state == "running") {
      to_stop.push_back(machine.id());
    } else if (machine.state == "pending") {
      not_ready.insert(machine.id());
    }
  }
  std::erase_if(left, [&](const std::string& id) { return !not_ready.contains(id); });

  absl::Status status = CancelSpotRequests(cluster, doomed, deadline);
  std::vector<std::string> to_terminate;
  for (const Ec2Instance& machine : doomed) {
    if (machine.IsLive() || machine.IsStoppedOrStopping()) to_terminate.push_back(machine.id());
  }
  status.Update(ApplyToAll(cluster.api, "TerminateInstances", to_terminate, deadline));
  status.Update(ApplyToAll(cluster.api, "StopInstances", to_stop, deadline));
  return status;
}

}  // namespace

absl::Status TerminateMachines(const Cluster& cluster, const std::vector<std::string>& ids,
                               absl::Time deadline) {
  const absl::Time patience = std::min(deadline, absl::Now() + kWaitForNewMachines);
  std::set<std::string> left(ids.begin(), ids.end());
  absl::Status status;
  while (!left.empty()) {
    status.Update(TerminateListed(cluster, left, deadline));
    if (!left.empty() && !PauseBefore(patience, absl::Seconds(2))) {
      status.Update(ProviderError(ErrorKind::kTransient, absl::StrCat("EC2 is still starting ",
                                                                      absl::StrJoin(left, ", "))));
      break;
    }
  }
  return status;
}

}  // namespace autoscaler::aws
