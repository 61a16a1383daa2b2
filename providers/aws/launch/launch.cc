#include "providers/aws/launch/launch.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/launch/journal.h"
#include "providers/aws/launch/run_parameters.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

// EC2 rejects a new instance profile, security group or key pair until all of AWS knows of it.
constexpr absl::Duration kPropagationDelay = absl::Seconds(30);
// By default EC2 lets an account launch this many in one burst, and throttles any larger call.
constexpr int64_t kMostPerCall = 1000;

// Whether EC2 misses something that `up` may have created moments ago.
bool MissesNewResource(const absl::Status& error) {
  const std::string code = ErrorCode(error);
  return code == "InvalidGroup.NotFound" || code == "InvalidSecurityGroupID.NotFound" ||
         code == "InvalidKeyPair.NotFound" ||
         absl::StrContains(error.message(), "Invalid IAM Instance Profile") ||
         absl::StrContains(error.message(), "has no associated IAM Roles");
}

bool IsInDoubt(const absl::Status& status) {
  return !status.ok() && KindOf(status) == ErrorKind::kOutcomeUnknown;
}

// No capacity or no quota. EC2 got as far as checking the client token, so nothing is in doubt.
bool IsShortage(const absl::Status& status) {
  return KindOf(status) == ErrorKind::kNoCapacity || KindOf(status) == ErrorKind::kQuota;
}

// One call of Provider::Launch. Each step is recorded as in doubt before it is sent.
class Launching {
 public:
  Launching(const Cluster& cluster, StoppedMachines& stopped, const LaunchRequest& request,
            absl::Time deadline)
      : cluster_(cluster),
        stopped_(stopped),
        request_(request),
        deadline_(deadline),
        journal_(cluster.context.state_dir) {}

  absl::StatusOr<LaunchResult> Run() {
    journal_.Prune();
    RETURN_IF_ERROR(Recover());
    if (obtained_.empty()) {
      if (cluster_.KeepsStopped() && !request_.offering) RETURN_IF_ERROR(RestartStopped());
      RETURN_IF_ERROR(TrySubnets());
    }
    if (obtained_.empty()) return Refusal();
    LaunchResult result;
    if (Missing() > 0 && !refusals_.empty()) result.shortfall = Refusal();
    for (auto& [id, instance] : obtained_) result.instances.push_back(std::move(instance));
    return result;
  }

 private:
  int64_t Missing() const { return request_.count - static_cast<int64_t>(obtained_.size()); }

  void AddUnlisted(const std::vector<std::string>& ids) {
    for (const std::string& id : ids) obtained_.emplace(id, Instance{id, request_.tags});
  }

  // Finds what earlier calls with this request id obtained.
  absl::Status Recover() {
    const LaunchRecord record = journal_.Read(request_.request_id);
    const absl::StatusOr<std::vector<Ec2Instance>> tagged = FindMachines(
        cluster_, {Filter(absl::StrCat("tag:", tag::kLaunchRequest), {request_.request_id})},
        deadline_);
    if (!tagged.ok()) {
      const bool repeated = record.in_doubt || !record.instance_ids.empty();
      return repeated ? StillInDoubt(tagged.status()) : tagged.status();
    }
    for (const Ec2Instance& machine : *tagged) {
      // Stopped machines are tagged before they are started, which may have failed.
      if (!machine.IsStoppedOrStopping()) obtained_[machine.id()] = machine.instance;
    }
    AddUnlisted(record.instance_ids);
    if (!record.in_doubt) return absl::OkStatus();
    const size_t asked = record.in_doubt->restart.size() + record.in_doubt->min_count;
    if (obtained_.size() >= record.instance_ids.size() + asked) return Record(std::nullopt);
    const absl::Status again = Send(*record.in_doubt);
    if (!again.ok() && KindOf(again) != ErrorKind::kInvalidConfig && !IsShortage(again)) {
      return StillInDoubt(again);
    }
    return Record(std::nullopt);
  }

  static absl::Status StillInDoubt(const absl::Status& error) {
    return ProviderError(ErrorKind::kOutcomeUnknown, error.message());
  }

  // RestartStopped and TrySubnets return only errors that end the launch. Others go to `refusals_`.
  absl::Status RestartStopped() {
    ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                     stopped_.Claim(cluster_, request_, deadline_));
    if (ids.empty()) return absl::OkStatus();
    absl::Status status = Take({.restart = ids});
    if (status.ok() || IsInDoubt(status)) return status;
    stopped_.Release(ids);
    NoteRefusal("stopped machines", status);
    // Do not give up the stopped head's disk for a new head just because of a transient error.
    return IsForHead(request_) && KindOf(status) == ErrorKind::kTransient ? status
                                                                          : absl::OkStatus();
  }

  absl::Status TrySubnets() {
    for (const std::string& subnet : SubnetsToTry(request_.node_type.node_config)) {
      const int64_t count = std::min(Missing(), kMostPerCall);
      if (count <= 0) break;
      // Try MinCount = MaxCount first: some implementations of EC2 launch only the minimum.
      absl::Status status = Take({.subnet = subnet, .min_count = count, .max_count = count});
      if (count > 1 && IsShortage(status)) {
        const absl::Status some =
            KindOf(status) == ErrorKind::kQuota
                ? TakeWhatQuotaAllows(subnet, count)
                : Take({.subnet = subnet, .min_count = 1, .max_count = count});
        if (!some.ok()) status = some;
      }
      if (IsInDoubt(status)) return status;
      if (Missing() <= 0 || status.ok()) continue;
      NoteRefusal(subnet, status);
      // Quotas and throttling apply to the whole region, so another subnet would not help.
      if (KindOf(status) == ErrorKind::kQuota || KindOf(status) == ErrorKind::kTransient) break;
    }
    return absl::OkStatus();
  }

  // A quota refuses a call whose MaxCount exceeds it, whatever its MinCount. Falling powers of two
  // add up to the most that it allows, and each has a client token of its own.
  absl::Status TakeWhatQuotaAllows(const std::string& subnet, int64_t refused) {
    int64_t most = refused - 1;
    for (auto count = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most))); count > 0;
         count /= 2) {
      if (count > most) continue;
      absl::Status status = Take({.subnet = subnet, .min_count = count, .max_count = count});
      if (!status.ok() && KindOf(status) != ErrorKind::kQuota) return status;
      if (status.ok()) most -= count;
    }
    return absl::OkStatus();
  }

  absl::Status Take(const LaunchStep& step) {
    if (const absl::Status saved = Record(step); !saved.ok()) {
      return ProviderError(ErrorKind::kTransient, saved.message());
    }
    absl::Status status = Send(step);
    // If this fails the step stays in doubt, which is safe.
    if (!IsInDoubt(status)) Record(std::nullopt).IgnoreError();
    return status;
  }

  absl::Status Record(std::optional<LaunchStep> in_doubt) const {
    LaunchRecord record{.in_doubt = std::move(in_doubt)};
    for (const auto& [id, instance] : obtained_) record.instance_ids.push_back(id);
    return journal_.Write(request_.request_id, record);
  }

  absl::Status Send(const LaunchStep& step) {
    return step.restart.empty() ? RunNew(step) : Restart(step.restart);
  }

  absl::Status Restart(const std::vector<std::string>& ids) {
    RETURN_IF_ERROR(TagMachines(cluster_.api, ids, InstanceTags(request_), deadline_));
    const Value parameters = Value::Map{{"InstanceIds", StringList(ids)}};
    RETURN_IF_ERROR(
        cluster_.api.Call(Service::kEc2, "StartInstances", parameters, deadline_).status());
    cluster_.context.log(absl::StrCat("Restarted the stopped ", absl::StrJoin(ids, ", ")));
    AddUnlisted(ids);
    return absl::OkStatus();
  }

  absl::Status RunNew(const LaunchStep& step) {
    const Value parameters = RunParameters(cluster_.context, request_, step);
    const auto is_too_early = [&](const absl::Status& error) {
      return IsForHead(request_) && MissesNewResource(error);
    };
    ASSIGN_OR_RETURN(const Value reply,
                     cluster_.api.CallUntilVisible("RunInstances", parameters, is_too_early,
                                                   propagated_by_ - SteadyNow(), deadline_));
    const Value::List& items = reply["instancesSet"].AsList();
    if (items.empty()) return absl::DataLossError("RunInstances: the reply names no instance");
    for (const Value& item : items) {
      Instance instance = ParseMachine(item).instance;
      instance.tags.insert(request_.tags.begin(), request_.tags.end());
      obtained_[item["instanceId"].AsString()] = std::move(instance);
    }
    cluster_.context.log(absl::StrCat("Launched ", items.size(), " of ", step.max_count, " ",
                                      request_.node_type.name, " in ",
                                      items[0]["placement"]["availabilityZone"].AsString()));
    return absl::OkStatus();
  }

  void NoteRefusal(absl::string_view place, const absl::Status& error) {
    refusals_.push_back(place.empty() ? error : WithContext(error, place));
    cluster_.context.log(
        absl::StrCat("Cannot launch ", request_.node_type.name, ": ", refusals_.back().message()));
  }

  // Joins all refusals into one error, of the last one's kind. But if the last subnet rejected the
  // config and an earlier subnet had a shortage, the kind is kNoCapacity.
  absl::Status Refusal() const {
    if (refusals_.empty()) return InvalidConfig("a launch must ask for at least one instance");
    ErrorKind kind = KindOf(refusals_.back());
    if (kind == ErrorKind::kInvalidConfig && std::ranges::any_of(refusals_, IsShortage)) {
      kind = ErrorKind::kNoCapacity;
    }
    return ProviderError(kind,
                         absl::StrJoin(refusals_, "; ", [](std::string* out, const auto& error) {
                           absl::StrAppend(out, error.message());
                         }));
  }

  const Cluster& cluster_;
  StoppedMachines& stopped_;
  const LaunchRequest& request_;
  const absl::Time deadline_;
  const LaunchJournal journal_;
  const absl::Time propagated_by_ = SteadyNow() + kPropagationDelay;
  std::map<std::string, Instance> obtained_;
  std::vector<absl::Status> refusals_;
};

}  // namespace

absl::StatusOr<LaunchResult> LaunchMachines(const Cluster& cluster, StoppedMachines& stopped,
                                            const LaunchRequest& request, absl::Time deadline) {
  return Launching(cluster, stopped, request, deadline).Run();
}

}  // namespace autoscaler::aws
