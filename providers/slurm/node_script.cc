#include "providers/slurm/node_script.h"

#include "absl/strings/str_cat.h"
#include "config/steps/node_types.h"
#include "model/labels.h"
#include "model/ray_settings.h"
#include "support/cluster_paths.h"
#include "support/environment.h"
#include "support/json.h"
#include "support/shell.h"

namespace autoscaler::slurm {
namespace {

constexpr absl::string_view kNodeSh =
#include "node_sh.inc"
    ;

// Hands the script in $2 to `serve_calls` in node.sh, by way of the folder $1.
constexpr absl::string_view kCallHead = R"(
call=$(mktemp -d "$1/call.XXXXXX") && mkfifo "$call/status" && exec 3<>"$call/status" || exit
printf %s "$2" >"$call/script"
echo "$call" 1<>"$1/calls"
read -r -t 600 status <&3
cat "$call/output" >&2
rm -r "$call"
exit "${status:-1}"
)";

// As on any provider, a worker type's own lists replace the cluster's.
std::vector<std::string> SetupCommands(const Value& config, const std::string& type_name,
                                       bool is_head) {
  const Value& type = config[config::kNodeTypes][type_name];
  std::vector<std::string> commands;
  for (const char* key :
       {"initialization_commands", is_head ? "head_setup_commands" : "worker_setup_commands"}) {
    for (std::string& command : (!is_head && type.Has(key) ? type : config)[key].AsStrings()) {
      commands.push_back(std::move(command));
    }
  }
  return commands;
}

}  // namespace

std::string HeadJobName(const std::string& cluster_name) {
  return absl::StrCat("ray-", cluster_name, "-head");
}

std::string WorkerJobName(const std::string& cluster_name, const std::string& head_id) {
  return absl::StrCat("ray-", cluster_name, "-worker-", head_id);
}

std::string NodeScript(const ProviderContext& context, const JobFolder& folder,
                       const LaunchRequest& request, const Instance* head) {
  const NodeType& type = request.node_type;
  std::string script = "#!/bin/bash\n";
  const auto set = [&](absl::string_view name, absl::string_view value) {
    absl::StrAppend(&script, name, "=", ShellQuote(value), "\n");
  };
  set("notes", folder.dir().string());
  set("note_key", NoteKey(request.tags));
  set("head_id", head == nullptr ? "" : head->id);
  set("head_note", head == nullptr ? "" : folder.Note(*head, "").string());
  set("worker_name_start", WorkerJobName(context.cluster_name, ""));
  set("has_dashboard", context.config["provider"]["dashboard"].AsBool(true) ? "yes" : "");

  // Not the request's resources, which include what the options merely imply.
  Value declared = Value(context.config[config::kNodeTypes][type.name]["resources"].AsMap());
  for (const auto& [name, variable] : {std::pair("CPU", "declared_cpus"),
                                       {"GPU", "declared_gpus"},
                                       {"memory", "declared_memory"},
                                       {"object_store_memory", "declared_store"}}) {
    set(variable,
        declared.Has(name) ? absl::StrCat(static_cast<int64_t>(declared[name].AsDouble())) : "");
    declared.Erase(name);
  }
  for (const auto& [name, amount] : type.first_host_resources)
    declared.Set(name.text(), amount.ToDouble());
  Labels labels = type.labels;
  labels.emplace(kNodeGroupLabel, type.name);
  set("node_type", type.name);
  set("custom_resources", ToJson(declared));
  set("labels", ToJson(ToValue(labels)));
  set("export AUTOSCALER_STATE_DIR", ClusterPaths::Root().string());
  absl::StrAppend(&script, "setup_commands=(",
                  ShellJoin(SetupCommands(context.config, type.name, head == nullptr)), ")\n",
                  kExportRayDefaults, "\n", kNodeSh);
  return script;
}

std::string CommandScript(const JobFolder& folder, const Instance& node, const RunningRay& ray,
                          const config::NodeCommand& command) {
  std::string script;
  if (node.IsHead()) {
    script = absl::StrCat(
        "export AUTOSCALER_HEAD_OF=\"$(uname -n)\":", ShellQuote(folder.dir().string()), "\n");
  }
  if (command.is_users) {
    std::error_code ignored;
    absl::StrAppend(&script, ". ", ShellQuote((ray.scratch / (node.id + ".env")).string()),
                    " || exit\ncd ", ShellQuote(std::filesystem::current_path(ignored).string()),
                    " || exit\n");
  }
  script += command.script;
  if (!command.outlives_caller) return script;
  return absl::StrCat("set -- ", ShellJoin({ray.scratch, script}), kCallHead);
}

bool IsStartedOnHead(const JobFolder& folder) {
  return EnvVariable("AUTOSCALER_HEAD_OF") == absl::StrCat(HostName(), ":", folder.dir().string());
}

}  // namespace autoscaler::slurm
