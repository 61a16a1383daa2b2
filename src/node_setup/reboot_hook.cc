#include "node_setup/reboot_hook.h"

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "support/shell.h"

namespace autoscaler::node_setup {

namespace {

// The entry is known by this name.
constexpr char kHookLog[] = "autoscaler-after-reboot.log";

// Replaces our entry with `entry`, which is empty or ends in a newline.
std::string EditCrontab(const std::string& entry) {
  return absl::StrCat("others=$(crontab -l 2>/dev/null | grep -vF ", kHookLog, "); ",
                      R"({ [ -z "$others" ] || printf '%s\n' "$others"; printf %s )",
                      ShellQuote(entry), "; } | crontab -");
}

}  // namespace

absl::Status InstallRebootHook(const RemoteHost& head, const portable::Copy& program,
                               const Value& config_for_head, const Value& auth) {
  const RemoteHost host = head.WithoutContainer();
  ASSIGN_OR_RETURN(const std::string crontab, host.Ask("command -v crontab; true", Place::kHost));
  if (crontab.empty()) return absl::FailedPreconditionError("the head has no cron");
  if (head.container()) {
    RETURN_IF_ERROR(InstallProgram(host, program));
    RETURN_IF_ERROR(InstallConfig(host, config_for_head, auth));
  }
  // The shell of the cluster file's commands, for the user's credentials and Python environment.
  const std::string entry =
      absl::StrCat("@reboot bash --login -i -c 'source ~/.bashrc; cd; exec ",
                   HeadCommandWords("after-reboot"), "' >>$HOME/", kHookLog, " 2>&1\n");
  return host.Ask(EditCrontab(entry), Place::kHost).status();
}

std::string RebootHookRemoval() {
  return absl::StrCat("crontab -l 2>/dev/null | grep -qF ", kHookLog, " || exit 0; ",
                      EditCrontab(""));
}

}  // namespace autoscaler::node_setup
