#include "node_setup/remote_host.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "node_setup/logins.h"
#include "support/files.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

// rsync would take "a:b" for a host and a path.
std::string LocalOperand(absl::string_view path) {
  const std::string expanded = ExpandHome(path);
  return absl::StartsWith(expanded, "/") ? expanded : "./" + expanded;
}

std::string ExecIn(const ContainerSpec& container, absl::string_view flags) {
  return absl::StrCat(container.engine, " exec ", flags, " ", ShellQuote(container.name), " ");
}

std::string InContainerShell(const ContainerSpec& container, absl::string_view command,
                             Shell shell) {
  return absl::StrCat(ExecIn(container, shell == Shell::kLoginWithTerminal ? "-it" : "-i"),
                      "bash -c ", ShellQuote(command));
}

const char* TerminalFlag(Shell shell) { return shell == Shell::kLoginWithTerminal ? "-tt" : "-T"; }

}  // namespace

RemoteHost::RemoteHost(Connection connection, std::optional<ContainerSpec> container, Limit limit)
    : connection_(std::move(connection)),
      container_(std::move(container)),
      limit_(std::move(limit)) {}

Place RemoteHost::PlaceFor(absl::string_view command) const {
  return container_ && absl::StartsWith(command, container_->engine) ? Place::kHost : Place::kRay;
}

// Expands every "~/" as Ray does. Cluster files rely on this where a shell would not: --dir=~/a.
absl::StatusOr<std::string> RemoteHost::WithContainerHome(absl::string_view command, Place place) {
  if (!InContainer(place) || !absl::StrContains(command, "~/")) return std::string(command);
  if (!container_home_) {
    ASSIGN_OR_RETURN(container_home_, Ask(R"(printf %s "$HOME")", Place::kRay));
  }
  return absl::StrReplaceAll(command, {{"~/", *container_home_ + "/"}});
}

absl::StatusOr<ProcessResult> RemoteHost::Run(absl::string_view command, const Variables& variables,
                                              Place place, Shell shell, ProcessSpec spec) {
  ASSIGN_OR_RETURN(const std::string script, WithContainerHome(command, place));
  PrivateScript hidden = InShellPrivately(Exports(variables) + script, shell);
  if (InContainer(place)) {
    // A builtin starts no process, so its arguments are not in `ps`.
    hidden = InShellPrivately(absl::StrCat("builtin printf %s ", ShellQuote(hidden.text), " | ",
                                           ExecIn(*container_, "-i"), hidden.store, " && ",
                                           InContainerShell(*container_, hidden.run, shell)),
                              shell);
  }
  // The text is sent in a call of its own, without a terminal, which would echo it and cut lines.
  ASSIGN_OR_RETURN(
      ProcessResult stored,
      connection_.Run(hidden.store, {"-T"}, {.input = std::move(hidden.text)}, limit_));
  if (stored.ok())
    return connection_.Run(hidden.run, {TerminalFlag(shell)}, std::move(spec), limit_);
  for (const absl::string_view line : absl::StrSplit(stored.err, '\n', absl::SkipEmpty())) {
    if (spec.on_line) spec.on_line(Stream::kStderr, line);
  }
  return stored;
}

absl::StatusOr<ProcessResult> RemoteHost::Exec(absl::string_view command, Place place, Shell shell,
                                               ProcessSpec spec,
                                               std::vector<std::string> ssh_options) {
  ASSIGN_OR_RETURN(std::string script, WithContainerHome(command, place));
  script = InShell(script, shell);
  if (InContainer(place)) script = InShell(InContainerShell(*container_, script, shell), shell);
  ssh_options.emplace_back(TerminalFlag(shell));
  return connection_.Run(script, ssh_options, std::move(spec), limit_);
}

absl::StatusOr<std::string> RemoteHost::Ask(absl::string_view script, Place place,
                                            std::string input) const {
  constexpr int kNoContainer = 99;
  // A nested bash keeps the user's variables but drops aliases such as mv -i. Scripts for
  // Place::kHost keep the aliases, because the container engine may be an alias.
  std::string command = absl::StrCat("export ", kNoLoginVariable, "=1; cd || exit; ", script);
  command = InQuietLoginShell(place == Place::kRay ? "bash -c " + ShellQuote(command) : command);
  if (InContainer(place)) {
    command = InQuietLoginShell(absl::StrCat(
        "[ \"$(", container_->engine, " inspect --type container -f '{{.State.Running}}' ",
        ShellQuote(container_->name), " 2>/dev/null </dev/null)\" = true ] || exit ", kNoContainer,
        "; ", ExecIn(*container_, "-i"), "bash -c ", ShellQuote(command)));
  }
  absl::StatusOr<ProcessResult> result =
      connection_.Run(command, {"-T"}, {.input = std::move(input)}, limit_);
  RETURN_IF_ERROR(WithContext(result.status(), "on " + connection_.address()));
  if (result->ok()) return std::move(result->out);
  if (result->exit_code == kSshFailed) return connection_.Failure(*result);
  if (result->exit_code == kNoContainer && InContainer(place)) {
    return absl::NotFoundError(absl::StrCat("the container ", container_->name,
                                            " is not running on ", connection_.address()));
  }
  const absl::string_view said = absl::StripAsciiWhitespace(result->err);
  return absl::AbortedError(absl::StrCat("on ", connection_.address(), ": ",
                                         said.empty() ? "a script " + result->Ending() : said));
}

std::vector<std::string> RemoteHost::RsyncOptions(const Copy& copy,
                                                  absl::string_view prologue) const {
  std::string far_end = absl::StrCat(prologue, "rsync");
  if (InContainer(copy.place)) {
    far_end = InQuietLoginShell(
        absl::StrCat(ExecIn(*container_, "-i"), "bash -c ",
                     ShellQuote(absl::StrCat("cd && ", far_end, R"( "$@")")), R"( bash "$@")"));
  }
  std::vector<std::string> options = {"--archive", "--compress", "--rsync-path=" + far_end};
  options.insert(options.end(), copy.options.begin(), copy.options.end());
  return options;
}

absl::StatusOr<ProcessResult> RemoteHost::Upload(const Copy& copy, ProcessSpec spec) const {
  const std::filesystem::path target = FromHome(copy.target);
  const std::string parent = target.has_parent_path() ? target.parent_path().string() : ".";
  std::vector<std::string> arguments =
      RsyncOptions(copy, absl::StrCat("mkdir -p ", ShellQuote(parent), " && "));
  arguments.insert(arguments.end(), {LocalOperand(copy.source), connection_.Remote(copy.target)});
  return connection_.Rsync(arguments, std::move(spec), limit_);
}

absl::StatusOr<ProcessResult> RemoteHost::Download(const Copy& copy, ProcessSpec spec) const {
  const std::filesystem::path target = LocalOperand(copy.target);
  // If this fails, rsync says why.
  std::error_code error;
  std::filesystem::create_directories(target.parent_path(), error);
  std::vector<std::string> arguments = RsyncOptions(copy, "");
  arguments.insert(arguments.end(), {connection_.Remote(copy.source), target});
  return connection_.Rsync(arguments, std::move(spec), limit_);
}

}  // namespace autoscaler::node_setup
