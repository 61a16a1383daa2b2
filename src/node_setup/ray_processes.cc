#include "node_setup/ray_processes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"
#include "node_setup/container.h"

namespace autoscaler::node_setup {
namespace {

// Reads /proc, since an image may lack ps. A zombie has an empty cmdline, and so counts as ended.
constexpr char kProcessFunctions[] = R"sh(
pids() {
  local process program first second
  for process in /proc/[0-9]*; do
    [ -O "$process" ] || [ "$1" = gcs ] || [ "$1" = all ] || continue
    program= first= second=
    { read -rd '' program; read -rd '' first; read -rd '' second; } 2>/dev/null <"$process/cmdline"
    case "$1:${program##*/}" in
      gcs:gcs_server | raylet:raylet | ray:gcs_server | ray:raylet | all:gcs_server | all:raylet) ;;
      monitor:python*)
        [[ "$first $second " =~ /autoscaler/(_private|v2)/monitor\.py\  ]] || continue ;;
      *) continue ;;
    esac
    echo "${process#/proc/}"
  done
}
setting() {
  local entry
  while IFS= read -rd '' entry; do
    [ "${entry%%=*}" != "$2" ] || { printf %s "${entry#*=}"; return; }
  done 2>/dev/null <"/proc/$1"
  return 1
}
is_alive() { read -rd '' _ 2>/dev/null <"/proc/$1/cmdline"; }
await_exit() {
  local pid tries=100
  for pid; do
    while is_alive $pid; do ((tries--)) || return 1; sleep 0.1; done
  done
}
terminate() {
  local pid
  kill -TERM "$@" 2>/dev/null
  await_exit "$@" && return
  for pid; do ! is_alive $pid || kill -KILL $pid 2>/dev/null; done
  await_exit "$@" && return
  echo "cannot end the Ray processes $*" >&2
  return 1
}
end_all() {
  local left
  for _ in {1..100}; do
    left=$(pids "$1")
    [ -n "$left" ] || return 0
    kill -KILL $left 2>/dev/null
    sleep 0.1
  done
  echo "cannot end the Ray processes" $left >&2
  return 1
}
)sh";

}  // namespace

std::string WithProcessFunctions(absl::string_view script) {
  return absl::StrCat(kProcessFunctions, script);
}

absl::StatusOr<std::string> AskAboutProcesses(const RemoteHost& machine, absl::string_view script) {
  absl::StatusOr<std::string> output = machine.Ask(WithProcessFunctions(script), Place::kRay);
  return machine.container() && absl::IsNotFound(output.status()) ? "" : output;
}

absl::StatusOr<RayProcesses> FindRayProcesses(const RemoteHost& machine) {
  ASSIGN_OR_RETURN(const std::string output, AskAboutProcesses(machine, R"sh(
for kind in gcs monitor; do [ -z "$(pids $kind)" ] || echo $kind; done)sh"));
  return RayProcesses{.gcs = absl::StrContains(output, "gcs"),
                      .monitor = absl::StrContains(output, "monitor")};
}

// On SIGTERM the monitor would tell every driver that it failed, and may terminate the workers.
absl::Status StopRayMonitor(const RemoteHost& machine) {
  return AskAboutProcesses(machine, "end_all monitor").status();
}

// Does not rely on `ray stop`: `ray` may be in an environment that only start commands activate.
absl::Status StopRay(const RemoteHost& machine) {
  return AskAboutProcesses(machine, R"sh(
found=$(pids ray)
end_all monitor
terminate $(pids raylet)
[ -z "$found" ] || ray stop >/dev/null 2>&1 </dev/null
terminate $(pids ray)
end_all monitor && end_all ray)sh")
      .status();
}

absl::Status StopRayProcesses(const RemoteHost& machine, const std::vector<int>& pids) {
  if (pids.empty()) return absl::OkStatus();
  return AskAboutProcesses(machine, absl::StrCat("doomed=' ", absl::StrJoin(pids, " "), R"sh( '
among() { for pid in $(pids $1); do [[ $doomed != *" $pid "* ]] || echo $pid; done; }
terminate $(among raylet) && terminate $(among ray))sh"))
      .status();
}

absl::Status StopRayAndContainer(const RemoteHost& machine) {
  RETURN_IF_ERROR(StopRay(machine));
  return machine.container() ? RemoveContainer(machine) : absl::OkStatus();
}

}  // namespace autoscaler::node_setup
