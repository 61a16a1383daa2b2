#include "daemon/autostop/usage.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "daemon/autostop/record.h"
#include "gcs/jobs.h"
#include "model/schedule.h"
#include "model/status_macros.h"
#include "node_setup/access.h"
#include "node_setup/concurrency.h"
#include "node_setup/logins.h"
#include "store/request_file.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/subprocess.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kLookTimeout = absl::Seconds(30);

int64_t ChangedAt(const std::filesystem::path& file) {
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(file, missing);
  return missing ? 0 : time.time_since_epoch().count();
}

std::string UserIn(const Snapshot& snapshot) {
  const Demand& demand = snapshot.demand;
  const auto asks_for_something = [](const Request& request) {
    return request.count > 0 && !request.shape.resources.empty();
  };
  if (!demand.requests.empty() || !demand.groups.empty()) return "work is waiting";
  if (std::ranges::any_of(demand.floor, asks_for_something)) {
    return "a program's request_resources is in force (`autoscaler request --clear` ends it)";
  }
  for (const RayNode& node : snapshot.nodes) {
    if (node.IsAlive() && !node.group_ids.empty()) return "a placement group exists";
  }
  return "";
}

absl::StatusOr<std::string> ListProcessesOn(const node_setup::RemoteHost& host, bool is_head) {
  // From within a container, the head's own processes can only be seen over SSH.
  if (!is_head || host.container()) {
    return host.WithoutContainer().Ask(node_setup::LoginScript(), node_setup::Place::kRay);
  }
  ASSIGN_OR_RETURN(ProcessResult result,
                   RunProcess({.argv = {"bash", "-s"}, .input = node_setup::LoginScript()},
                              SteadyNow() + kLookTimeout));
  return std::move(result.out);
}

}  // namespace

std::string OperatorsHold(const Controls& controls, const Policy& policy) {
  if (controls.pause && controls.pause->IsInForce(SteadyNow())) return kPausedHold;
  for (const Schedule& schedule : policy.schedules) {
    if (schedule.name.empty()) continue;
    const std::string window = "the window of the schedule " + schedule.name;
    if (IsOpen(schedule, WallNow())) return window + " is open";
    // Its nodes may be booting already.
    if (IsOpen(schedule, WallNow() + absl::Minutes(10))) return window + " is about to open";
  }
  return "";
}

absl::StatusOr<bool> UsageProbe::HasStandingRequest() const {
  ASSIGN_OR_RETURN(const OperatorRequest request, store::LoadRequest(paths_.Request()));
  return request.IsInForce(SteadyNow());
}

absl::StatusOr<Usage> UsageProbe::LookAtRay(const std::string& gcs_address) {
  if (!gcs_ || gcs_->address() != gcs_address) {
    ASSIGN_OR_RETURN(gcs_, gcs::Client::Create(gcs_address));
  }
  const absl::Time deadline = SteadyNow() + kLookTimeout;
  ASSIGN_OR_RETURN(const gcs::Jobs jobs, gcs::GetJobs(*gcs_, deadline));
  if (jobs.any_alive) return Usage{.user = "a job is running"};
  ASSIGN_OR_RETURN(const std::string actor, gcs::FindUsersActor(*gcs_, deadline));
  if (!actor.empty()) return Usage{.user = absl::StrCat("the actor ", actor, " is alive")};
  ASSIGN_OR_RETURN(const Snapshot snapshot, gcs_->GetSnapshot(deadline));
  if (!snapshot.problems.empty()) return absl::DataLossError(snapshot.problems.front());
  return Usage{.user = UserIn(snapshot),
               .stamp = absl::StrCat(snapshot.session_name, " ", jobs.last_end_ms, " ",
                                     ChangedAt(LocalUseMark(paths_)), " ",
                                     ChangedAt(ExpandHome("~") / node_setup::kUseMark))};
}

absl::StatusOr<std::string> UsageProbe::FindLoginOn(const std::vector<Instance>& machines,
                                                    const config::ClusterConfig& config) const {
  const node_setup::Access access = {node_setup::AsOnHead(config.resolved), paths_.dir()};
  std::vector<std::string> logins(machines.size());
  const absl::Status looked = node_setup::InParallel(machines.size(), [&](size_t index) {
    const Instance& machine = machines[index];
    const std::string name = machine.IsHead() ? "the head" : machine.id;
    for (size_t host = 0; host < machine.hosts.size(); ++host) {
      absl::StatusOr<std::string> found = ListProcessesOn(
          access.Open(machine, host, {SteadyNow() + kLookTimeout}), machine.IsHead() && host == 0);
      if (found.ok()) found = node_setup::FindLogin(*found);
      RETURN_IF_ERROR(WithContext(found.status(), "cannot look for logins on " + name));
      if (!found->empty()) logins[index] = absl::StrCat(name, " has ", *found);
    }
    return absl::OkStatus();
  });
  std::erase(logins, "");
  if (!logins.empty()) return logins.front();
  RETURN_IF_ERROR(looked);
  return "";
}

}  // namespace autoscaler::daemon
