#include "node_setup/container.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "support/digest.h"
#include "support/json.h"
#include "support/launch_hash.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

constexpr char kHashLabel[] = "autoscaler.container";

struct HostFacts {
  std::string image_home = "/root";
  int64_t free_memory = 0;
  bool has_gpu_runtime = false;
};

absl::StatusOr<HostFacts> GatherFacts(const RemoteHost& machine, const ContainerSpec& spec) {
  std::string script = absl::StrCat(spec.engine, " image inspect -f '{{json .Config.Env}}' ",
                                    ShellQuote(spec.image), " || exit\n");
  script += "awk '/^MemAvailable:/ {print $2}' /proc/meminfo\n";
  if (spec.detect_runtime) {
    absl::StrAppend(&script, "if ", spec.engine,
                    " info -f '{{.Runtimes}}' 2>/dev/null | "
                    "grep -q nvidia-container-runtime && nvidia-smi >/dev/null 2>&1; "
                    "then echo gpu; fi");
  }
  ASSIGN_OR_RETURN(const std::string output, machine.Ask(script, Place::kHost));
  HostFacts facts;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    if (int64_t kib = 0; absl::SimpleAtoi(line, &kib)) facts.free_memory = kib * 1024;
    if (line == "gpu") facts.has_gpu_runtime = true;
    for (const std::string& variable : ParseJson(line).value_or(Value()).AsStrings()) {
      if (variable.starts_with("HOME=")) facts.image_home = variable.substr(5);
    }
  }
  return facts;
}

std::string CsvField(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

// -v, which Ray uses, splits its value at colons and has no escape. --mount takes a line of CSV.
std::vector<std::string> BindMount(const std::string& source, const std::string& target) {
  if (!absl::StrContains(source + target, ':')) return {"-v", absl::StrCat(source, ":", target)};
  return {"--mount", absl::StrCat("type=bind,", CsvField("source=" + source), ",",
                                  CsvField("target=" + target))};
}

std::string RunCommand(const Recipe& recipe, const HostFacts& facts) {
  const ContainerSpec& spec = *recipe.container;
  std::vector<std::string> words = {spec.engine,
                                    "run",
                                    "--rm",
                                    "--name",
                                    spec.name,
                                    "-d",
                                    "-it",
                                    "--label",
                                    absl::StrCat(kHashLabel, "=", ContainerHash(recipe)),
                                    "-e",
                                    "LC_ALL=C.UTF-8",
                                    "-e",
                                    "LANG=C.UTF-8"};
  for (const auto& [remote, local] : recipe.mounts) {
    const std::filesystem::path inside = std::filesystem::path(facts.image_home) / FromHome(remote);
    const std::vector<std::string> mount =
        BindMount(spec.Staged(remote), inside.lexically_normal());
    words.insert(words.end(), mount.begin(), mount.end());
  }
  const std::string own_options = absl::StrJoin(spec.run_options, " ");
  if (spec.detect_shm_size && facts.free_memory > 0 &&
      !absl::StrContains(own_options, "--shm-size")) {
    // Ray's object store takes 30% of the memory, and at most 200 GB. This leaves it a tenth more.
    const int64_t bytes = std::min(facts.free_memory / 100 * 33, int64_t{200'000'000'000});
    words.push_back(absl::StrCat("--shm-size=", bytes, "b"));
  }
  if (facts.has_gpu_runtime) words.emplace_back("--runtime=nvidia");
  return absl::StrCat(ShellJoin(words), " ", own_options, own_options.empty() ? "" : " ",
                      ShellJoin({"--net=host", spec.image, "bash"}));
}

bool HasMount(const Value& container, const std::filesystem::path& staged) {
  return std::ranges::any_of(container["Mounts"].AsList(), [&](const Value& mount) {
    return (std::filesystem::path(mount["Source"].AsString()) / "").lexically_normal() ==
           (staged / "").lexically_normal();
  });
}

}  // namespace

std::string ContainerHash(const Recipe& recipe) {
  const ContainerSpec& spec = *recipe.container;
  Value parts = Value::List{spec.engine,          spec.name,
                            spec.image,           spec.detect_runtime,
                            spec.detect_shm_size, absl::StrJoin(spec.run_options, " ")};
  for (const auto& [remote, local] : recipe.mounts) parts.Append(remote);
  return TagDigest(Sha256(ToJson(parts)));
}

ContainerState JudgeContainer(const Value& inspection, const Recipe& recipe) {
  if (inspection.AsList().empty()) return ContainerState::kAbsent;
  const Value& container = inspection.AsList().front();
  if (!container["State"]["Running"].AsBool()) return ContainerState::kAbsent;
  const Value& label = container["Config"]["Labels"][kHashLabel];
  if (label.IsString()) {
    return label == ContainerHash(recipe) ? ContainerState::kCurrent : ContainerState::kOutdated;
  }
  // Podman puts the registry in front of the image's name.
  const bool same_image =
      absl::EndsWith("/" + container["Config"]["Image"].AsString(), "/" + recipe.container->image);
  const bool has_mounts = std::ranges::all_of(recipe.mounts, [&](const auto& mount) {
    return HasMount(container, recipe.container->Staged(mount.first));
  });
  return same_image && has_mounts ? ContainerState::kCurrent : ContainerState::kOutdated;
}

absl::StatusOr<ContainerState> InspectContainer(const RemoteHost& machine, const Recipe& recipe) {
  // The engine may be yet to be installed by the initialization commands.
  ASSIGN_OR_RETURN(const std::string output,
                   machine.Ask(absl::StrCat(recipe.container->engine, " inspect --type container ",
                                            ShellQuote(recipe.container->name), " || true"),
                               Place::kHost));
  return JudgeContainer(ParseJson(output).value_or(Value()), recipe);
}

absl::Status StartContainer(RemoteHost& machine, const Recipe& recipe, Shell shell,
                            Transcript& transcript,
                            absl::FunctionRef<absl::Status()> before_replacing) {
  const ContainerSpec& spec = *recipe.container;
  const auto run = [&](const std::string& command) {
    return transcript.End(machine.Run(command, {}, Place::kHost, shell,
                                      transcript.Begin("container command", command)),
                          machine.connection().address());
  };
  const absl::Status installed = machine.Ask("command -v " + spec.engine, Place::kHost).status();
  if (absl::IsAborted(installed)) {
    return absl::FailedPreconditionError(
        absl::StrCat(spec.engine, " is not installed on ", machine.connection().address(),
                     "; install it in initialization_commands, or remove the docker section"));
  }
  RETURN_IF_ERROR(installed);
  const std::string pull = ShellJoin({spec.engine, "pull", spec.image});
  const std::string have = ShellJoin({spec.engine, "image", "inspect", spec.image});
  RETURN_IF_ERROR(run(spec.pull ? pull : absl::StrCat(have, " >/dev/null 2>&1 || ", pull)));
  ASSIGN_OR_RETURN(const HostFacts facts, GatherFacts(machine, spec));
  RETURN_IF_ERROR(before_replacing());
  RETURN_IF_ERROR(RemoveContainer(machine));
  return run(RunCommand(recipe, facts));
}

absl::Status RemoveContainer(const RemoteHost& machine) {
  // A container started with --rm is removed some time after the kill, and keeps its name until
  // then.
  constexpr char kScript[] = R"(
for _ in {1..150}; do
  $engine inspect --type container "$name" >/dev/null 2>&1 || exit 0
  { $engine kill "$name"; $engine rm -f "$name"; } >/dev/null 2>&1 || sleep 0.2
done
echo "cannot remove the container $name" >&2
exit 1)";
  const ContainerSpec& spec = *machine.container();
  return machine
      .Ask(absl::StrCat("engine=", spec.engine, " name=", ShellQuote(spec.name), kScript),
           Place::kHost)
      .status();
}

}  // namespace autoscaler::node_setup
