#include "gcs/occupants.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gcs/wire_names.h"
#include "gcs/worker_stats.h"
#include "model/labels.h"
#include "model/resource_kinds.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

// What is inside a bundle is left out, since the bundle holds it.
void AddAmount(const std::string& name, double units, Resources& resources) {
  const Amount amount = Amount::FromDouble(units).value_or(Amount());
  if (amount.IsZero() || IsGroupResource(name) || name.starts_with("bundle_group_")) return;
  resources.Set(name, resources.Get(name) + amount);
}

// Ray fills an id that is not set with 0xff.
bool IsNil(const std::string& id) { return id.find_first_not_of('\xff') == std::string::npos; }

// Serve removes a proxy by itself once its node has no replica.
bool IsServeProxy(const rpc::ActorTableData& actor) {
  return actor.ray_namespace() == kServeNamespace &&
         actor.name().find("SERVE_PROXY_ACTOR") != std::string::npos;
}

Pin PinOf(const rpc::ActorTableData& actor, const rpc::CoreWorkerStats* worker,
          const ClusterWork& work) {
  if (actor.state() != rpc::ActorTableData::ALIVE || worker == nullptr) return Pin::kStarting;
  // Serve starts another replica in place of one that has died. What a replica owns are its own
  // calls.
  if (!DeploymentOf(actor).empty()) return Pin::kNone;
  if (actor.max_restarts() == 0) return Pin::kNoRestarts;
  if (!work.restarts_are_free && actor.max_restarts() > 0 &&
      actor.max_restarts() - actor.num_restarts() < 2) {
    return Pin::kLastRestart;
  }
  return IsOwner(*worker) || work.group_creators.contains(actor.actor_id()) ? Pin::kOwner
                                                                            : Pin::kNone;
}

Occupant AsOccupant(const rpc::ActorTableData& actor, const rpc::CoreWorkerStats* worker,
                    const ClusterWork& work) {
  Occupant one{.kind = OccupantKind::kActor,
               .id = actor.actor_id(),
               .name = actor.name(),
               .job = absl::BytesToHexString(actor.job_id()),
               .class_name = actor.class_name(),
               .ray_namespace = actor.ray_namespace(),
               .deployment = DeploymentOf(actor),
               .pin = PinOf(actor, worker, work),
               .is_in_call = worker == nullptr || worker->num_running_tasks() > 0};
  if (actor.start_time() > 0) {
    one.started_at = FromWall(absl::FromUnixMillis(static_cast<int64_t>(actor.start_time())));
  }
  for (const auto& [name, units] : actor.required_resources()) {
    AddAmount(name, units, one.shape.resources);
  }
  LabelSelector selector;
  for (const auto& [key, text] : actor.label_selector()) {
    selector.push_back(ParseConstraint(key, text));
  }
  std::ranges::sort(selector);
  if (!selector.empty()) one.shape.selectors = {std::move(selector)};
  return one;
}

// A driver or a running task. An actor that the GCS did not list yet counts as a task.
std::optional<Occupant> AsOccupant(const rpc::CoreWorkerStats& worker) {
  Occupant one{.id = worker.worker_id(), .job = absl::BytesToHexString(worker.job_id())};
  if (worker.worker_type() == rpc::DRIVER) {
    one.kind = OccupantKind::kDriver;
    return one;
  }
  if (worker.worker_type() != rpc::WORKER) return std::nullopt;
  if (worker.num_running_tasks() == 0 && IsNil(worker.actor_id())) {
    // What its tasks have made dies with a worker, wherever it is stored.
    if (!IsOwner(worker)) return std::nullopt;
    one.kind = OccupantKind::kObjects;
    one.name = "the owner";
    return one;
  }
  absl::StrAppend(&one.id, worker.num_executed_tasks());
  for (const auto& [name, allocations] : worker.used_resources()) {
    for (const auto& slot : allocations.resource_slots()) {
      AddAmount(name, slot.allocation(), one.shape.resources);
    }
  }
  return one;
}

}  // namespace

void ClusterWork::Add(rpc::ActorTableData actor) {
  actors_by_node[actor.address().node_id()].push_back(actors.size());
  actors.push_back(std::move(actor));
}

void ClusterWork::Add(const rpc::PlacementGroupTableData& group) {
  if (group.state() == rpc::PlacementGroupTableData::REMOVED) return;
  const std::string& id = group.placement_group_id();
  if (!group.is_detached()) group_creators.insert(group.creator_actor_id());
  for (const rpc::Bundle& bundle : group.bundles()) {
    Occupant& one = groups_by_node[bundle.node_id()].emplace_back(Occupant{
        .kind = OccupantKind::kGroup,
        .id = id,
        .name = group.name().empty() ? absl::BytesToHexString(id.substr(0, 4)) : group.name(),
        .job = absl::BytesToHexString(group.creator_job_id())});
    for (const auto& [name, units] : bundle.unit_resources()) {
      AddAmount(name, units, one.shape.resources);
    }
  }
}

std::string DeploymentOf(const rpc::ActorTableData& actor) {
  absl::string_view name = actor.name();
  if (actor.ray_namespace() != kServeNamespace || !absl::ConsumePrefix(&name, "SERVE_REPLICA::")) {
    return "";
  }
  return std::string(name.substr(0, name.rfind('#')));
}

absl::StatusOr<std::vector<Occupant>> OccupantsOf(const std::string& node_id,
                                                  const rpc::GetNodeStatsReply& stats,
                                                  const ClusterWork& work) {
  std::vector<Occupant> occupants;
  if (work.groups_by_node.contains(node_id)) occupants = work.groups_by_node.at(node_id);
  std::map<std::string, const rpc::CoreWorkerStats*> workers;
  ASSIGN_OR_RETURN(const std::vector<WorkerStats> answers, ReadWorkerStats(stats));
  for (const WorkerStats& worker : answers) workers[worker.worker_id()] = &worker;
  if (const auto here = work.actors_by_node.find(node_id); here != work.actors_by_node.end()) {
    for (const size_t index : here->second) {
      const rpc::ActorTableData& actor = work.actors[index];
      const auto worker = workers.extract(actor.address().worker_id());
      if (!IsServeProxy(actor)) {
        occupants.push_back(AsOccupant(actor, worker ? worker.mapped() : nullptr, work));
      }
    }
  }
  for (const auto& [id, worker] : workers) {
    if (std::optional<Occupant> one = AsOccupant(*worker)) occupants.push_back(*std::move(one));
  }
  if (const int64_t bytes = stats.store_stats().object_store_bytes_primary_copy(); bytes > 0) {
    occupants.push_back({.kind = OccupantKind::kObjects,
                         .name = FormatAmount("memory", static_cast<double>(bytes))});
  }
  return occupants;
}

}  // namespace autoscaler::gcs
