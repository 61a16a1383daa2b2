#include "providers/aws/launch/reuse.h"

#include <algorithm>
#include <utility>

#include "config/machine_hash.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

// About as long as a new worker would take to boot.
constexpr absl::Duration kWaitForWorker = absl::Seconds(30);

bool IsSameKind(const Ec2Instance& stopped, const LaunchRequest& request) {
  const Instance wanted{.tags = request.tags};
  const auto has_same = [&](const char* name) {
    return stopped.instance.Tag(name) == wanted.Tag(name);
  };
  if (!has_same(tag::kNodeKind) || !has_same(tag::kNodeType)) return false;
  // The machine hash leaves out the subnets that `up` chose, so check that one is still among them.
  const std::vector<std::string> subnets = request.node_type.node_config["SubnetIds"].AsStrings();
  return has_same(tag::kLaunchConfig) ||
         (has_same(config::kMachineHashTag) && std::ranges::count(subnets, stopped.subnet_id) > 0);
}

}  // namespace

bool StoppedMachines::ClaimFrom(const std::vector<Ec2Instance>& parked,
                                const LaunchRequest& request, std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  const absl::Time now = SteadyNow();
  std::erase_if(held_until_, [now](const auto& hold) { return hold.second < now; });
  bool more_to_come = false;
  for (const Ec2Instance& machine : parked) {
    if (std::cmp_greater_equal(ids.size(), request.count)) break;
    if (!machine.IsWorthKeeping() || !IsSameKind(machine, request)) continue;
    if (machine.state == "stopping") {
      more_to_come = true;
    } else if (held_until_.emplace(machine.id(), now + kListingLag).second) {
      ids.push_back(machine.id());
    }
  }
  return more_to_come && std::cmp_less(ids.size(), request.count);
}

absl::StatusOr<std::vector<std::string>> StoppedMachines::Claim(const Cluster& cluster,
                                                                const LaunchRequest& request,
                                                                absl::Time deadline) {
  const bool is_head = IsForHead(request);
  const absl::Duration half = (deadline - SteadyNow()) / 2;
  const absl::Time patience = SteadyNow() + (is_head ? half : std::min(half, kWaitForWorker));
  std::vector<std::string> ids;
  do {
    ASSIGN_OR_RETURN(
        const std::vector<Ec2Instance> parked,
        FindMachines(cluster, {Filter("instance-state-name", {"stopping", "stopped"})}, deadline));
    if (!ClaimFrom(parked, request, ids)) return ids;
  } while (PauseBefore(patience, absl::Seconds(2)));
  if (is_head) return ProviderError(ErrorKind::kTransient, "the last head is still stopping");
  return ids;
}

void StoppedMachines::Release(const std::vector<std::string>& ids) {
  const std::lock_guard lock(mutex_);
  for (const std::string& id : ids) held_until_.erase(id);
}

}  // namespace autoscaler::aws
