#include "providers/aws/casualties.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

// The listing waits for the call.
constexpr absl::Duration kReasonTimeout = absl::Seconds(20);

ErrorKind KindOfReason(const std::string& code) {
  if (code == "Server.InsufficientInstanceCapacity" || code.starts_with("Server.SpotInstance")) {
    return ErrorKind::kNoCapacity;
  }
  if (code == "Client.VolumeLimitExceeded") return ErrorKind::kQuota;
  return code.starts_with("Client.") ? ErrorKind::kInvalidConfig : ErrorKind::kTransient;
}

std::string Obituary(const Ec2Instance& machine) {
  const auto& [code, message] = machine.state_reason;
  // EC2 reports a missing right to the key of an encrypted disk in these misleading ways.
  const bool may_be_key = code == "Client.InternalError" || absl::StrContains(code, "KMS");
  return absl::StrCat(
      "EC2 ", machine.IsStoppedOrStopping() ? "stopped " : "terminated ", machine.id(), ": ",
      message.starts_with(code) ? message : absl::StrCat(code, ": ", message),
      may_be_key ? "; if a disk is encrypted, let whoever launches it use its KMS key" : "");
}

}  // namespace

void Casualties::Watch(const std::vector<Instance>& launched) {
  const std::scoped_lock lock(mutex_);
  for (const Instance& instance : launched) watched_[instance.id] = {SteadyNow()};
}

void Casualties::Forget(const std::vector<std::string>& ids) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& id : ids) watched_.erase(id);
}

std::vector<std::string> Casualties::FindMissing(const std::vector<Ec2Instance>& live) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> listed;
  for (const Ec2Instance& machine : live) {
    listed.insert(machine.id());
    Watched& watched = watched_[machine.id()];
    watched = {SteadyNow(), true, watched.has_run || machine.state == "running"};
  }
  std::vector<std::string> missing;
  for (const auto& [id, watched] : watched_) {
    if (!listed.contains(id)) missing.push_back(id);
  }
  return missing;
}

void Casualties::AddTo(const Cluster& cluster, std::vector<Ec2Instance>& live,
                       absl::Time deadline) {
  const std::vector<std::string> missing = FindMissing(live);
  if (missing.empty()) return;
  const absl::Time asked_at = SteadyNow();
  absl::StatusOr<std::vector<Ec2Instance>> found =
      FindMachinesById(cluster, missing, std::min(deadline, asked_at + kReasonTimeout));
  if (!found.ok()) return;

  const std::scoped_lock lock(mutex_);
  for (const std::string& id : missing) {
    const auto watched = watched_.find(id);
    if (watched == watched_.end()) continue;
    const bool lag_is_over = asked_at >= watched->second.alive_at + cluster.ListingLag();
    const auto machine = std::ranges::lower_bound(*found, id, {}, &Ec2Instance::id);
    const bool has_ended = machine != found->end() && machine->id() == id && !machine->IsLive();
    // A restarted machine is listed as stopped for a while, with the reason of its earlier stop.
    const bool is_news =
        has_ended && (!machine->IsStoppedOrStopping() || watched->second.was_listed || lag_is_over);
    if (!is_news || machine->state_reason.code.empty() || machine->WasEndedByUser()) {
      if (lag_is_over || (has_ended && watched->second.has_run)) watched_.erase(watched);
    } else if (watched->second.has_run) {
      cluster.context.log(Obituary(*machine));
      watched_.erase(watched);
    } else {
      machine->instance.failure =
          ProviderError(KindOfReason(machine->state_reason.code), Obituary(*machine));
      live.push_back(*machine);
    }
  }
}

}  // namespace autoscaler::aws
