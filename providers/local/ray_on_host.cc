#include "providers/local/ray_on_host.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "node_setup/ray_processes.h"
#include "node_setup/ssh_address.h"
#include "support/shell.h"

namespace autoscaler::local {
namespace {

// Prints one line per process, in the order of Field. $heads must hold the head's names and IPs.
//
// Both `ray up` and we set RAY_HEAD_IP, which identifies a raylet that joined by another address.
// Ray's v1 autoscaler sets no instance id, but its monitor has --autoscaling-config.
constexpr char kListScript[] = R"sh(
is_head() {
  local head
  for head in "${heads[@]}"; do
    [ -n "$1" ] && [[ " $head $(getent ahostsv4 "$head") " = *" $1 "* ]] && echo 1 && return
  done
}
for pid in $(pids all); do
  read -rd '' program 2>/dev/null </proc/$pid/cmdline
  read -r stat 2>/dev/null </proc/$pid/stat
  read -ra stat <<<"${stat##*) }"
  joined=$(setting $pid/cmdline --gcs-address)
  port=$(setting $pid/cmdline --gcs_server_port || echo "${joined##*:}")
  launched=$(setting $pid/environ RAY_CLOUD_INSTANCE_ID)
  on_head=$(setting $pid/cmdline --head)
  if [ "${program##*/}" = gcs_server ]; then
    on_head=1
    for monitor in $(pids monitor); do launched+=$(setting $monitor/cmdline --autoscaling-config); done
  fi
  line="$pid ${program##*/} ${stat[19]} ${joined//[^[:graph:]]/?} ${port//[^0-9]/} ${on_head:+1}"
  line+=" $(is_head "${joined%:*}") $(is_head "$(setting $pid/environ RAY_HEAD_IP)")"
  line+=" ${launched:+1} $([ -O /proc/$pid ] && echo 1)"
  # One that has ended meanwhile shows nothing, and is no stranger for that.
  if is_alive $pid; then echo "$line"; fi
done)sh";

// From kOnHead on, a field is empty for "no".
enum Field : uint8_t {
  kPid,
  kProgram,
  kStartTime,
  kGcsAddress,
  kGcsPort,
  kOnHead,
  kJoinedHead,
  kStartedForHead,
  kWasLaunched,
  kOwnedBySshUser,
  kFieldCount,
};

struct ListedProcess {
  std::vector<std::string> fields;
  int pid = 0;
  bool in_container = false;

  bool Is(Field field) const { return !fields[field].empty(); }
  bool IsGcs() const { return fields[kProgram] == "gcs_server"; }
};

void ParseProcesses(absl::string_view text, bool in_container, std::vector<ListedProcess>& all) {
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ListedProcess listed = {.fields = absl::StrSplit(line, ' '), .in_container = in_container};
    if (listed.fields.size() == kFieldCount && absl::SimpleAtoi(listed.fields[kPid], &listed.pid)) {
      all.push_back(std::move(listed));
    }
  }
}

// Another cluster may have its GCS on the same machine as this one's, at another port.
bool IsClustersPort(const Value& config, absl::string_view port) {
  const std::string on_head = absl::StrJoin(config["head_start_ray_commands"].AsStrings(), " ");
  if (port == "6379" && !absl::StrContains(on_head, "--port")) return true;
  const std::string commands = absl::StrCat(
      on_head, " ", absl::StrJoin(config["worker_start_ray_commands"].AsStrings(), " "));
  const std::vector<absl::string_view> words =
      absl::StrSplit(commands, absl::ByAnyChar(" \t\n=:\"'\\;&"), absl::SkipEmpty());
  return std::ranges::count(words, port) > 0;
}

// A process in the container is listed twice, under different ids. Only the host's list has the
// processes outside it, and only the container's is sure to show their variables.
RayProcessList MergeProcesses(const std::vector<ListedProcess>& all, bool has_container,
                              const Value& config) {
  const auto heads = std::ranges::count_if(
      all, [](const ListedProcess& listed) { return listed.IsGcs() && !listed.in_container; });
  std::map<std::string, RayProcess> by_identity;
  for (const ListedProcess& listed : all) {
    const std::vector<std::string>& fields = listed.fields;
    const std::string& address = fields[kGcsAddress];
    RayProcess& process =
        by_identity[absl::StrJoin({fields[kProgram], fields[kStartTime], address}, " ")];
    if (process.description.empty()) {
      process.description =
          absl::StrCat(listed.IsGcs() ? "a GCS" : "a raylet", " (pid ", listed.pid, ")",
                       address.empty() ? "" : " of the cluster at ", address);
    }
    const bool has_port = IsClustersPort(config, fields[kGcsPort]);
    if (listed.Is(kOnHead)) {
      process.is_head = heads <= 1 || has_port;
    } else {
      process.follows_head |= (listed.Is(kJoinedHead) && has_port) || listed.Is(kStartedForHead);
    }
    process.was_launched |= listed.Is(kWasLaunched);
    process.in_container = listed.in_container;
    if (listed.Is(kOwnedBySshUser) && listed.in_container == has_container)
      process.pid = listed.pid;
  }
  RayProcessList processes;
  processes.reserve(by_identity.size());
  for (auto& [identity, process] : by_identity) processes.push_back(std::move(process));
  return processes;
}

}  // namespace

absl::StatusOr<RayProcessList> ListRayProcesses(const node_setup::RemoteHost& host,
                                                const Value& config,
                                                const std::optional<Instance>& head) {
  const std::string names =
      head ? ShellJoin({node_setup::SshAddressOf(head->id).host, std::string(head->InternalIp())})
           : "";
  const std::string script = absl::StrCat("heads=(", names, ")", kListScript);
  // In a second shell, which has none of the user's aliases.
  ASSIGN_OR_RETURN(const std::string on_host,
                   host.Ask("bash -c " + ShellQuote(node_setup::WithProcessFunctions(script)),
                            node_setup::Place::kHost));
  std::vector<ListedProcess> all;
  ParseProcesses(on_host, /*in_container=*/false, all);
  if (host.container()) {
    ASSIGN_OR_RETURN(const std::string inside, node_setup::AskAboutProcesses(host, script));
    ParseProcesses(inside, /*in_container=*/true, all);
  }
  return MergeProcesses(all, host.container().has_value(), config);
}

}  // namespace autoscaler::local
