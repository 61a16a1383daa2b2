// Ray has no way to stop an actor that lets its calls finish and then restarts it. So the worker is
// watched until it is between calls, and is ended at that moment. It is asked directly, because the
// way through the GCS would leave more time for a call to begin.

#include "absl/time/clock.h"
#include "gcs/connection.h"
#include "gcs/occupants.h"
#include "gcs/raylets.h"
#include "gcs/worker_stats.h"
#include "proto/ray/work.grpc.pb.h"
#include "support/clock.h"

namespace autoscaler::gcs {
namespace {

using WorkerStub = rpc::CoreWorkerService::Stub;

// Time for the reply of a call that has just ended to leave the worker.
constexpr absl::Duration kBetweenLooks = absl::Milliseconds(5);
constexpr absl::Duration kTimeToKill = absl::Seconds(3);

absl::StatusOr<rpc::ActorTableData> FindActor(Connection& connection, const std::string& node_id,
                                              const std::string& actor_id, absl::Time deadline) {
  rpc::GetAllActorInfoRequest question;
  question.mutable_filters()->set_actor_id(actor_id);
  ASSIGN_OR_RETURN(
      const auto reply,
      connection.Call(&rpc::ActorInfoGcsService::Stub::GetAllActorInfo, question, deadline));
  for (const std::string& bytes : reply.actor_table_data()) {
    rpc::ActorTableData actor;
    if (!actor.ParseFromString(bytes)) return absl::DataLossError("an actor's entry is malformed");
    if (actor.actor_id() == actor_id && actor.state() == rpc::ActorTableData::ALIVE &&
        actor.address().node_id() == node_id) {
      return actor;
    }
  }
  return absl::NotFoundError("the actor is no longer there");
}

// Returns what the worker said last.
absl::StatusOr<WorkerStats> AwaitQuiet(Connection& connection, const Process& worker,
                                       absl::Time deadline) {
  rpc::GetCoreWorkerStatsRequest question;
  question.set_intended_worker_id(worker.id);
  for (int quiet_after = -1; SteadyNow() + kTimeToKill < deadline; absl::SleepFor(kBetweenLooks)) {
    ASSIGN_OR_RETURN(const auto reply,
                     connection.Call(worker, &WorkerStub::GetCoreWorkerStats, question, deadline));
    ASSIGN_OR_RETURN(const WorkerStats stats, ReadWorkerStats(reply.core_worker_stats()));
    if (stats.num_running_tasks() == 0 && stats.num_executed_tasks() == quiet_after) {
      return stats;
    }
    quiet_after = stats.num_running_tasks() == 0 ? stats.num_executed_tasks() : -1;
  }
  return absl::UnavailableError("the actor was never between calls");
}

}  // namespace

absl::Status Raylets::RestartActor(const std::string& node_id, const std::string& actor_id,
                                   absl::Time deadline) {
  Connection& connection = gcs_.connection();
  ASSIGN_OR_RETURN(const auto actor, FindActor(connection, node_id, actor_id, deadline));
  const rpc::Address& address = actor.address();
  const Process worker =
      connection.Reach("worker", address.ip_address(), address.port(), address.worker_id());
  ASSIGN_OR_RETURN(const WorkerStats stats, AwaitQuiet(connection, worker, deadline));
  if (IsOwner(stats) && DeploymentOf(actor).empty()) {
    return absl::FailedPreconditionError("the actor has become an owner since the survey");
  }
  rpc::KillActorRequest question;
  question.set_intended_actor_id(actor_id);
  question.set_force_kill(true);
  // The worker exits without an answer.
  const absl::Status killed =
      connection.Call(worker, &WorkerStub::KillActor, question, deadline).status();
  return absl::IsUnavailable(killed) ? absl::OkStatus() : killed;
}

}  // namespace autoscaler::gcs
