#include "config/reading.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "config/provider_descriptor.h"
#include "config/steps/legacy.h"
#include "config/steps/make_policy.h"
#include "config/steps/meaning.h"
#include "config/steps/node_types.h"
#include "config/steps/provider_section.h"
#include "config/steps/shape.h"
#include "config/steps/worker_limits.h"
#include "config/tables/defaults.h"
#include "config/yaml.h"
#include "support/files.h"

namespace autoscaler::config {
namespace {

bool IsClusterFile(const Value& tree, Problems& problems) {
  if (tree.Has("apiVersion") && tree.Has("kind")) {
    const std::string kind = tree["kind"].AsString();
    problems.Error(
        {"kind"},
        absl::StrCat("this is a Kubernetes manifest of the kind ", Quoted(kind),
                     ", not a cluster file", kind == "RayCluster" ? "" : " or a 'RayCluster'"),
        "To scale a RayCluster, see docs/providers/kuberay.md");
    return false;
  }
  if (!tree.AsMap().empty()) return true;
  problems.Error({}, tree.IsNull() || tree.IsMap() ? "the file is empty" : "expected a map of keys",
                 "Start with a line such as \"cluster_name: demo\"");
  return false;
}

void CompleteNodeTypes(Value& config) {
  const Value required = Value::Map{{"node_config", Value::Map()}, {"resources", Value::Map()}};
  EditNodeTypes(config, [&](const std::string&, Value& type) { type = OverBase(type, required); });
}

// Ray prepends setup_commands to the head's and the workers' own lists, and keeps all three. If
// both lists already start with setup_commands, the file is taken to be merged already.
void MergeSetupCommands(Value& config) {
  const Value::List shared = config["setup_commands"].AsList();
  const auto is_merged = [&](const char* key) {
    const Value::List& own = config[key].AsList();
    return own.size() >= shared.size() && std::equal(shared.begin(), shared.end(), own.begin());
  };
  if (is_merged("head_setup_commands") && is_merged("worker_setup_commands")) return;
  for (const char* key : {"head_setup_commands", "worker_setup_commands"}) {
    Value::List merged = shared;
    merged.insert(merged.end(), config[key].AsList().begin(), config[key].AsList().end());
    config.Set(key, std::move(merged));
  }
}

Overrides CheckOverrides(Overrides overrides, Problems& problems) {
  const auto check = [&](std::optional<int64_t>& count, const char* flag) {
    if (!CheckShape(count, {.kind = KeyKind::kInteger}, {flag}, problems)) count.reset();
  };
  check(overrides.min_workers, "--min-workers");
  check(overrides.max_workers, "--max-workers");
  if (overrides.cluster_name) problems.NoteMove({"cluster_name"}, {"--cluster-name"});
  return overrides;
}

void WarnOfDefaultLimit(const Value& written, const Value& config, Problems& problems) {
  const int64_t limit = config["max_workers"].AsInt();
  for (const auto& [name, type] : written[kNodeTypes].AsMap()) {
    if (type["max_workers"].AsInt() <= limit) continue;
    problems.Warn(TypePath(name, "max_workers"),
                  absl::StrCat("is out of reach: the cluster's max_workers defaults to ", limit),
                  "Set max_workers at the top level");
    return;
  }
}

Value Resolve(const Value& modern, const Value& defaults, Overrides overrides, Problems& problems) {
  Value config = modern;
  if (overrides.cluster_name) config.Set("cluster_name", *overrides.cluster_name);
  const ProviderDescriptor& provider = ProviderOf(config);
  const bool has_own_types = config.Has(kNodeTypes);
  if (!has_own_types && provider.add_node_types != nullptr) {
    if (overrides.min_workers) config.Set("min_workers", *overrides.min_workers);
    if (overrides.max_workers) config.Set("max_workers", *overrides.max_workers);
    overrides = {};
    provider.add_node_types(config, problems);
  }
  const bool has_limit =
      config.Has("max_workers") || overrides.max_workers || problems.InDoubt({"max_workers"});
  config = OverBase(std::move(config), defaults);
  CompleteNodeTypes(config);
  if (has_own_types && provider.settle_node_types != nullptr)
    provider.settle_node_types(config, problems);
  MergeSetupCommands(config);
  SettleWorkerLimits(config, overrides, problems);
  if (!has_limit) WarnOfDefaultLimit(modern, config, problems);
  return config;
}

std::optional<std::string> ReadText(const std::filesystem::path& path, Problems& problems) {
  absl::StatusOr<std::string> text = ReadFile(path, kMaxYamlBytes);
  if (text.ok()) return *std::move(text);
  // A problem starts with the file's name already.
  const std::string message = absl::StrReplaceAll(
      text.status().message(),
      {{"read " + path.string() + ":", "read it:"}, {path.string() + " is larger", "larger"}});
  problems.Error({}, message, "Give the path of a cluster file");
  return std::nullopt;
}

}  // namespace

Reading ReadClusterTree(const Value& tree, Problems problems, const Overrides& overrides) {
  if (!IsClusterFile(tree, problems)) return {std::move(problems)};
  Value modern = CheckSection(tree, ClusterKeys(), {}, problems);
  if (modern[kNodeTypes].AsMap().empty()) modern.Erase(kNodeTypes);
  if (modern["provider"].AsMap().empty() && !problems.InDoubt({"provider"})) {
    for (const ProviderDescriptor& each : RegisteredProviders()) {
      if (each.is_default) modern.Edit("provider").Set("type", each.type);
    }
  }
  const ProviderDescriptor& provider = CheckProviderSection(modern["provider"], problems);
  const Value defaults = DefaultsWith(provider.defaults, provider.sets_up_hosts);
  RewriteLegacyKeys(modern, defaults, problems);
  CompleteNodeTypes(modern);

  Value resolved = Resolve(modern, defaults, CheckOverrides(overrides, problems), problems);
  CheckMeaning(resolved, provider, problems);
  if (!problems.errors().empty()) return {std::move(problems)};

  ClusterConfig config{.cluster_name = resolved["cluster_name"].AsString(),
                       .provider_type = std::string(provider.type),
                       .policy = MakePolicy(resolved)};
  config.resolved = std::move(resolved);
  for (const Problem& warning : problems.warnings()) config.warnings.push_back(warning.ToString());
  return {std::move(problems), std::move(config), std::move(modern)};
}

Reading ReadClusterText(absl::string_view text, const std::string& file,
                        const Overrides& overrides) {
  Problems problems(file);
  const YamlNodePtr root = ParseOneDocument(text, kMaxYamlBytes, problems);
  if (!problems.errors().empty()) return {std::move(problems)};
  problems.SetSource(root);
  return ReadClusterTree(root ? root->ToValue() : Value(), std::move(problems), overrides);
}

Reading ReadClusterFileOrManifest(const std::filesystem::path& path, const Overrides& overrides) {
  Problems problems(path.string());
  const std::optional<std::string> text = ReadText(path, problems);
  if (!text) return {std::move(problems)};
  const std::vector<YamlNodePtr> documents = ParseDocuments(*text, kMaxYamlBytes, problems);
  if (!problems.errors().empty()) return {std::move(problems)};
  for (const ProviderDescriptor& provider : RegisteredProviders()) {
    if (provider.read_manifest == nullptr) continue;
    if (auto reading = provider.read_manifest(documents, problems, overrides))
      return *std::move(reading);
  }
  return ReadClusterText(*text, path.string(), overrides);
}

Reading ReadClusterFile(const std::filesystem::path& path, const Overrides& overrides) {
  Problems problems(path.string());
  const std::optional<std::string> text = ReadText(path, problems);
  if (!text) return {std::move(problems)};
  return ReadClusterText(*text, path.string(), overrides);
}

}  // namespace autoscaler::config
