#include "gcs/jobs.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "gcs/connection.h"
#include "proto/ray/jobs.grpc.pb.h"
#include "proto/ray/work.grpc.pb.h"

namespace autoscaler::gcs {
namespace {

constexpr char kInternalNamespacePrefix[] = "_ray_internal_";
// Each submitted job has an actor of such a name, from its submission to its end.
constexpr char kJobSupervisorPrefix[] = "_ray_internal_job_actor_";

absl::StatusOr<bool> HasJobSupervisor(Client& gcs, absl::Time deadline) {
  using Actor = ::ray::rpc::ActorTableData;
  // In the order of an actor's life, so that one which starts meanwhile is not missed.
  for (const Actor::ActorState state :
       {Actor::DEPENDENCIES_UNREADY, Actor::PENDING_CREATION, Actor::ALIVE}) {
    ::ray::rpc::GetAllActorInfoRequest question;
    question.mutable_filters()->set_state(state);
    ASSIGN_OR_RETURN(const auto reply,
                     gcs.connection().Call(&::ray::rpc::ActorInfoGcsService::Stub::GetAllActorInfo,
                                           question, deadline));
    Actor actor;
    for (const std::string& bytes : reply.actor_table_data()) {
      if (!actor.ParseFromString(bytes)) {
        return absl::DataLossError("an actor's entry is malformed");
      }
      if (actor.state() != Actor::DEAD && absl::StartsWith(actor.name(), kJobSupervisorPrefix)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<Jobs> GetJobs(Client& gcs, absl::Time deadline) {
  ::ray::rpc::GetAllJobInfoRequest question;
  question.set_skip_submission_job_info_field(true);
  question.set_skip_is_running_tasks_field(true);
  ASSIGN_OR_RETURN(const auto reply,
                   gcs.connection().Call(&::ray::rpc::JobInfoGcsService::Stub::GetAllJobInfo,
                                         question, deadline));
  if (reply.status().code() != 0) {
    return absl::UnavailableError("the GCS did not list its jobs: " + reply.status().message());
  }
  Jobs jobs;
  for (const ::ray::rpc::JobTableData& job : reply.job_info_list()) {
    if (absl::StartsWith(job.config().ray_namespace(), kInternalNamespacePrefix)) continue;
    jobs.any_alive = jobs.any_alive || !job.is_dead();
    jobs.last_end_ms = std::max(jobs.last_end_ms, job.end_time());
  }
  if (jobs.any_alive) return jobs;
  ASSIGN_OR_RETURN(jobs.any_alive, HasJobSupervisor(gcs, deadline));
  return jobs;
}

}  // namespace autoscaler::gcs
