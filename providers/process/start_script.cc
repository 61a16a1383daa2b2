#include "providers/process/start_script.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "autoscaler/provider_error.h"
#include "model/labels.h"
#include "model/ray_settings.h"
#include "model/status_macros.h"
#include "providers/process/node_processes.h"
#include "support/json.h"
#include "support/shell.h"

namespace autoscaler::process {
namespace {

using Words = std::vector<std::string>;

// Ray's own default would give every node a third of this machine's memory.
constexpr int64_t kObjectStoreBytes = 100'000'000;

absl::StatusOr<Value> ResourcesOfHost(const NodeType& type, bool first_host) {
  Value resources = Value::Map{};
  for (const auto& [name, amount] : type.node_config["resources"].AsMap()) {
    if (!amount.IsNumber() || !Amount::FromDouble(amount.AsDouble()).ok()) {
      return ProviderError(ErrorKind::kInvalidConfig,
                           absl::StrCat("node_config.resources.", name, " of ", type.name,
                                        " must be a number, 0 or more"));
    }
    resources.Set(name, amount);
  }
  const Value declared =
      ToValue(type.resources.OverriddenBy(first_host ? type.first_host_resources : Resources{}));
  for (const auto& [name, amount] : declared.AsMap()) resources.Set(name, amount);
  // If any resource is declared, undeclared CPU and GPU are 0. Otherwise Ray detects them.
  const bool described = !resources.AsMap().empty();
  for (const char* name : {"CPU", "GPU"}) {
    if (described && !resources.Has(name)) resources.Set(name, 0);
  }
  if (!resources.Has("object_store_memory"))
    resources.Set("object_store_memory", kObjectStoreBytes);
  return resources;
}

Words RayStart(const Instance& node, const Host& host, const RayCluster& cluster) {
  // Port 0 is any free one: the defaults would collide between nodes.
  Words words = {"ray",
                 "start",
                 "--node-ip-address=" + host.internal_ip,
                 "--disable-usage-stats",
                 "--min-worker-port=0",
                 "--max-worker-port=0"};
  if (!node.IsHead() || !cluster.dashboard) words.emplace_back("--dashboard-agent-listen-port=0");
  if (node.IsHead() && &host == &node.hosts.front()) {
    words.insert(words.end(),
                 {"--head", "--no-monitor", absl::StrCat("--port=", cluster.gcs.port),
                  cluster.dashboard ? "--include-dashboard=true" : "--include-dashboard=false"});
  } else {
    words.push_back("--address=" + cluster.gcs.ToString());
  }
  return words;
}

// "v4-16" for a slice with the resource TPU-v4-16-head. Ray ignores the type "none".
std::string PodTypeOf(const NodeType& type) {
  for (const auto& [name, amount] : type.first_host_resources) {
    absl::string_view pod = name.text();
    if (absl::ConsumePrefix(&pod, "TPU-") && absl::ConsumeSuffix(&pod, "-head"))
      return std::string(pod);
  }
  return "none";
}

absl::StatusOr<Words> HostEnvironment(const Instance& node, size_t index, const NodeType& type) {
  ASSIGN_OR_RETURN(const Value resources, ResourcesOfHost(type, index == 0));
  const Host& host = node.hosts[index];
  Labels labels = type.labels;
  labels.emplace(kNodeGroupLabel, type.name);
  Words variables = {"RAY_CLOUD_INSTANCE_ID=" + (host.id.empty() ? node.id : host.id),
                     "RAY_NODE_TYPE_NAME=" + type.name,
                     "RAY_OVERRIDE_RESOURCES=" + ToJson(resources),
                     "RAY_OVERRIDE_LABELS=" + ToJson(ToValue(labels))};
  if (resources["TPU"].AsDouble() > 0) {
    // Without these Ray asks Google's metadata service.
    variables.insert(variables.end(),
                     {"TPU_NAME=" + node.id, absl::StrCat("TPU_WORKER_ID=", index),
                      "TPU_ACCELERATOR_TYPE=" + PodTypeOf(type), "TPU_TOPOLOGY=none"});
  }
  return variables;
}

}  // namespace

absl::Status CheckPrograms() {
  if (!FindProgram("ray")) {
    return ProviderError(ErrorKind::kInvalidConfig,
                         "the process provider needs `ray`, which is not on PATH: install "
                         "ray[default], or activate the environment that has it");
  }
  if (FindProgram("flock")) return absl::OkStatus();
  return ProviderError(ErrorKind::kInvalidConfig,
                       "the process provider needs `flock` on PATH: install util-linux");
}

absl::StatusOr<ProcessSpec> StartScript(const Instance& node, const NodeType& type,
                                        const RayCluster& cluster, const NodeFiles& files) {
  const auto file = [&](const char* kind) {
    return ShellQuote(files.Path(node.id, kind).string());
  };
  std::string script = absl::StrCat("mv ", file(suffix::kDraft), " ", file(suffix::kRecord),
                                    " || exit\n", kExportRayDefaults, "\n");
  if (cluster.auth_mode) {
    absl::StrAppend(&script, "export ", kAuthModeVariable, "=", ShellQuote(*cluster.auth_mode),
                    "\n");
  }
  for (size_t index = 0; index < node.hosts.size(); ++index) {
    ASSIGN_OR_RETURN(const Words variables, HostEnvironment(node, index, type));
    // Nodes that start at the same moment would choose the same names for their sockets.
    const Words in_turn = {"flock", "--close", files.Path(cluster.head_id, suffix::kStartLock)};
    absl::StrAppend(&script, ShellJoin(in_turn), " env ", ShellJoin(variables), " ",
                    ShellJoin(RayStart(node, node.hosts[index], cluster)), " || { : >",
                    file(suffix::kFailed), "; exit; }\n");
  }
  absl::StrAppend(&script, ": >", file(suffix::kReady), "\n");
  return ProcessSpec{.argv = {"/bin/sh", "-c", script},
                     .env = {{kNodeVariable, node.id},
                             {kPortVariable, absl::StrCat(cluster.gcs.port)},
                             {"RAY_enable_autoscaler_v2", "1"},
                             {"RAY_ADDRESS", std::nullopt},
                             // Unset, or Ray refuses more accelerators than these variables list.
                             {"CUDA_VISIBLE_DEVICES", std::nullopt},
                             {"TPU_VISIBLE_CHIPS", std::nullopt}}};
}

}  // namespace autoscaler::process
