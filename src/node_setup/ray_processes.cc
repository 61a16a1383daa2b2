#include "node_setup/ray_processes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/container.h"

namespace autoscaler::node_setup {
namespace {

// Images need not have ps. A process that has ended and awaits its parent has no arguments.
constexpr char kProcessFunctions[] = R"sh(
pids() {
  local process program first second
  for process in /proc/[0-9]*; do
    [ -O "$process" ] || [ "$1" = gcs ] || continue
    program= first= second=
    { read -rd '' program; read -rd '' first; read -rd '' second; } 2>/dev/null <"$process/cmdline"
    case "$1:${program##*/}" in
      gcs:gcs_server | ray:gcs_server | ray:raylet) ;;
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

// `ray` may be in an environment that only the start commands activate.
absl::Status StopRay(const RemoteHost& machine) {
  return AskAboutProcesses(machine, R"sh(
[ -z "$(pids ray)" ] || ray stop >/dev/null 2>&1 </dev/null
end_all monitor && end_all ray)sh")
      .status();
}

absl::Status StopRayAndContainer(const RemoteHost& machine) {
  RETURN_IF_ERROR(StopRay(machine));
  return machine.container() ? RemoveContainer(machine) : absl::OkStatus();
}

}  // namespace autoscaler::node_setup
