#include "node_setup/recipe.h"

#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace autoscaler::node_setup {
namespace {

// `role` is "head" or "worker". A node type's own section wins, key by key.
std::optional<ContainerSpec> ReadContainer(const Value& config, absl::string_view role,
                                           const Value& own) {
  Value docker = config["docker"];
  const std::string role_image = absl::StrCat(role, "_image");
  if (own.Has("image")) docker.Erase(role_image);
  for (const auto& [key, value] : own.AsMap()) docker.Set(key, value);
  ContainerSpec spec = {
      .engine = docker["use_podman"].AsBool() ? "podman" : "docker",
      .name = docker["container_name"].AsString(),
      .image = docker[role_image].AsString(docker["image"].AsString()),
      .run_options = docker["run_options"].AsStrings(),
      .pull = docker["pull_before_run"].AsBool(true),
      .detect_runtime = !docker["disable_automatic_runtime_detection"].AsBool(),
      .detect_shm_size = !docker["disable_shm_size_detection"].AsBool(),
      .staging_dir = "/tmp/ray_tmp_mount/" + config["cluster_name"].AsString(),
  };
  if (spec.name.empty()) return std::nullopt;
  for (const std::string& option : docker[absl::StrCat(role, "_run_options")].AsStrings()) {
    spec.run_options.push_back(option);
  }
  return spec;
}

Recipe CommonRecipe(const Value& config) {
  Recipe recipe = {.initialization_commands = config["initialization_commands"].AsStrings()};
  for (const auto& [remote, local] : config["file_mounts"].AsMap()) {
    recipe.mounts[remote] = local.AsString();
  }
  for (const std::string& pattern : config["rsync_exclude"].AsStrings()) {
    recipe.filters.push_back("--exclude=" + pattern);
  }
  for (const std::string& file : config["rsync_filter"].AsStrings()) {
    recipe.filters.push_back("--filter=dir-merge,- " + file);
  }
  return recipe;
}

// With --no-monitor Ray ignores --autoscaling-config. Giving the flag twice does no harm.
std::string WithoutMonitor(const std::string& command) {
  static const std::regex kRayStart(R"(\bray[ \t]+start(?=\s|$))");
  return std::regex_replace(command, kRayStart, "$& --no-monitor");
}

}  // namespace

std::string ContainerSpec::Staged(absl::string_view path) const {
  return absl::StrCat(staging_dir, "/", absl::StripPrefix(path, "/"));
}

Recipe HeadRecipe(const Value& config) {
  Recipe recipe = CommonRecipe(config);
  recipe.container = ReadContainer(config, "head", {});
  recipe.setup_commands = config["head_setup_commands"].AsStrings();
  for (const std::string& command : config["head_start_ray_commands"].AsStrings()) {
    recipe.start_commands.push_back(WithoutMonitor(command));
  }
  return recipe;
}

Recipe WorkerRecipe(const Value& config, absl::string_view node_type) {
  const Value& own = config["available_node_types"][node_type];
  Recipe recipe = CommonRecipe(config);
  recipe.synced_files = config["cluster_synced_files"].AsStrings();
  if (own.Has("initialization_commands")) {
    recipe.initialization_commands = own["initialization_commands"].AsStrings();
  }
  recipe.container = ReadContainer(config, "worker", own["docker"]);
  recipe.setup_commands =
      (own.Has("worker_setup_commands") ? own : config)["worker_setup_commands"].AsStrings();
  recipe.start_commands = config["worker_start_ray_commands"].AsStrings();
  return recipe;
}

}  // namespace autoscaler::node_setup
