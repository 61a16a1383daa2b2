#include "node_setup/logins.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace autoscaler::node_setup {
namespace {

// Prints "PID PARENT SECONDS_OLD TITLE" for each process, and then "ours /proc/PID/..." for those
// that have one of our marks. In that order, since a process gets its marks only after it starts.
constexpr char kListProcesses[] = R"sh(
read -r now _ </proc/uptime
for process in /proc/[0-9]*; do
  title= stat=
  { IFS= read -rd '' title <$process/cmdline; IFS= read -rd '' stat <$process/stat; } 2>/dev/null
  [ -n "$title" ] && [ -n "$stat" ] || continue
  set -- ${stat##*) }
  echo "${process#/proc/} $2 $((${now%.*} - ${20} / 100)) ${title//[^[:print:]]/?}"
done
for file in $(grep -lsaF -e "$mark" -e .local/share/autoscaler/head /proc/[0-9]*/cmdline
              grep -lsaF "$mark" /proc/[0-9]*/environ); do echo "ours $file"; done
for process in /proc/[0-9]*; do
  title=
  { IFS= read -rd '' title <$process/cmdline; } 2>/dev/null
  [ -z "$title" ] || echo "alive $process"
done
)sh";

struct HostProcess {
  int parent = 0;
  int seconds_old = 0;
  std::string title;
  bool is_ours = false;
  // It was still there after the marks had been read.
  bool is_alive = false;

  // "bash" for "/bin/bash" and "-bash".
  absl::string_view Program() const {
    absl::string_view program = absl::string_view(title).substr(0, title.find(' '));
    return absl::StripPrefix(program.substr(program.rfind('/') + 1), "-");
  }
  // sshd's process for a connection that has logged in. Its others have a word in brackets.
  bool IsSshConnection() const {
    return (Program() == "sshd:" || Program() == "sshd-session:") && !absl::StrContains(title, '[');
  }
};

using HostProcesses = std::map<int, HostProcess>;

HostProcesses ParseListing(absl::string_view listing) {
  HostProcesses all;
  for (const absl::string_view line : absl::StrSplit(listing, '\n')) {
    const std::vector<absl::string_view> fields = absl::StrSplit(line, absl::MaxSplits(' ', 3));
    int pid = 0;
    HostProcess process;
    if (fields.size() == 4 && absl::SimpleAtoi(fields[0], &pid) &&
        absl::SimpleAtoi(fields[1], &process.parent) &&
        absl::SimpleAtoi(fields[2], &process.seconds_old)) {
      process.title = std::string(fields[3]);
      all[pid] = std::move(process);
    } else if (fields.size() == 2) {
      const absl::string_view rest = absl::StripPrefix(fields[1], "/proc/");
      if (!absl::SimpleAtoi(rest.substr(0, rest.find('/')), &pid) || !all.contains(pid)) continue;
      (fields[0] == "ours" ? all[pid].is_ours : all[pid].is_alive) = true;
    }
  }
  return all;
}

// "tmux" or "screen" if the process runs in one, else empty.
absl::string_view MultiplexerOf(const HostProcess& process, const HostProcesses& all) {
  constexpr int kDeepest = 100;
  auto above = all.find(process.parent);
  for (int depth = 0; above != all.end() && depth < kDeepest; ++depth) {
    if (absl::StartsWith(above->second.Program(), "tmux")) return "tmux";
    if (above->second.Program() == "SCREEN") return "screen";
    above = all.find(above->second.parent);
  }
  return "";
}

std::string LoginOf(const HostProcess& process, const HostProcesses& all) {
  constexpr absl::string_view kShells[] = {"bash", "csh", "dash", "fish",
                                           "ksh",  "sh",  "tcsh", "zsh"};
  if (process.IsSshConnection()) {
    // sshd adds "@pts/0" or "@notty" at the first session, which follows the login at once. Such a
    // connection counts only by its children, since ssh keeps shared connections open for reuse.
    if (absl::StrContains(process.title, "internal-sftp")) return "an SFTP session";
    return !absl::StrContains(process.title, '@') && process.seconds_old > 2 ? "an SSH tunnel" : "";
  }
  if (process.is_ours || !process.is_alive) return "";
  if (process.Program() == "mosh-server") return "a mosh session";
  if (process.Program() == "ssm-session-worker") return "a Session Manager session";
  const auto parent = all.find(process.parent);
  if (parent != all.end() && parent->second.IsSshConnection()) return "an SSH session";
  const absl::string_view multiplexer = MultiplexerOf(process, all);
  if (multiplexer.empty() || std::ranges::count(kShells, process.Program()) > 0) return "";
  return absl::StrCat("a command in ", multiplexer);
}

}  // namespace

std::string LoginScript() { return absl::StrCat("mark=", kNoLoginVariable, kListProcesses); }

absl::StatusOr<std::string> FindLogin(absl::string_view listing) {
  const HostProcesses all = ParseListing(listing);
  if (!all.contains(1)) {
    return absl::FailedPreconditionError("/proc does not show other users' processes");
  }
  for (const auto& [pid, process] : all) {
    if (std::string login = LoginOf(process, all); !login.empty()) return login;
  }
  return "";
}

}  // namespace autoscaler::node_setup
