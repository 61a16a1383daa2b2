#include "providers/aws/terminate.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "absl/strings/str_join.h"
#include "model/error_kinds.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch/journal.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

// EC2 takes 1,000 ids a call but advises fewer.
constexpr size_t kIdsPerCall = 250;
constexpr absl::Duration kWaitForNewMachines = absl::Seconds(30);

// An EC2 action on a list of ids.
struct BatchAction {
  const char* name;
  const char* parameter;
  bool (*may_concern_one_id)(const std::string& error_code);
};

bool MayConcernOneMachine(const std::string& code) {
  return code.starts_with("InvalidInstanceID") || code == "IncorrectInstanceState" ||
         code == "OperationNotPermitted" || code == "UnauthorizedOperation" ||
         code == "UnsupportedOperation";
}

bool MayConcernOneRequest(const std::string& code) {
  return code.starts_with("InvalidSpotInstanceRequestID");
}

constexpr BatchAction kTerminateAction = {"TerminateInstances", "InstanceIds",
                                          MayConcernOneMachine};
constexpr BatchAction kStopAction = {"StopInstances", "InstanceIds", MayConcernOneMachine};
constexpr BatchAction kCancelAction = {"CancelSpotInstanceRequests", "SpotInstanceRequestIds",
                                       MayConcernOneRequest};

using ErrorsById = std::map<std::string, absl::Status>;

// One bad id fails a whole call, so a failed batch is halved until that id stands alone.
ErrorsById ApplyToAll(Api& api, const BatchAction& action, std::span<const std::string> ids,
                      absl::Time deadline) {
  ErrorsById errors;
  if (ids.empty()) return errors;
  if (ids.size() <= kIdsPerCall) {
    const Value parameters = Value::Map{{action.parameter, Value::List(ids.begin(), ids.end())}};
    const absl::Status status = api.Call(Service::kEc2, action.name, parameters, deadline).status();
    if (status.ok()) return errors;
    if (!action.may_concern_one_id(ErrorCode(status)) || ids.size() == 1) {
      for (const std::string& id : ids) errors[id] = status;
      return errors;
    }
  }
  errors = ApplyToAll(api, action, ids.first(ids.size() / 2), deadline);
  errors.merge(ApplyToAll(api, action, ids.subspan(ids.size() / 2), deadline));
  return errors;
}

bool IsUnknownId(const absl::Status& error) { return ErrorCode(error).ends_with(".NotFound"); }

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

// One call of Provider::Terminate.
class Terminating {
 public:
  Terminating(const Cluster& cluster, SurvivingDisks& survivors, absl::Time deadline)
      : cluster_(cluster), survivors_(survivors), deadline_(deadline) {}

  absl::Status Run(std::vector<std::string> ids) {
    const absl::Time patience = std::min(deadline_, SteadyNow() + kWaitForNewMachines);
    while (!ids.empty()) {
      TerminateListed(ids);
      ids.assign(too_new_.begin(), too_new_.end());
      if (!ids.empty() && !PauseBefore(patience, absl::Seconds(2))) {
        NoteError(ProviderError(ErrorKind::kTransient,
                                absl::StrCat("EC2 is still starting ", absl::StrJoin(ids, ", "))));
        break;
      }
    }
    return status_;
  }

 private:
  // A retryable error wins, or the caller would give up on that machine along with another.
  void NoteError(const absl::Status& error) {
    if (status_.ok() || (IsRetryable(error) && !IsRetryable(status_))) status_ = error;
  }

  // Stops or terminates the machines, and sets `too_new_` to those that EC2 is not ready for.
  void TerminateListed(const std::vector<std::string>& ids) {
    too_new_.clear();
    const absl::StatusOr<std::vector<Ec2Instance>> machines =
        FindMachinesById(cluster_, ids, deadline_);
    if (!machines.ok()) {
      NoteError(machines.status());
      return;
    }
    // An id that is not listed is not ours, unless we have only just launched it.
    const std::set<std::string> recent =
        LaunchJournal(cluster_.context.state_dir).RecentInstances();
    for (const std::string& id : ids) {
      if (recent.contains(id)) too_new_.insert(id);
    }
    std::vector<Ec2Instance> to_stop;
    std::vector<Ec2Instance> doomed;
    for (const Ec2Instance& machine : *machines) {
      too_new_.erase(machine.id());
      if (!cluster_.KeepsStopped() || !machine.IsWorthKeeping()) {
        doomed.push_back(machine);
      } else if (machine.state == "running") {
        to_stop.push_back(machine);
      } else if (machine.state == "pending") {
        too_new_.insert(machine.id());
      }
    }
    CancelSpotRequests(doomed);
    std::erase_if(
        doomed, [](const Ec2Instance& one) { return !one.IsLive() && !one.IsStoppedOrStopping(); });
    survivors_.Mark(cluster_, doomed, deadline_);
    ApplyToMachines(kTerminateAction, doomed);
    ApplyToMachines(kStopAction, to_stop);
  }

  // A persistent spot request would relaunch its machine, and listings do not say which requests
  // are persistent. Removes from `doomed` the machines that are not safe to terminate yet.
  void CancelSpotRequests(std::vector<Ec2Instance>& doomed) {
    std::vector<std::string> requests;
    for (const Ec2Instance& machine : doomed) {
      if (!machine.spot_request_id.empty()) requests.push_back(machine.spot_request_id);
    }
    const ErrorsById errors = ApplyToAll(cluster_.api, kCancelAction, requests, deadline_);
    std::erase_if(doomed, [&](const Ec2Instance& machine) {
      if (!errors.contains(machine.spot_request_id)) return false;
      const absl::Status& error = errors.at(machine.spot_request_id);
      if (IsUnknownId(error)) {
        // A request that is unknown for longer than EC2 lags does not exist, and launches nothing.
        if (SteadyNow() - machine.launched_at > kListingLag) return false;
        too_new_.insert(machine.id());
        return true;
      }
      // One-time requests need no cancelling, so a role may well lack the permission. Only a
      // persistent request lets a spot machine stop.
      if (ErrorCode(error) == "UnauthorizedOperation" && !machine.IsStoppedOrStopping() &&
          !IsOfPersistentType(cluster_.context.config, machine)) {
        return false;
      }
      NoteError(error);
      return true;
    });
  }

  void ApplyToMachines(const BatchAction& action, const std::vector<Ec2Instance>& machines) {
    std::vector<std::string> ids(machines.size());
    std::ranges::transform(machines, ids.begin(), &Ec2Instance::id);
    for (const auto& [id, error] : ApplyToAll(cluster_.api, action, ids, deadline_)) {
      if (IsUnknownId(error)) {
        too_new_.insert(id);
      } else {
        NoteError(error);
      }
    }
  }

  const Cluster& cluster_;
  SurvivingDisks& survivors_;
  const absl::Time deadline_;
  std::set<std::string> too_new_;
  absl::Status status_;
};

}  // namespace

absl::Status TerminateMachines(const Cluster& cluster, SurvivingDisks& survivors,
                               const std::vector<std::string>& ids, absl::Time deadline) {
  return Terminating(cluster, survivors, deadline).Run(ids);
}

}  // namespace autoscaler::aws
