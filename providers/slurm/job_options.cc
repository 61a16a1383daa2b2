#include "providers/slurm/job_options.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "autoscaler/provider_error.h"
#include "config/steps/node_types.h"

namespace autoscaler::slurm {
namespace {

using config::operator/;

// The rest of a job's memory is Ray's object store. node.sh divides it alike.
constexpr double kShareOfMemoryForWork = 0.7;

constexpr absl::string_view kOwnOptions[] = {
    "array", "clusters", "comment",    "error",  "export",    "export-file", "help",
    "input", "job-name", "no-requeue", "output", "parsable",  "quiet",       "requeue",
    "usage", "version",  "wait",       "wrap",   "test-only", "open-mode"};

struct Fault {
  std::string message;
  std::string fix;
};

// Empty for anything but text and numbers.
std::string TextOf(const Value& value) {
  if (value.IsInt()) return absl::StrCat(value.AsInt());
  return value.IsNumber() ? absl::StrCat(value.AsDouble()) : value.AsString();
}

std::optional<double> CountIn(absl::string_view text) {
  uint32_t count = 0;
  return absl::SimpleAtoi(text, &count) ? std::optional<double>(count) : std::nullopt;
}

// "4G" and "4GB", or "4096" in MiB.
std::optional<double> BytesIn(const std::string& text) {
  constexpr absl::string_view kUnits = "KMGT";
  const std::string upper = absl::AsciiStrToUpper(text);
  absl::string_view digits = absl::StripSuffix(upper, "B");
  size_t unit = digits.empty() ? absl::string_view::npos : kUnits.find(digits.back());
  if (unit == absl::string_view::npos) {
    digits = upper;
    unit = kUnits.find('M');
  } else {
    digits.remove_suffix(1);
  }
  const std::optional<double> count = CountIn(digits);
  if (!count) return std::nullopt;
  return *count * static_cast<double>(int64_t{1} << (10 * (unit + 1)));
}

// The sum over a list such as "a100:2,v100" or "3". An entry without a count is one.
double CountGpus(absl::string_view list) {
  double gpus = 0;
  for (const absl::string_view entry : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    gpus += CountIn(entry.substr(entry.rfind(':') + 1)).value_or(1);
  }
  return gpus;
}

double GpusOfJob(const Value& options, double tasks) {
  double in_gres = 0;
  const std::string gres = TextOf(options["gres"]);
  for (absl::string_view entry : absl::StrSplit(gres, ',')) {
    absl::ConsumePrefix(&entry, "gres/");
    if (entry == "gpu" || absl::StartsWith(entry, "gpu:")) in_gres += CountGpus(entry);
  }
  return std::max({in_gres, CountGpus(TextOf(options["gpus"])),
                   CountGpus(TextOf(options["gpus-per-node"])),
                   CountGpus(TextOf(options["gpus-per-socket"])),
                   CountGpus(TextOf(options["gpus-per-task"])) * tasks});
}

std::optional<Fault> FaultOfOption(const std::string& name, const Value& value) {
  const auto is_of_name = [](char letter) { return absl::ascii_islower(letter) || letter == '-'; };
  if (name.size() < 2 || name[0] == '-' || !std::ranges::all_of(name, is_of_name)) {
    const std::string meant = absl::StrReplaceAll(absl::StripPrefix(name, "--"), {{"_", "-"}});
    return Fault{"is not a long option of sbatch",
                 meant.size() > 1 && meant[0] != '-' && std::ranges::all_of(meant, is_of_name)
                     ? "Write " + meant
                     : "Write its name without dashes in front, such as cpus-per-task"};
  }
  if (std::ranges::count(kOwnOptions, name) > 0) {
    return Fault{"is an option that the provider sets, or cannot work with", "Remove it"};
  }
  const std::string text = TextOf(value);
  if (value.IsList() || value.IsMap() || std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return Fault{"expected one line of text, a number or true", "Write it as you would for sbatch"};
  }
  if (value.IsNull() || value == Value(false)) return std::nullopt;
  if (name == "nodes" && text != "1") {
    return Fault{"must be 1: each Ray node is a job", "Remove it, and set min_workers instead"};
  }
  if ((name == "mem" || name == "mem-per-cpu" || name == "mem-per-gpu") && !BytesIn(text)) {
    return Fault{"is not a size", "Write a whole number with K, M, G or T, such as 16G"};
  }
  if ((name == "cpus-per-task" || name == "cpus-per-gpu" || name == "ntasks") &&
      CountIn(text).value_or(0) < 1) {
    return Fault{"expected a whole number, 1 or more", "Write it as you would for sbatch"};
  }
  return std::nullopt;
}

void RefuseRayStop(const Value& section, const config::KeyPath& path, config::Problems& problems) {
  for (const char* key : {"initialization_commands", "setup_commands", "head_setup_commands",
                          "worker_setup_commands"}) {
    for (const std::string& command : section[key].AsStrings()) {
      if (!absl::StrContains(command, "ray stop")) continue;
      problems.Error(path / key, "`ray stop` would stop all your Ray nodes on the same host",
                     "Remove it: each job starts and stops its own Ray");
    }
  }
}

}  // namespace

void SettleNodeTypes(Value& config, config::Problems& problems) {
  RefuseRayStop(config, {}, problems);
  config::EditNodeTypes(config, [&](const std::string& name, Value& type) {
    RefuseRayStop(type, {config::kNodeTypes, name}, problems);
    if (type["hosts_per_replica"].AsInt(1) != 1) {
      problems.Error(config::TypePath(name, "hosts_per_replica"),
                     "must be 1: each Ray node is a job", "Remove it");
    }
    Value::Map options = type["node_config"].AsMap();
    for (auto& [option, value] : options) {
      const auto typed = problems.Spelling(config::TypePath(name, "node_config") / option);
      if (value.IsNumber() && typed && *typed != TextOf(value)) value = *typed;
    }
    type.Set("node_config", std::move(options));
  });
}

void CheckJobOptions(const Value& node_config, const config::KeyPath& path,
                     config::Problems& problems) {
  for (const auto& [name, value] : node_config.AsMap()) {
    if (const auto fault = FaultOfOption(name, value)) {
      problems.Error(path / name, fault->message, fault->fix);
    }
  }
}

absl::StatusOr<std::vector<std::string>> SbatchArguments(const Value& node_config) {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : node_config.AsMap()) {
    if (const auto fault = FaultOfOption(name, value)) {
      return ProviderError(ErrorKind::kInvalidConfig,
                           absl::StrCat("node_config ", config::Quoted(name), ": ", fault->message,
                                        ". ", fault->fix));
    }
    if (value.IsNull() || value == Value(false)) continue;
    arguments.push_back(value.IsBool() ? "--" + name
                                       : absl::StrCat("--", name, "=", TextOf(value)));
  }
  return arguments;
}

Resources ResourcesOfJob(const Value& node_config) {
  const auto count = [&](const char* name) { return CountIn(TextOf(node_config[name])); };
  const auto bytes = [&](const char* name) {
    return BytesIn(TextOf(node_config[name])).value_or(0);
  };
  const double tasks = count("ntasks").value_or(count("ntasks-per-node").value_or(1));
  const double gpus = GpusOfJob(node_config, tasks);
  const double cpus =
      std::max({tasks * count("cpus-per-task").value_or(1),
                gpus * count("cpus-per-gpu").value_or(0), count("mincpus").value_or(0)});
  const double memory =
      std::max({bytes("mem"), cpus * bytes("mem-per-cpu"), gpus * bytes("mem-per-gpu")});
  const bool takes_whole_node = node_config["exclusive"] == Value(true);

  Resources resources;
  const auto add = [&](const char* name, double units) {
    const absl::StatusOr<Amount> amount = Amount::FromDouble(std::floor(units));
    if (amount.ok() && units > 0) resources.Set(name, *amount);
  };
  if (!takes_whole_node) add("CPU", cpus);
  add("GPU", gpus);
  add("memory", memory * kShareOfMemoryForWork);
  return resources;
}

}  // namespace autoscaler::slurm
