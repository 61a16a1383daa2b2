#include "node_setup/head_files.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "node_setup/access.h"
#include "support/files.h"
#include "support/json.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

// Relative to the home folder. The first two keep Ray's names: Ray and users' commands read them.
constexpr char kHeadConfig[] = "ray_bootstrap_config.yaml";
constexpr char kHeadKey[] = "ray_bootstrap_key.pem";
constexpr char kProgramDir[] = ".local/share/autoscaler/head";
// Written last, so its presence also shows that the copy is complete.
constexpr char kProgramId[] = ".local/share/autoscaler/head.id";

// Ray's monitor inherits what the start commands set, such as credentials, TLS settings or a Python
// environment. Our commands copy these variables from the GCS process instead. Variables that
// locate our files are not copied, so that every login finds the same files.
constexpr char kTakeRaysVariables[] = R"sh(
for process in /proc/[0-9]*; do
  { [ -O $process ] && read -rd '' program <$process/cmdline; } 2>/dev/null || continue
  [ "${program##*/}" = gcs_server ] || continue
  while IFS= read -rd '' variable; do
    case ${variable%%=*} in
      HOME | *PWD | *TMPDIR | AUTOSCALER_STATE_DIR | LD_PRELOAD | MALLOC_CONF | TERM) ;;
      *) export "$variable" 2>/dev/null ;;
    esac
  done <$process/environ
  break
done
)sh";

absl::Status WritePrivately(const RemoteHost& head, absl::string_view path, std::string contents) {
  // The size is checked because `cat` takes a lost connection for the end of the input.
  const std::string script = absl::StrCat(
      "umask 077; file=", path, "; cat >$file.new && [ $(wc -c <$file.new) = ", contents.size(),
      " ] && mv -f $file.new $file");
  return WithContext(head.Ask(script, Place::kRay, std::move(contents)).status(),
                     absl::StrCat("cannot write ~/", path));
}

}  // namespace

std::string HeadCommandWords(const std::string& command) {
  return absl::StrCat(kProgramDir, "/", portable::kCommand, " ", command, " ", kHeadConfig);
}

std::string HeadCommand(const std::string& command, const std::vector<std::string>& arguments) {
  const std::string script =
      absl::StrCat("cd; [ -e ", kProgramId, " ] || ",
                   "{ echo 'error: the head has no daemon yet; run `autoscaler up`' >&2; exit 1; }",
                   kTakeRaysVariables, "exec ", HeadCommandWords(command), R"( "$@")");
  return absl::StrCat("bash -c ", ShellQuote(script), " bash ", ShellJoin(arguments));
}

absl::StatusOr<Installation> InspectInstallation(const RemoteHost& head) {
  const std::string script = absl::StrCat("uname -m; echo $(cat ", kProgramId, "); ",
                                          HeadCommand("start-daemon", {"--check"}),
                                          " >/dev/null; echo $?; cat ", kHeadConfig, "; true");
  absl::StatusOr<std::string> output = head.Ask(script, Place::kRay);
  if (absl::IsNotFound(output.status())) output = head.Ask("uname -m", Place::kHost);
  RETURN_IF_ERROR(output.status());
  std::vector<std::string> lines = absl::StrSplit(*output, absl::MaxSplits('\n', 3));
  lines.resize(4);
  return Installation{.architecture = lines[0],
                      .program_id = lines[1],
                      .daemon_runs = lines[2] == "0",
                      .config = ParseJson(lines[3]).value_or(Value())};
}

absl::StatusOr<std::string> InstalledClusterName(const RemoteHost& head) {
  const absl::StatusOr<std::string> text =
      head.Ask(absl::StrCat("cat ", kHeadConfig, "; true"), Place::kRay);
  if (absl::IsNotFound(text.status())) return "";
  RETURN_IF_ERROR(text.status());
  return ParseJson(*text).value_or(Value())["cluster_name"].AsString();
}

Value ConfigForHead(Value config, const std::string& upload) {
  // The head is inside the network, and launches no head.
  config.Edit("auth").Erase("ssh_proxy_command");
  config.Edit("auth").Erase("ssh_proxy_use_node_id");
  config.Erase("head_node");
  if (config["auth"].Has("ssh_private_key")) {
    config.Edit("auth").Set("ssh_private_key", absl::StrCat("~/", kHeadKey));
  }
  Value::Map mounts;
  for (const auto& [remote, local] : config["file_mounts"].AsMap())
    mounts.emplace_back(remote, remote);
  config.Set("file_mounts", mounts);
  config.Edit("provider").Set(kUploadKey, upload);
  return config;
}

absl::Status InstallConfig(const RemoteHost& head, const Value& for_head, const Value& auth) {
  if (auth.Has("ssh_private_key")) {
    ASSIGN_OR_RETURN(std::string key, ReadFile(ExpandHome(auth["ssh_private_key"].AsString())));
    RETURN_IF_ERROR(WritePrivately(head, kHeadKey, std::move(key)));
  }
  return WritePrivately(head, kHeadConfig, ToPrettyJson(for_head) + "\n");
}

absl::Status InstallProgram(const RemoteHost& head, const portable::Copy& program) {
  ASSIGN_OR_RETURN(const ProcessResult copied,
                   head.Upload({.source = program.dir / "",
                                .target = absl::StrCat(kProgramDir, "/"),
                                .options = {"--no-owner", "--no-group", "--delete",
                                            "--delay-updates", "--checksum"}},
                               {}));
  if (!copied.ok()) {
    return absl::AbortedError(absl::StrCat("cannot copy this program to the head: rsync ",
                                           copied.Ending(), ": ",
                                           absl::StripAsciiWhitespace(copied.err)));
  }
  return WritePrivately(head, kProgramId, program.id);
}

absl::Status StopDaemon(const RemoteHost& head, std::vector<std::string> arguments) {
  arguments.emplace_back("--here");
  const absl::Status stopped =
      head.Ask(absl::StrCat("[ ! -e ", kProgramId, " ] || ", HeadCommand("stop-daemon", arguments)),
               Place::kRay)
          .status();
  return absl::IsNotFound(stopped) ? absl::OkStatus() : stopped;
}

}  // namespace autoscaler::node_setup
