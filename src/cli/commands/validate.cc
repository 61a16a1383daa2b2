#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "config/local_files.h"
#include "config/node_configs.h"
#include "config/reading.h"
#include "config/shareable.h"
#include "config/summary.h"
#include "launcher/known_clusters.h"
#include "model/status_macros.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

Value ProblemsAsJson(const std::vector<config::Problem>& problems) {
  Value::List list;
  for (const config::Problem& problem : problems) {
    const bool placed = problem.position.line > 0;
    list.emplace_back(Value::Map{{"file", problem.file},
                                 {"line", placed ? problem.position.line : Value()},
                                 {"column", placed ? problem.position.column : Value()},
                                 {"path", problem.path},
                                 {"message", problem.message},
                                 {"fix", problem.fix}});
  }
  return list;
}

Value VerdictAsJson(const config::Reading& reading, bool show_secrets) {
  Value shown;
  if (reading.config) {
    shown = show_secrets ? reading.config->resolved : config::Shareable(reading.config->resolved);
  }
  return Value::Map{{"valid", reading.config.has_value()},
                    {"errors", ProblemsAsJson(reading.problems.errors())},
                    {"warnings", ProblemsAsJson(reading.problems.warnings())},
                    {"config", shown}};
}

void PrintVerdict(const std::string& path, const config::Reading& reading) {
  for (const config::Problem& warning : reading.problems.warnings()) {
    std::cerr << "warning: " << warning.ToString() << "\n";
  }
  for (const config::Problem& error : reading.problems.errors()) {
    std::cerr << "error: " << error.ToString() << "\n";
  }
  if (reading.problems.IsFull()) std::cerr << "Only the first errors are shown.\n";
  std::cout << Escaped(path) << (reading.config ? " is valid\n" : " is not valid\n");
  if (reading.config)
    std::cout << config::Summarize(*reading.config, reading.config->StoredFacts());
}

class ValidateCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"CONFIG", &paths_, "Cluster files, RayCluster manifests or clusters' names", true},
            {"-n,--cluster-name", &overrides_.cluster_name, "Use this name, or this RayCluster"},
            {"--json", &json_, "Print one line of JSON for each file"},
            {"--show-secrets", &show_secrets_, "With --json, hide no command or other value"}};
  }

  absl::StatusOr<int> Run() override {
    bool all_valid = true;
    for (const std::string& path : paths_) {
      launcher::ClusterFile file = {path, overrides_};
      RETURN_IF_ERROR(launcher::ResolveClusterName(file, launcher::IfInvalid::kUseFile));
      config::Reading reading = config::ReadClusterFileOrManifest(file.path, file.overrides);
      if (reading.config) config::CheckNodeConfigs(*reading.config, reading.problems);
      if (!reading.problems.errors().empty()) reading.config.reset();
      if (reading.config) config::WarnOfLocalFiles(*reading.config, reading.problems);
      all_valid = all_valid && reading.config;
      if (json_) {
        std::cout << ToJson(VerdictAsJson(reading, show_secrets_)) << "\n";
      } else {
        if (&path != &paths_.front()) std::cout << "\n";
        PrintVerdict(file.path, reading);
      }
    }
    return all_valid ? 0 : 2;
  }

 private:
  std::vector<std::string> paths_;
  config::Overrides overrides_;
  bool json_ = false;
  bool show_secrets_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeValidate() { return std::make_unique<ValidateCommand>(); }

}  // namespace autoscaler::cli
