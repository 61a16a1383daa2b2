#include "gcs/worker_stats.h"

#include "model/status_macros.h"

namespace autoscaler::gcs {

// In each layout, the other's `worker_id` is a number, and so reads as empty.
absl::StatusOr<WorkerStats> ReadWorkerStats(const std::string& bytes) {
  ::ray::rpc::OldCoreWorkerStats old;
  WorkerStats stats;
  if (stats.ParseFromString(bytes) && !stats.worker_id().empty()) return stats;
  if (!old.ParseFromString(bytes) || old.worker_id().empty()) {
    return absl::UnimplementedError("this Ray describes its workers in a form that is not known");
  }
  stats.Clear();
  stats.set_actor_id(old.actor_id());
  *stats.mutable_used_resources() = old.used_resources();
  stats.set_num_executed_tasks(old.num_executed_tasks());
  stats.set_job_id(old.job_id());
  stats.set_worker_id(old.worker_id());
  stats.set_worker_type(old.worker_type());
  stats.set_num_owned_objects(old.num_owned_objects());
  stats.set_num_owned_actors(old.num_owned_actors());
  stats.set_num_running_tasks(old.num_running_tasks());
  return stats;
}

absl::StatusOr<std::vector<WorkerStats>> ReadWorkerStats(
    const ::ray::rpc::GetNodeStatsReply& reply) {
  std::vector<WorkerStats> workers;
  for (const std::string& bytes : reply.core_workers_stats()) {
    if (bytes.empty()) continue;
    ASSIGN_OR_RETURN(workers.emplace_back(), ReadWorkerStats(bytes));
  }
  return workers;
}

}  // namespace autoscaler::gcs
