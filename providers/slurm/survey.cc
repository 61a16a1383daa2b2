#include "providers/slurm/survey.h"

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "providers/slurm/login_head.h"

namespace autoscaler::slurm {
namespace {

absl::Status AddRunningRay(const JobFolder& folder, Instance& node) {
  ASSIGN_OR_RETURN(const RunningRay ray, folder.ReadReady(node));
  node.running = true;
  node.hosts = {{.internal_ip = ray.ip}};
  if (node.IsHead()) node.tags[tag::kGcsAddress] = absl::StrCat(ray.ip, ":", ray.gcs_port);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Instance>> SurveyNodes(const std::vector<Job>& jobs,
                                                  const JobFolder& folder) {
  ASSIGN_OR_RETURN(const std::set<std::string> names, folder.Names());
  ASSIGN_OR_RETURN(const std::optional<LoginHead> login_head, FindLoginHead(folder));
  std::vector<Job> all = jobs;
  if (login_head) all.push_back({.id = login_head->instance.id, .tags = login_head->instance.tags});

  std::vector<Instance> nodes;
  for (const Job& job : all) {
    Instance node = InstanceOf(job);
    const auto has = [&](const char* kind) {
      return names.contains(folder.Note(node, kind).filename());
    };
    const bool has_failed = job.phase == JobPhase::kFailed || has(note::kFailed);
    if (has_failed || job.phase == JobPhase::kEnded) {
      if (!has_failed || has(note::kReady) || has(note::kDone)) continue;
      node = {.id = job.id, .tags = job.tags};
      node.failure = absl::UnknownError(
          absl::StrCat(has(note::kFailed) ? "Ray did not start" : "its job ended as " + job.state,
                       "; ", folder.EndOfLog(job.id)));
    } else if (has(note::kReady)) {
      node.queued.reset();
      RETURN_IF_ERROR(AddRunningRay(folder, node));
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace autoscaler::slurm
