#include "providers/aws/bill.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"

namespace autoscaler::aws {
namespace {

// On a disk: the cluster whose terminated machine it belonged to.
constexpr char kLeftByTag[] = "autoscaler-left-by";
constexpr size_t kDisksPerCall = 250;
constexpr int kBilledPerPage = 500;

void AddMachine(const Ec2Instance& machine, config::Bill& bill) {
  if (machine.IsLive()) bill.things.push_back({"machine", machine.id(), "it is " + machine.state});
  if (!machine.IsStoppedOrStopping()) return;
  if (machine.IsInterrupted()) {
    bill.things.push_back({"machine", machine.id(), "EC2 will start this spot machine again"});
  } else if (machine.disks.empty()) {
    bill.things.push_back({"machine", machine.id(), "it is stopped, and keeps its disks"});
  }
  for (const Ec2Instance::Disk& disk : machine.disks) {
    bill.things.push_back(
        {"disk", disk.id, absl::StrCat("the stopped machine ", machine.id(), " keeps it")});
  }
}

// A persistent request outlives its machine, and launches another that need not have our tags.
absl::Status AddSpotRequests(const Cluster& cluster, const std::vector<Ec2Instance>& machines,
                             config::Bill& bill, absl::Time deadline) {
  std::set<std::string> ours;
  for (const Ec2Instance& machine : machines) {
    if (!machine.spot_request_id.empty()) ours.insert(machine.spot_request_id);
  }
  if (ours.empty()) return absl::OkStatus();
  const Value::List filters = {Filter("type", {"persistent"}),
                               Filter("state", {"open", "active", "disabled"})};
  ASSIGN_OR_RETURN(
      const Value::List requests,
      cluster.api.Collect("DescribeSpotInstanceRequests",
                          Value::Map{{"Filters", filters}, {"MaxResults", kBilledPerPage}},
                          "spotInstanceRequestSet", deadline));
  for (const Value& request : requests) {
    const std::string id = request["spotInstanceRequestId"].AsString();
    if (!ours.contains(id)) continue;
    bill.things.push_back(
        {"spot_request", id, "it is persistent, and launches machines until it is cancelled"});
    const std::string machine = request["instanceId"].AsString();
    if (!machine.empty() && std::ranges::count(machines, machine, &Ec2Instance::id) == 0) {
      bill.things.push_back({"machine", machine, absl::StrCat("the request ", id, " launched it")});
    }
  }
  return absl::OkStatus();
}

}  // namespace

void SurvivingDisks::Mark(const Cluster& cluster, const std::vector<Ec2Instance>& doomed,
                          absl::Time deadline) {
  std::vector<std::string> ids;
  for (const Ec2Instance& machine : doomed) {
    for (const Ec2Instance::Disk& disk : machine.disks) {
      if (disk.ends_with_machine) continue;
      ids.push_back(disk.id);
      // The daemon never lists the bill, and must not grow with the machines that came and went.
      if (cluster.context.is_daemon) continue;
      const std::scoped_lock lock(mutex_);
      machine_by_disk_[disk.id] = machine.id();
    }
  }
  const Value tags = TagList({{kLeftByTag, cluster.context.cluster_name}});
  while (!ids.empty()) {
    const size_t rest = ids.size() - std::min(ids.size(), kDisksPerCall);
    const std::vector<std::string> batch(ids.begin() + static_cast<ptrdiff_t>(rest), ids.end());
    ids.resize(rest);
    if (const absl::Status tagged = TagMachines(cluster.api, batch, tags, deadline); !tagged.ok()) {
      cluster.context.log(absl::StrCat("warning: a later `down` will not know of the disks ",
                                       absl::StrJoin(batch, ", "), ": ", tagged.message()));
    }
  }
}

void SurvivingDisks::AddTo(const Cluster& cluster, config::Bill& bill, absl::Time deadline) {
  const std::string& name = cluster.context.cluster_name;
  const Value::List filters = {Filter(absl::StrCat("tag:", kLeftByTag), {name}),
                               Filter("status", {"available"})};
  const absl::StatusOr<Value::List> tagged = cluster.api.Collect(
      "DescribeVolumes", Value::Map{{"Filters", filters}, {"MaxResults", kBilledPerPage}},
      "volumeSet", deadline);
  bill.gap.Update(tagged.status());
  std::map<std::string, std::string> owners;
  for (const Value& disk : tagged.value_or(Value::List())) {
    owners[disk["volumeId"].AsString()] = "a terminated machine";
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [disk, machine] : machine_by_disk_) owners[disk] = machine;
  for (const auto& [disk, owner] : owners) {
    if (std::ranges::count(bill.things, disk, &config::BilledThing::id) > 0) continue;
    bill.things.push_back(
        {"disk", disk, absl::StrCat("it outlives ", owner, ", as DeleteOnTermination is false")});
  }
}

config::Bill FindBilled(const Cluster& cluster, SurvivingDisks& survivors, absl::Time deadline) {
  const absl::StatusOr<std::vector<Ec2Instance>> machines = FindMachines(cluster, {}, deadline);
  config::Bill bill{.gap = machines.status()};
  if (machines.ok()) {
    for (const Ec2Instance& machine : *machines) AddMachine(machine, bill);
    bill.gap = AddSpotRequests(cluster, *machines, bill, deadline);
  }
  survivors.AddTo(cluster, bill, deadline);
  return bill;
}

}  // namespace autoscaler::aws
