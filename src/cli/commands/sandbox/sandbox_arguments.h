#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/shared_arguments.h"

namespace autoscaler::cli {

// Names a running sandbox: by its cluster file, or by the address that `sandbox serve` printed.
class SandboxArguments {
 public:
  // These arguments, followed by the command's own.
  std::vector<Argument> With(std::vector<Argument> own);

  // Has the sandbox carry out an action of providers/sandbox/actions.cc.
  absl::StatusOr<Value> Act(const std::string& name, const Value& arguments);

  // InvalidArgument if the cluster file, where there is one, lacks this node type.
  absl::Status CheckNodeType(const std::string& name) const;

 private:
  absl::StatusOr<std::string> FindAddress() const;

  launcher::ClusterFile cluster_;
  std::string address_;
};

// Adds an option's JSON text to `arguments`, if the option was given.
absl::Status SetFromJson(Value& arguments, absl::string_view key,
                         const std::optional<std::string>& json);

}  // namespace autoscaler::cli
