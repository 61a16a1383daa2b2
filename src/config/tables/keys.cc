#include "config/tables/keys.h"

#include <algorithm>

namespace autoscaler::config {
namespace {

using enum KeyKind;
using enum KeyOrigin;

const std::vector<Key>& AuthKeys() {
  static const std::vector<Key> keys = {
      {"ssh_user", kString, "The user to log in as"},
      {"ssh_private_key", kString, "Path of the private key"},
      {"ssh_public_key", kString, "Path of the public key"},
      {"ssh_proxy_command", kString, "SSH's ProxyCommand, used from this machine only"},
      {"ssh_proxy_use_node_id", kBool,
       "From this machine, give SSH a machine's id in place of its address", kOurs},
      {"ssh_port", kInteger, "The port of every host's SSH server", kOurs, nullptr, 1, 65535},
  };
  return keys;
}

const std::vector<Key>& DockerKeys() {
  static const std::vector<Key> keys = {
      {"image", kString, "The image in which Ray runs"},
      {"head_image", kString, "Replaces image on the head"},
      {"worker_image", kString, "Replaces image on workers"},
      {"container_name", kString, "The name of the container"},
      {"pull_before_run", kBool, "Pull the image even if the host has it"},
      {"run_options", kStrings, "Arguments for docker run"},
      {"head_run_options", kStrings, "More arguments on the head"},
      {"worker_run_options", kStrings, "More arguments on workers"},
      {"disable_automatic_runtime_detection", kBool, "Do not look for NVIDIA's runtime"},
      {"disable_shm_size_detection", kBool, "Do not size /dev/shm from the host's memory"},
      {"use_podman", kBool, "Run podman in place of docker"},
  };
  return keys;
}

Key ConsolidationKey(absl::string_view summary) {
  return {.name = "consolidation",
          .kind = kString,
          .summary = summary,
          .origin = kOurs,
          .choices = {"none", "wind_down", "move"}};
}

const std::vector<Key>& ProtectedActorsKeys() {
  static const std::vector<Key> keys = {
      {"names", kStrings, "Patterns for the name of an actor, its class or its Serve deployment",
       kOurs},
      {"namespaces", kStrings, "Patterns for an actor's Ray namespace", kOurs},
      {"labels", kStringMap, "Actors on a node with any of these labels", kOurs},
  };
  return keys;
}

const std::vector<Key>& NotifyKeys() {
  static const std::vector<Key> keys = {
      {"webhook", kString, "The URL that messages are posted to, in Slack's form", kOurs},
      {"wait_minutes", kNumber, "How long work may wait before that is reported; 0 for ever",
       kOurs},
  };
  return keys;
}

const std::vector<Key>& ScheduleKeys() {
  static const std::vector<Key> limits = {
      {"min_workers", kInteger, "Replaces the type's during the window", kOurs},
      {"max_workers", kInteger, "Replaces the type's during the window", kOurs},
      {"spare_workers", kInteger, "Replaces the type's during the window", kOurs},
  };
  static const std::vector<Key> keys = {
      {"time_zone", kString, "A name such as Europe/Berlin, or UTC", kOurs},
      {"days", kAny, "The days on which the window opens, such as mon-fri", kOurs},
      {"from", kString, "When it opens, such as 08:00", kOurs},
      {"to", kString, "When it closes, on the next day if that is not later", kOurs},
      {"max_workers", kInteger, "Replaces the cluster's during the window", kOurs},
      {"node_types", kNamedSections, "The limits of node types during the window", kOurs, &limits},
  };
  return keys;
}

const std::vector<Key>& NodeTypeKeys() {
  static const std::vector<Key> docker = {*FindKey(DockerKeys(), "worker_image"),
                                          *FindKey(DockerKeys(), "worker_run_options"),
                                          *FindKey(DockerKeys(), "pull_before_run")};
  static const std::vector<Key> keys = {
      {"node_config", kMap, "Handed to the provider as it is"},
      {"resources", kResources, "What each host offers; inferred if empty"},
      {"labels", kStringMap, "Ray labels of each host"},
      {"min_workers", kInteger, "Replicas kept even when idle"},
      {"max_workers", kInteger, "The most replicas of this type"},
      {"spare_workers", kInteger, "Idle replicas kept on top of those in use", kOurs},
      {"idle_timeout_s", kNumber, "Replaces idle_timeout_minutes for this type"},
      {"initialization_commands", kStrings, "Replace the cluster's for this type"},
      {"worker_setup_commands", kStrings, "Replace the cluster's for this type"},
      {"docker", kSection, "Docker settings for workers of this type", kRay, &docker},
      {"price_per_hour", kNumber, "The price of one replica", kOurs},
      {"priority", kInteger, "Higher is chosen first, before price", kOurs, nullptr, -1'000'000'000,
       1'000'000'000},
      {"launch_for_cpu_work", kBool,
       "Work that asks for no accelerator may launch this type as a last resort", kOurs},
      {"hosts_per_replica", kInteger, "Hosts that are launched and removed together", kOurs,
       nullptr, 1, 100'000},
      {"first_host_resources", kResources, "What a replica's first host has besides", kOurs},
      {"boot_timeout_s", kNumber, "From the launch until Ray must have joined", kOurs, nullptr, 1},
      ConsolidationKey("Replaces the cluster's for this type"),
      {"max_node_age_minutes", kNumber, "Replaces the cluster's for this type", kOurs},
      {"instance_types", kStrings, "Names and patterns of the machines to choose among", kOurs},
      {"markets", kStrings, "Where to buy them: spot, on_demand or both", kOurs},
      {"min_cpus", kNumber, "Only machines with at least this many CPUs", kOurs},
      {"max_cpus", kNumber, "Only machines with at most this many CPUs", kOurs},
      {"min_memory_gib", kNumber, "Only machines with at least this much RAM", kOurs},
      {"max_memory_gib", kNumber, "Only machines with at most this much RAM", kOurs},
      {"min_gpus", kNumber, "Only machines with at least this many GPUs", kOurs},
      {"max_gpus", kNumber, "Only machines with at most this many GPUs", kOurs},
      {"gpu_models", kStrings, "Only machines with one of these GPUs, by name or pattern", kOurs},
  };
  return keys;
}

}  // namespace

const std::vector<Key>& ClusterKeys() {
  static const std::vector<Key> keys = {
      {"cluster_name", kString, "Names the cluster in tags and paths"},
      {"provider", kMap, "Where machines come from"},
      {"max_workers", kInteger, "The most worker replicas of all types together"},
      {"max_price_per_hour", kNumber, "No launch takes the hourly price above this", kOurs},
      {"upscaling_speed", kNumber, "Limits pending launches to a multiple of the running nodes"},
      {"idle_timeout_minutes", kNumber, "How long a worker may idle before it is removed"},
      ConsolidationKey("What is done about busy nodes that cost too much or are outdated"),
      {"protected_actors", kSection, "Actors that are never moved", kOurs, &ProtectedActorsKeys()},
      {"max_node_age_minutes", kNumber, "Older workers are replaced; 0 for no limit", kOurs},
      {"autostop_minutes", kNumber, "A cluster that is unused for this long takes itself down",
       kOurs},
      {"notify", kSection, "Posts failures, long waits and autostop to a webhook", kOurs,
       &NotifyKeys()},
      {"available_node_types", kNamedSections, "The kinds of machine", kRay, &NodeTypeKeys()},
      {"head_node_type", kString, "The node type of the head"},
      {"schedules", kNamedSections, "Other limits for some hours of the week", kOurs,
       &ScheduleKeys()},
      {"auth", kSection, "How to log in to hosts", kRay, &AuthKeys()},
      {"docker", kSection, "Runs Ray in a container", kRay, &DockerKeys()},
      {"file_mounts", kStringMap, "Remote paths, each with the local path that is copied there"},
      {"cluster_synced_files", kStrings, "Paths copied from the head to workers"},
      {"file_mounts_sync_continuously", kBool, "Copy changed mounts to running workers"},
      {"rsync_exclude", kStrings, "Patterns that rsync leaves out"},
      {"rsync_filter", kStrings, "Names of files, such as .gitignore, with more such patterns"},
      {"initialization_commands", kStrings, "Run first, outside any container"},
      {"setup_commands", kStrings, "Run next, on every node"},
      {"head_setup_commands", kStrings, "Run after setup_commands on the head"},
      {"worker_setup_commands", kStrings, "Run after setup_commands on workers"},
      {"head_start_ray_commands", kStrings, "Start Ray on the head"},
      {"worker_start_ray_commands", kStrings, "Start Ray on a worker"},
      {"no_restart", kAny, "Written by up --no-restart into the head's copy"},
      {.name = "metadata",
       .kind = kMap,
       .summary = "Notes for other tools",
       .ignored = "Keep it if another tool reads it"},
      {"head_node", kMap, "The head's node_config", kLegacy},
      {"worker_nodes", kMap, "The workers' node_config", kLegacy},
      {"min_workers", kInteger, "The minimum of the only worker type", kLegacy},
      {"autoscaling_mode", kString, "aggressive lifts the limit of upscaling_speed", kLegacy},
      {.name = "initial_workers",
       .kind = kInteger,
       .summary = "Workers launched at the start",
       .origin = kLegacy,
       .ignored = "Use min_workers, or `autoscaler request`"},
      {.name = "target_utilization_fraction",
       .kind = kNumber,
       .summary = "The load above which the cluster grew",
       .origin = kLegacy,
       .ignored = "Remove it: the cluster scales by pending demand"},
      {.name = "worker_default_node_type",
       .kind = kString,
       .summary = "The type launched when none was named",
       .origin = kLegacy,
       .ignored = "Remove it: types are chosen by demand, priority and price"},
  };
  return keys;
}

const Key* FindKey(const std::vector<Key>& keys, absl::string_view name) {
  const auto found =
      std::find_if(keys.begin(), keys.end(), [&](const Key& key) { return key.name == name; });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<std::string> KeyNames(const std::vector<Key>& keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const Key& key : keys) names.emplace_back(key.name);
  return names;
}

}  // namespace autoscaler::config
