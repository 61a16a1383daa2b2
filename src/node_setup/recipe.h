#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/value.h"

namespace autoscaler::node_setup {

struct ContainerSpec {
  // "docker" or "podman".
  std::string engine;
  std::string name;
  std::string image;
  // Shell text, as in Ray.
  std::vector<std::string> run_options;
  bool pull = true;
  bool detect_runtime = true;
  bool detect_shm_size = true;
  // The folder on the host that holds the file mounts.
  std::string staging_dir;

  // Where the host keeps what is mounted at `path` in the container.
  std::string Staged(absl::string_view path) const;
};

// What the cluster file asks to be done to one kind of machine.
struct Recipe {
  // From remote path to local path.
  std::map<std::string, std::string> mounts;
  std::vector<std::string> synced_files;
  // rsync's options for `rsync_exclude` and `rsync_filter`.
  std::vector<std::string> filters;
  std::vector<std::string> initialization_commands;
  std::optional<ContainerSpec> container;
  std::vector<std::string> setup_commands;
  std::vector<std::string> start_commands;
};

// `config` is a resolved cluster file. The head's start commands leave Ray's monitor off.
Recipe HeadRecipe(const Value& config);
Recipe WorkerRecipe(const Value& config, absl::string_view node_type);

}  // namespace autoscaler::node_setup
