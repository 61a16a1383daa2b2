#include "simulator/harness/simulate.h"

#include <fstream>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "catalog/family_offerings.h"
#include "catalog/policy_in_force.h"
#include "cli/commands/commands.h"
#include "cli/missing_units.h"
#include "cli/shared_arguments.h"
#include "config/yaml.h"
#include "history/format.h"
#include "launcher/recorded_history.h"
#include "launcher/type_facts.h"
#include "model/status_macros.h"
#include "simulator/harness/replay.h"
#include "simulator/harness/report/report.h"
#include "support/files.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

constexpr size_t kMaxWorkloadBytes = size_t{16} << 20;

// Figures for a cloud's machines of a guessed size would mislead.
absl::Status CheckSizesAreKnown(const Policy& policy, const harness::Workload& workload) {
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers == 0 && type.name != policy.head_node_type) continue;
    if (const std::string why = catalog::WhyFamilyIsEmpty(type); !why.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(type.name, ": ", why,
                       type.undescribed ? "; give credentials, or a table with --catalog" : ""));
    }
    const auto traits = workload.node_types.find(type.name);
    const bool is_given =
        type.node_config.Has("resources") ||
        (traits != workload.node_types.end() && !traits->second.resources.empty());
    if (is_given || !catalog::AwaitsSize(type)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the size of ", type.name,
        " is unknown. Give credentials, a table with --catalog, or its resources in the cluster "
        "file or under node_types in the workload"));
  }
  return absl::OkStatus();
}

class SimulateCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        cluster_,
        {
            {"OTHER_CONFIG", &other_path_, "A second cluster file, to compare with the first"},
            {"--workload", &workload_path_, "The work that arrives and any faults, or a history"},
            {"--history", &replays_, "Replay the work that CONFIG's daemon has recorded"},
            {"--days", &days_, "How many of a history's last days to replay (default: 7)"},
            {"--json", &json_, "Print the results as JSON"},
            {"--html", &html_path_, "Also write a report with charts to this file"},
            CatalogArgument(catalog_),
        });
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(CheckFlags());
    std::vector<std::string> paths = {cluster_.path};
    if (!other_path_.empty()) paths.push_back(other_path_);
    std::vector<Policy> policies;
    for (const std::string& path : paths) {
      ASSIGN_OR_RETURN(const config::ClusterConfig config,
                       (launcher::ClusterFile{path, cluster_.overrides}.Load()));
      ASSIGN_OR_RETURN(const catalog::Facts facts, launcher::LookUpTypesAndWarn(config, catalog_));
      policies.push_back(catalog::PolicyInForce(config.policy, facts));
    }
    ASSIGN_OR_RETURN(const std::optional<history::History> recorded, LoadHistory());
    if (recorded) {
      for (Policy& policy : policies) harness::AddSeenResources(*recorded, policy);
    }
    ASSIGN_OR_RETURN(const harness::Workload workload,
                     recorded ? harness::WorkloadOf(*recorded, policies) : LoadWorkload(policies));

    for (size_t i = 0; i < paths.size(); ++i) {
      RETURN_IF_ERROR(WithContext(CheckSizesAreKnown(policies[i], workload), paths[i]));
    }
    harness::Results results;
    ASSIGN_OR_RETURN(results.outcomes, harness::Simulate(policies, workload));
    for (size_t i = 0; i < paths.size(); ++i) results.outcomes[i].name = paths[i];
    if (recorded) harness::AddRecorded(*recorded, workload, results);
    std::cout << (json_ ? ToPrettyJson(harness::ReportAsValue(results)) + "\n"
                        : Printable(harness::ReportAsText(results)));
    if (html_path_.empty()) return 0;
    std::ofstream page(html_path_);
    const std::string& subject = recorded ? recorded->cluster_name : workload_path_;
    if (!(page << harness::ReportAsHtml(results, subject) << std::flush)) {
      return FileError("write", html_path_);
    }
    return 0;
  }

 private:
  absl::Status CheckFlags() const {
    if (replays_ != workload_path_.empty()) {
      return absl::InvalidArgumentError(
          "give either --workload FILE, or --history to replay the cluster's own work");
    }
    if (!days_ || (*days_ > 0 && absl::Hours(24) * *days_ <= harness::kLongestSimulation)) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError("--days must be above 0, and at most 31");
  }

  // Unset if the work is that of a workload file.
  absl::StatusOr<std::optional<history::History>> LoadHistory() const {
    std::string text;
    if (replays_) {
      ASSIGN_OR_RETURN(text, launcher::FetchHistory(cluster_));
    } else if (std::error_code ignored; std::filesystem::is_regular_file(workload_path_, ignored)) {
      text = ReadFile(workload_path_, 4 * history::kMostBytes).value_or("");
    }
    if (!replays_ && !history::LooksLikeHistory(text)) {
      if (days_) return absl::InvalidArgumentError("--days goes with a history, not a workload");
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(history::History recorded,
                     history::ReadHistory(text, absl::Hours(24) * days_.value_or(7)));
    return recorded;
  }

  absl::StatusOr<harness::Workload> LoadWorkload(const std::vector<Policy>& policies) const {
    ASSIGN_OR_RETURN(const Value file, config::ReadYamlFile(workload_path_, kMaxWorkloadBytes));
    absl::StatusOr<harness::Workload> workload = harness::ReadWorkload(file, policies);
    RETURN_IF_ERROR(WithContext(workload.status(), workload_path_));
    WarnOfMissingUnits(workload_path_, file);
    return workload;
  }

  launcher::ClusterFile cluster_;
  std::string other_path_;
  std::string workload_path_;
  std::string html_path_;
  std::optional<std::string> catalog_;
  std::optional<double> days_;
  bool replays_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSimulate() { return std::make_unique<SimulateCommand>(); }

}  // namespace autoscaler::cli
