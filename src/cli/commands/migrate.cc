#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "config/reading.h"
#include "config/yaml.h"
#include "support/json.h"

namespace autoscaler::cli {
namespace {

class MigrateCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {ConfigArgument(file_, launcher::IfInvalid::kUseFile),
            {"--json", &json_, "Print JSON instead of YAML"}};
  }

  absl::StatusOr<int> Run() override {
    const config::Reading reading = config::ReadClusterFile(file_.path);
    if (!reading.config) return reading.problems.ToStatus();
    for (const std::string& warning : reading.config->warnings) {
      std::cerr << "warning: " << warning << "\n";
    }
    for (const auto& [name, type] : reading.modern["available_node_types"].AsMap()) {
      if (!type["resources"].AsMap().empty()) continue;
      std::cerr << "note: " << config::Quoted(name)
                << " declares no resources; stock Ray needs them unless its provider knows them\n";
    }
    std::cout << (json_ ? ToPrettyJson(reading.modern) + "\n" : config::ToYaml(reading.modern));
    return 0;
  }

 private:
  launcher::ClusterFile file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeMigrate() { return std::make_unique<MigrateCommand>(); }

}  // namespace autoscaler::cli
