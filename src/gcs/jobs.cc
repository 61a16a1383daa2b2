#include "gcs/jobs.h"

#include <algorithm>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "gcs/connection.h"
#include "proto/ray/jobs.grpc.pb.h"
#include "proto/ray/work.grpc.pb.h"

namespace autoscaler::gcs {
namespace {

constexpr char kInternalNamespacePrefix[] = "_ray_internal_";
// Each submitted job has an actor of such a name, from its submission to its end.
constexpr char kJobSupervisorPrefix[] = "_ray_internal_job_actor_";

// The classes of actors that Ray's libraries start once, and that live as long as the cluster.
constexpr absl::string_view kHelperClasses[] = {
    "ActorLocationTracker",         "AutoscalingRequester", "TrainStateActor", "_MemActor",
    "_AutoscalingCoordinatorActor", "_StatsActor",          "_TelemetryAgent"};

using ActorEntry = ::ray::rpc::ActorTableData;

absl::StatusOr<std::optional<ActorEntry>> FindLiveActor(
    Client& gcs, absl::FunctionRef<bool(const ActorEntry&)> matches, absl::Time deadline) {
  // In the order of an actor's life, so that one which starts meanwhile is not missed.
  for (const ActorEntry::ActorState state :
       {ActorEntry::DEPENDENCIES_UNREADY, ActorEntry::PENDING_CREATION, ActorEntry::ALIVE,
        ActorEntry::RESTARTING}) {
    ::ray::rpc::GetAllActorInfoRequest question;
    question.mutable_filters()->set_state(state);
    ASSIGN_OR_RETURN(const auto reply,
                     gcs.connection().Call(&::ray::rpc::ActorInfoGcsService::Stub::GetAllActorInfo,
                                           question, deadline));
    ActorEntry actor;
    for (const std::string& bytes : reply.actor_table_data()) {
      if (!actor.ParseFromString(bytes)) {
        return absl::DataLossError("an actor's entry is malformed");
      }
      if (actor.state() != ActorEntry::DEAD && matches(actor)) return actor;
    }
  }
  return std::nullopt;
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
  const auto is_supervisor = [](const ActorEntry& actor) {
    return absl::StartsWith(actor.name(), kJobSupervisorPrefix);
  };
  ASSIGN_OR_RETURN(const auto supervisor, FindLiveActor(gcs, is_supervisor, deadline));
  jobs.any_alive = supervisor.has_value();
  return jobs;
}

absl::StatusOr<std::string> FindUsersActor(Client& gcs, absl::Time deadline) {
  const auto is_users = [](const ActorEntry& actor) {
    return actor.name().empty() || std::ranges::count(kHelperClasses, actor.class_name()) == 0;
  };
  ASSIGN_OR_RETURN(const std::optional<ActorEntry> actor, FindLiveActor(gcs, is_users, deadline));
  if (!actor) return "";
  if (!actor->name().empty()) return actor->name();
  return actor->class_name().empty() ? "without a name" : actor->class_name();
}

absl::Duration PauseBetweenLooks(absl::Duration idle_time) {
  return std::min(idle_time / 10, absl::Seconds(5));
}

}  // namespace autoscaler::gcs
