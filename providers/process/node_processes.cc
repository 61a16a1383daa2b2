#include "providers/process/node_processes.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "autoscaler/provider_error.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/process_handle.h"

namespace autoscaler::process {
namespace {

constexpr char kRaylet[] = "raylet";

using ByPid = std::map<pid_t, NodeProcess>;

std::string ProcFile(pid_t pid, absl::string_view name) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or("");
}

// Empty for a process that has ended, reaped or not. See proc_pid_stat(5).
std::optional<NodeProcess> ReadStat(pid_t pid) {
  const std::string stat = ProcFile(pid, "stat");
  const size_t name_start = stat.find('(') + 1;
  const size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = absl::StrSplit(stat.substr(name_end + 2), ' ');
  enum Field : uint8_t { kState = 0, kSession = 3, kThreads = 17, kStartTime = 19 };
  NodeProcess live = {.pid = pid, .name = stat.substr(name_start, name_end - name_start)};
  if (fields.size() <= kStartTime) return std::nullopt;
  // While its other threads wind up, a zombie still holds its sockets.
  if (fields[kState] == "Z" && fields[kThreads] == "1") return std::nullopt;
  if (!absl::SimpleAtoi(fields[kStartTime], &live.start_time)) return std::nullopt;
  live.session = fields[kSession];
  return live;
}

void ReadMarks(NodeProcess& process) {
  const std::string environment = ProcFile(process.pid, "environ");
  for (const absl::string_view entry : absl::StrSplit(environment, '\0')) {
    const std::pair<absl::string_view, absl::string_view> variable = absl::StrSplit(entry, '=');
    if (variable.first == kNodeVariable) process.node_id = std::string(variable.second);
    if (variable.first == kAuthModeVariable) process.auth_mode = std::string(variable.second);
    if (variable.first == kPortVariable && !absl::SimpleAtoi(variable.second, &process.gcs_port)) {
      process.gcs_port = 0;
    }
  }
}

bool StillLives(const NodeProcess& process) {
  const std::optional<NodeProcess> now = ReadStat(process.pid);
  return now && now->start_time == process.start_time;
}

// The sessions of `just_seen` count as marked, even if those processes have ended meanwhile.
std::vector<NodeProcess> LookForProcesses(const ByPid& just_seen) {
  std::map<std::string, std::string> node_of_session;
  for (const auto& [pid, process] : just_seen) node_of_session[process.session] = process.node_id;
  std::vector<NodeProcess> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end;
       entry.increment(error)) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry->path().filename().string(), &pid) || pid == getpid()) continue;
    std::optional<NodeProcess> process = ReadStat(pid);
    if (!process) continue;
    ReadMarks(*process);
    if (!process->node_id.empty()) {
      // Read again: a script that was being spawned may have left its parent's session meanwhile.
      const std::optional<NodeProcess> again = ReadStat(pid);
      if (!again || again->start_time != process->start_time) continue;
      process->session = again->session;
      process->name = again->name;
      node_of_session[process->session] = process->node_id;
    }
    found.push_back(*std::move(process));
  }
  for (NodeProcess& process : found) {
    if (process.node_id.empty()) process.node_id = node_of_session[process.session];
  }
  std::erase_if(found, [](const NodeProcess& process) { return process.node_id.empty(); });
  return found;
}

}  // namespace

std::vector<NodeProcess> FindNodeProcesses() { return LookForProcesses({}); }

std::optional<std::string> AuthModeOfGcs(const std::string& head_id) {
  for (const NodeProcess& process : FindNodeProcesses()) {
    if (process.node_id == head_id && process.name == "gcs_server") return process.auth_mode;
  }
  return std::nullopt;
}

absl::Status StopNodeProcesses(const std::set<std::string>& node_ids, absl::Duration grace,
                               absl::Time deadline) {
  const absl::Time end_of_grace = SteadyNow() + std::min(grace, (deadline - SteadyNow()) / 2);
  // Carried into the next scan, because a dying process loses its environment before it is gone.
  ByPid doomed;
  std::set<pid_t> terminated;
  for (bool found_none = node_ids.empty();; absl::SleepFor(kLookAgainAfter)) {
    const bool force = SteadyNow() >= end_of_grace;
    bool has_raylet = false;
    for (const NodeProcess& process : LookForProcesses(std::exchange(doomed, {}))) {
      if (!node_ids.contains(process.node_id)) continue;
      doomed.emplace(process.pid, process);
      has_raylet |= process.name == kRaylet;
    }
    if (std::exchange(found_none, doomed.empty()) && found_none) return absl::OkStatus();
    for (const auto& [pid, process] : doomed) {
      const bool has_turn = !has_raylet || process.name == kRaylet;
      if (!force && !(has_turn && terminated.insert(pid).second)) continue;
      const ProcessHandle handle(pid);
      if (StillLives(process)) handle.Signal(force ? SIGKILL : SIGTERM).IgnoreError();
    }
    if (!doomed.empty() && SteadyNow() >= deadline) {
      return ProviderError(ErrorKind::kOutcomeUnknown,
                           absl::StrCat("process ", doomed.begin()->first, " of node ",
                                        doomed.begin()->second.node_id, " is still running"));
    }
  }
}

}  // namespace autoscaler::process
