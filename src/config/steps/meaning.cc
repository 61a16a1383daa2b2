#include "config/steps/meaning.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/provider_descriptor.h"
#include "config/secrets.h"
#include "config/steps/family_keys.h"
#include "config/steps/node_types.h"
#include "config/steps/schedules.h"
#include "config/steps/spelling.h"
#include "config/steps/start_resources.h"

namespace autoscaler::config {
namespace {

constexpr size_t kMaxClusterNameBytes = 200;

void CheckClusterName(const std::string& name, Problems& problems) {
  const KeyPath path = {"cluster_name"};
  constexpr absl::string_view kFix = "Use letters, digits, '-', '_' and '.'";
  // Published templates have placeholders such as <NAME> or {{name}}, which Ray accepts.
  const bool is_template = name.find_first_of("<{") != std::string::npos;
  const auto is_unsafe = [&](char letter) {
    return absl::ascii_iscntrl(letter) || absl::StrContains("/\\'\"`;|&*?(),", letter) ||
           (letter == ' ' && !is_template);
  };
  const auto is_usual = [](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains("-_.", letter);
  };
  if (name.empty() || name.size() > kMaxClusterNameBytes) {
    problems.Error(path, absl::StrCat("must have 1 to ", kMaxClusterNameBytes, " characters"),
                   kFix);
  } else if (name[0] == '.' || name[0] == '-' || std::any_of(name.begin(), name.end(), is_unsafe)) {
    problems.Error(path, absl::StrCat(Quoted(name), " is not safe in a tag or a path"),
                   absl::StrCat(kFix, ", and start with a letter or digit"));
  } else if (!std::all_of(name.begin(), name.end(), is_usual)) {
    problems.Warn(
        path,
        absl::StrCat(Quoted(name), is_template ? " looks like a placeholder, and is used as it is"
                                               : " has characters that a cloud may refuse"),
        kFix);
  }
}

void CheckHeadType(const Value& config, Problems& problems) {
  const std::string head = config["head_node_type"].AsString();
  if (config[kNodeTypes].Has(head) || problems.InDoubt({"head_node_type"}) ||
      problems.InDoubt({kNodeTypes})) {
    return;
  }
  std::vector<std::string> names;
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) names.push_back(name);
  const bool is_default = !problems.Spelling({"head_node_type"});
  problems.Error({"head_node_type"},
                 absl::StrCat(Quoted(head), is_default ? ", the default," : "",
                              " is not in available_node_types"),
                 SuggestAmong(head, names));
}

void CheckDocker(const Value& docker, Problems& problems) {
  const auto has = [&](const char* key) {
    return !docker[key].AsString().empty() || problems.InDoubt({"docker", key});
  };
  const bool has_image = has("image") || (has("head_image") && has("worker_image"));
  if (has_image && !has("container_name")) {
    problems.Error({"docker", "container_name"}, "is missing", "Name the container, such as ray");
  } else if (!has_image && has("container_name")) {
    problems.Error({"docker", "image"}, "is missing",
                   "Give image, or both head_image and worker_image");
  }
}

void CheckResourceNames(const std::string& type, const Value& resources, Problems& problems) {
  for (const auto& [name, amount] : resources.AsMap()) {
    for (const absl::string_view known : {"CPU", "GPU", "TPU", "memory", "object_store_memory"}) {
      if (name == known || !absl::EqualsIgnoreCase(name, known) || resources.Has(known)) continue;
      problems.Warn(TypePath(type, "resources") / name, "is a custom resource to Ray",
                    absl::StrCat("Did you mean ", Quoted(known), "?"));
    }
  }
}

void CheckPriceCap(const Value& config, const ProviderDescriptor& provider, Problems& problems) {
  if (!config.Has("max_price_per_hour")) return;
  const Value& head = config[kNodeTypes][config["head_node_type"].AsString()];
  double least = head["price_per_hour"].AsDouble();
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    least += type["price_per_hour"].AsDouble() * type["min_workers"].AsDouble();
    // Where the provider may know the price, `up` asks it and warns.
    if (!type.Has("price_per_hour") && type["max_workers"].AsInt() > 0 &&
        !provider.may_know_prices && !ReadFamily(type)) {
      problems.Warn({kNodeTypes, name},
                    "has no price, so under max_price_per_hour it is not launched",
                    "Add price_per_hour, which may be 0");
    }
  }
  // The margin allows for floating-point error, as in 3 x 0.1 > 0.3.
  if (least > config["max_price_per_hour"].AsDouble() + 1e-9) {
    problems.Warn({"max_price_per_hour"},
                  absl::StrCat("is below the price of the head and the min_workers, ", least),
                  "Raise it, or lower a min_workers");
  }
}

void WarnOfShortLives(const Value& config, Problems& problems) {
  constexpr char kKey[] = "max_node_age_minutes";
  constexpr double kShortMinutes = 10;
  const auto check = [&](const Value& minutes, const KeyPath& path) {
    if (minutes.AsDouble() <= 0 || minutes.AsDouble() >= kShortMinutes) return;
    problems.Warn(path, "is so short that workers may be replaced as soon as they have booted",
                  "It is in minutes; a day is 1440");
  };
  check(config[kKey], {kKey});
  for (const auto& [name, type] : config[kNodeTypes].AsMap())
    check(type[kKey], {kNodeTypes, name, kKey});
}

void CheckAutostop(const Value& config, const ProviderDescriptor& provider, Problems& problems) {
  constexpr char kKey[] = "autostop_minutes";
  if (config[kKey].AsDouble() <= 0) return;
  if (!provider.autostop_fix.empty()) {
    problems.Error({kKey}, absl::StrCat("the provider ", provider.type, " cannot remove a head"),
                   provider.autostop_fix);
  } else if (config[kKey].AsDouble() < 1) {
    problems.Warn({kKey}, "is so short that the cluster may stop before you have used it",
                  "It is in minutes; an hour is 60");
  }
}

// The address is a secret, and so is never quoted.
void CheckNotify(const Value& config, Problems& problems) {
  const KeyPath path = {"notify", "webhook"};
  if (!config.Has("notify") || problems.InDoubt(path)) return;
  const std::string url = config["notify"]["webhook"].AsString();
  absl::string_view rest = url;
  const bool is_url =
      (absl::ConsumePrefix(&rest, "https://") || absl::ConsumePrefix(&rest, "http://")) &&
      !rest.empty() && rest.front() != '/' && std::ranges::all_of(rest, absl::ascii_isgraph);
  if (url.empty()) {
    problems.Warn({"notify"}, "names no webhook",
                  absl::StrCat("Give it a webhook, unless the daemon has ", kWebhookVariable));
  } else if (!is_url) {
    problems.Error(path, "is not a URL", "Write the whole address, from https://, without spaces");
  }
}

// Old cluster files may pass flags that `ray start` no longer has.
void WarnOfRemovedRayFlags(const Value& config, Problems& problems) {
  constexpr std::pair<absl::string_view, absl::string_view> kRemoved[] = {
      {"--redis-port", "--port"},
      {"--redis-address", "--address"},
      {"--webui-host", "--dashboard-host"},
      {"--include-webui", "--include-dashboard"},
      {"--internal-config", "--system-config"},
  };
  for (const char* key : {"head_start_ray_commands", "worker_start_ray_commands"}) {
    size_t index = 0;
    for (const std::string& command : config[key].AsStrings()) {
      const KeyPath path = {key, ItemKey(index++)};
      for (const auto& [flag, successor] : kRemoved) {
        if (!absl::StrContains(command, "ray start") || !absl::StrContains(command, flag)) continue;
        problems.Warn(path, absl::StrCat("Ray 2 refuses ", flag),
                      absl::StrCat("Write ", successor));
      }
    }
  }
}

void WarnOfUnusedSwitches(const Value& config, const ProviderDescriptor& provider,
                          Problems& problems) {
  const Value& section = config["provider"];
  if (section["disable_node_updaters"].AsBool() && !WorkersStartRayThemselves(config)) {
    problems.Warn(
        {"provider", "disable_node_updaters"},
        "has no effect: workers are set up over SSH, since nothing else starts Ray on them",
        provider.node_updaters_fix);
  }
}

void WarnOfUnusedSetup(const Value& config, const ProviderDescriptor& provider,
                       Problems& problems) {
  const auto warn = [&](const Value& section, const KeyPath& path, const char* key) {
    const bool is_empty = section[key].AsList().empty() && section[key].AsMap().empty();
    if (is_empty || !problems.Spelling(path / key)) return;
    const bool is_setup =
        absl::EndsWith(key, "setup_commands") || absl::StartsWith(key, "initialization");
    if (is_setup && provider.runs_setup_commands) return;
    problems.Warn(path / key,
                  absl::StrCat("has no effect: the provider ", provider.type, " sets up no hosts"),
                  "Remove it, unless the file is also used with another provider");
  };
  for (const char* key :
       {"auth", "docker", "file_mounts", "cluster_synced_files", "rsync_exclude", "rsync_filter",
        "initialization_commands", "setup_commands", "head_setup_commands", "worker_setup_commands",
        "head_start_ray_commands", "worker_start_ray_commands"}) {
    warn(config, {}, key);
  }
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    // A type's `docker` is not among them: a new image there makes its nodes outdated.
    for (const char* key : {"initialization_commands", "worker_setup_commands"}) {
      warn(type, {kNodeTypes, name}, key);
    }
  }
}

}  // namespace

void CheckMeaning(const Value& config, const ProviderDescriptor& provider, Problems& problems) {
  CheckClusterName(config["cluster_name"].AsString(), problems);
  CheckHeadType(config, problems);
  CheckDocker(config["docker"], problems);
  CheckFamilies(config, provider, problems);
  CheckPriceCap(config, provider, problems);
  CheckSparesAndSchedules(config, problems);
  WarnOfUnusedSwitches(config, provider, problems);
  WarnOfRemovedRayFlags(config, problems);
  CheckStartResources(config, provider, problems);
  WarnOfShortLives(config, problems);
  CheckAutostop(config, provider, problems);
  CheckNotify(config, problems);
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    CheckResourceNames(name, type["resources"], problems);
  }
  if (!provider.sets_up_hosts) WarnOfUnusedSetup(config, provider, problems);
}

}  // namespace autoscaler::config
