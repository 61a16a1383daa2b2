#include "providers/process/process_provider.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "providers/process/launch_nodes.h"
#include "providers/process/node_files.h"
#include "providers/process/node_processes.h"
#include "providers/process/start_script.h"
#include "providers/process/survey.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::process {
namespace {

constexpr absl::Duration kStopGrace = absl::Seconds(10);

// `ray start` writes the address to a file for `ray.init()`. Removes it, as `ray stop` would.
void ForgetRayAddress(const std::string& address) {
  const std::string file = RayTempDir() / "ray_current_cluster";
  if (absl::StripAsciiWhitespace(ReadFile(file).value_or("")) == address) unlink(file.c_str());
}

class ProcessProvider : public Provider {
 public:
  explicit ProcessProvider(const ProviderContext& context)
      : files_(context.state_dir / "nodes"),
        dashboard_(context.config["provider"]["dashboard"].AsBool(false)),
        kill_workers_(context.config["provider"]["kill_workers"].AsBool(true)) {}

  ProviderInfo Describe() const override {
    return {.name = "process", .listing_interval = absl::Seconds(2)};
  }

  absl::StatusOr<std::vector<Instance>> List(absl::Time /*deadline*/) override {
    ASSIGN_OR_RETURN(Survey survey, SurveyNodes(files_));
    return std::move(survey.nodes);
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    return LaunchNodes(files_, request, dashboard_, deadline);
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    ASSIGN_OR_RETURN(const std::vector<Instance> nodes, Recorded(instance_ids));
    std::set<std::string> doomed;
    for (const Instance& node : nodes) {
      if (kill_workers_ || node.IsHead()) {
        doomed.insert(node.id);
      } else {
        RETURN_IF_ERROR(files_.Rename(node.id, suffix::kRecord, suffix::kSpared));
      }
    }
    const auto head = std::ranges::find_if(nodes, &Instance::IsHead);
    if (head != nodes.end()) {
      ASSIGN_OR_RETURN(const std::vector<std::string> spared, files_.Ids(suffix::kSpared));
      doomed.insert(spared.begin(), spared.end());
    }
    RETURN_IF_ERROR(StopNodeProcesses(doomed, kStopGrace, deadline));
    if (head != nodes.end()) ForgetRayAddress(std::string(head->Tag(tag::kGcsAddress)));
    for (const std::string& id : doomed) files_.RemoveAll(id);
    return absl::OkStatus();
  }

  absl::StatusOr<Preparation> Prepare(const Value& config, bool /*dry_run*/,
                                      absl::Time /*deadline*/) override {
    RETURN_IF_ERROR(CheckPrograms());
    return Preparation{.config = config};
  }

  absl::Status StopRay(const std::string& instance_id, absl::Time deadline) override {
    ASSIGN_OR_RETURN(const std::vector<Instance> nodes, Recorded({instance_id}));
    if (nodes.empty()) return absl::NotFoundError(absl::StrCat("there is no node ", instance_id));
    RETURN_IF_ERROR(WriteFileAtomically(files_.Path(instance_id, suffix::kStopped), ""));
    return StopNodeProcesses({instance_id}, kStopGrace, deadline);
  }

 private:
  // Only ids from our own records ever reach a path or a process.
  absl::StatusOr<std::vector<Instance>> Recorded(const std::vector<std::string>& ids) const {
    ASSIGN_OR_RETURN(const std::vector<std::string> recorded, files_.Ids(suffix::kRecord));
    std::vector<Instance> nodes;
    for (const std::string& id : recorded) {
      if (std::ranges::count(ids, id) == 0) continue;
      absl::StatusOr<Instance> node = files_.ReadRecord(id);
      if (absl::IsNotFound(node.status())) continue;
      ASSIGN_OR_RETURN(nodes.emplace_back(), std::move(node));
    }
    return nodes;
  }

  NodeFiles files_;
  bool dashboard_;
  bool kill_workers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeProvider(const ProviderContext& context) {
  return std::make_unique<ProcessProvider>(context);
}

}  // namespace autoscaler::process
