// The GCS lists actors and placement groups. Only a raylet knows of tasks, drivers and objects.

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gcs/connection.h"
#include "gcs/occupants.h"
#include "gcs/raylets.h"
#include "gcs/worker_stats.h"
#include "proto/ray/work.grpc.pb.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/wire_fields.h"

namespace autoscaler::gcs {
namespace {

constexpr absl::Duration kStatsTimeout = absl::Seconds(2);
// Serve calls a replica three times to start it, and not again until it is ready.
constexpr int kCallsOfReadyReplica = 4;
// The oldest Ray that has been seen not to charge a restart.
constexpr std::pair kFreeRestartsFrom(2, 54);

absl::StatusOr<bool> RestartsAreFree(Client& gcs, absl::Time deadline) {
  ASSIGN_OR_RETURN(const auto metadata, gcs.Get("CLUSTER_METADATA", deadline, "cluster"));
  const std::vector<std::string> parts = absl::StrSplit(
      ParseJson(metadata.value_or("")).value_or(Value())["ray_version"].AsString(), '.');
  std::pair<int, int> version;
  return parts.size() > 1 && absl::SimpleAtoi(parts[0], &version.first) &&
         absl::SimpleAtoi(parts[1], &version.second) && version >= kFreeRestartsFrom;
}

// Whether the actor is on one of the nodes or may be Serve's, without parsing all of its entry. A
// malformed entry may be.
bool MayMatter(absl::string_view actor, const absl::flat_hash_set<absl::string_view>& node_ids) {
  absl::string_view address;
  bool matters = false;
  return !ForEachField(actor, [&](const WireField& field) {
    if (field.tag == BytesTag(rpc::ActorTableData::kAddressFieldNumber)) address = field.bytes;
    matters |= field.tag == BytesTag(rpc::ActorTableData::kRayNamespaceFieldNumber) &&
               field.bytes == kServeNamespace;
  }) || !ForEachField(address, [&](const WireField& field) {
    matters |=
        field.tag == BytesTag(rpc::Address::kNodeIdFieldNumber) && node_ids.contains(field.bytes);
  }) || matters;
}

// Of the actors, it keeps those on these nodes and Serve's replicas.
absl::StatusOr<ClusterWork> AskGcs(Client& gcs, const std::vector<std::string>& node_ids,
                                   absl::Time deadline) {
  using Actor = rpc::ActorTableData;
  const absl::flat_hash_set<absl::string_view> surveyed(node_ids.begin(), node_ids.end());
  ClusterWork work;
  ASSIGN_OR_RETURN(work.restarts_are_free, RestartsAreFree(gcs, deadline));
  // In this order, an actor that starts meanwhile is listed twice rather than never.
  for (const Actor::ActorState state : {Actor::PENDING_CREATION, Actor::ALIVE}) {
    rpc::GetAllActorInfoRequest question;
    question.mutable_filters()->set_state(state);
    const auto add = [&](const std::string& bytes) {
      if (!MayMatter(bytes, surveyed)) return absl::OkStatus();
      Actor actor;
      if (!actor.ParseFromString(bytes))
        return absl::DataLossError("an actor's entry is malformed");
      const bool matters =
          surveyed.contains(actor.address().node_id()) || !DeploymentOf(actor).empty();
      if (actor.state() == state && matters) work.Add(std::move(actor));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(gcs.connection().CallForEach(
        "/ray.rpc.ActorInfoGcsService/GetAllActorInfo", question,
        rpc::GetAllActorInfoReply::kActorTableDataFieldNumber, add, deadline));
  }
  ASSIGN_OR_RETURN(
      const auto reply,
      gcs.connection().Call(&rpc::PlacementGroupInfoGcsService::Stub::GetAllPlacementGroup, {},
                            deadline));
  for (const rpc::PlacementGroupTableData& group : reply.placement_group_table_data()) {
    work.Add(group);
  }
  return work;
}

bool IsReady(Connection& connection, const rpc::ActorTableData& replica, absl::Time deadline) {
  if (replica.state() != rpc::ActorTableData::ALIVE) return false;
  const rpc::Address& address = replica.address();
  rpc::GetCoreWorkerStatsRequest question;
  question.set_intended_worker_id(address.worker_id());
  const auto reply = connection.Call(
      connection.Reach("worker", address.ip_address(), address.port(), address.worker_id()),
      &rpc::CoreWorkerService::Stub::GetCoreWorkerStats, question,
      std::min(deadline, SteadyNow() + kStatsTimeout));
  return reply.ok() &&
         ReadWorkerStats(reply->core_worker_stats()).value_or(WorkerStats()).num_executed_tasks() >=
             kCallsOfReadyReplica;
}

}  // namespace

std::map<std::string, ServeReplicas> Raylets::CountReplicas(const ClusterWork& work,
                                                            absl::Time deadline) {
  std::map<std::string, ServeReplicas> deployments;
  std::set<std::string> ready;
  for (const rpc::ActorTableData& actor : work.actors) {
    const std::string deployment = DeploymentOf(actor);
    if (deployment.empty()) continue;
    const bool is_ready =
        ready_replicas_.contains(actor.actor_id()) || IsReady(gcs_.connection(), actor, deadline);
    if (is_ready) ready.insert(actor.actor_id());
    ++(is_ready ? deployments[deployment].ready : deployments[deployment].starting);
  }
  ready_replicas_ = std::move(ready);
  return deployments;
}

absl::StatusOr<Survey> Raylets::TakeSurvey(const std::vector<std::string>& node_ids,
                                           absl::Time deadline) {
  const absl::StatusOr<ClusterWork> work = AskGcs(gcs_, node_ids, deadline);
  RETURN_IF_ERROR(WithContext(work.status(), "cannot list the actors and placement groups"));
  Survey survey{.charges_restarts = !work->restarts_are_free};
  const auto ask = [&](const std::string& node_id) -> absl::StatusOr<std::vector<Occupant>> {
    ASSIGN_OR_RETURN(const auto raylet, Find(node_id, /*keeps_open=*/false, deadline));
    ASSIGN_OR_RETURN(const auto stats,
                     gcs_.connection().Call(*raylet, &rpc::NodeManagerService::Stub::GetNodeStats,
                                            {}, SteadyNow() + kStatsTimeout));
    return OccupantsOf(node_id, stats, *work);
  };
  // The raylets that there is no time for are the first of the next survey.
  for (size_t i = 0; i < node_ids.size() && SteadyNow() + kStatsTimeout < deadline; ++i) {
    survey.raylets[node_ids[i]] = ask(node_ids[i]);
  }
  survey.deployments = CountReplicas(*work, deadline);
  return survey;
}

}  // namespace autoscaler::gcs
