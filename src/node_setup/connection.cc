#include "node_setup/connection.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/script.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/launch_hash.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

// Not in the cluster's folder, because the path of a socket must be short. Empty if it
// cannot be written.
absl::StatusOr<std::filesystem::path> SocketDir() {
  const std::string path = absl::StrCat("/tmp/autoscaler-ssh-", geteuid());
  mkdir(path.c_str(), S_IRWXU);
  struct stat found{};
  if (lstat(path.c_str(), &found) != 0) return std::filesystem::path();
  if (found.st_uid != geteuid() || (found.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " is not a folder that only you can use; remove it"));
  }
  return access(path.c_str(), W_OK) == 0 ? path : "";
}

// ssh splits the value of an option at spaces, and expands percent signs.
std::string PathOption(absl::string_view name, const std::filesystem::path& path) {
  const std::string escaped =
      absl::StrReplaceAll(path.string(), {{"\\", "\\\\"}, {"\"", "\\\""}, {"%", "%%"}});
  return absl::StrCat("-o", name, "=\"", escaped, "\"");
}

// rsync splits --rsh into words itself, and has no backslash escapes: a quote is doubled instead.
void AppendRshWord(std::string* text, const std::string& word) {
  absl::StrAppend(text, "'", absl::StrReplaceAll(word, {{"'", "''"}}), "'");
}

}  // namespace

bool IsFailedLogin(const absl::Status& error) {
  return absl::IsUnavailable(error) || absl::IsUnauthenticated(error);
}

std::filesystem::path HostKeysDir(const std::filesystem::path& state_dir) {
  return state_dir / "host-keys";
}

std::string FileNameFor(absl::string_view identity) {
  std::string name;
  for (const char letter : identity) {
    const bool plain = absl::ascii_isalnum(letter) || letter == '-' || letter == '.';
    absl::StrAppend(&name, plain ? std::string(1, letter)
                                 : absl::StrCat("_", absl::Hex(letter, absl::kZeroPad2)));
  }
  return name;
}

Connection::Connection(const Value& auth, const std::filesystem::path& state_dir, Endpoint endpoint)
    : auth_(auth),
      endpoint_(std::move(endpoint)),
      host_key_file_(HostKeysDir(state_dir) / FileNameFor(endpoint_.identity)) {}

absl::StatusOr<std::vector<std::string>> Connection::SshCommand(
    std::vector<std::string> options) const {
  if (address().empty() || address().front() == '-') {
    return absl::FailedPreconditionError(
        absl::StrCat(identity(),
                     " has no address to log in to. If it has only a private one, set "
                     "provider.use_internal_ips"));
  }
  ASSIGN_OR_RETURN(const std::filesystem::path sockets, SocketDir());
  RETURN_IF_ERROR(MakePrivateDirectory(host_key_file_.parent_path()));
  const std::string user = auth_["ssh_user"].AsString();
  const std::string key = auth_["ssh_private_key"].AsString();
  ASSIGN_OR_RETURN(const std::string proxy, ProxyCommand());
  const int64_t port = endpoint_.port != 0 ? endpoint_.port : auth_["ssh_port"].AsInt();
  const std::string socket = TagDigest(Sha256(absl::StrJoin(
      {host_key_file_.string(), address(), absl::StrCat(port), user, key, proxy}, "\n")));

  std::vector<std::string> argv = std::move(options);
  argv.insert(argv.begin(), "ssh");
  argv.insert(
      argv.end(),
      {"-oBatchMode=yes", "-oLogLevel=ERROR", "-oConnectTimeout=10", "-oServerAliveInterval=5",
       "-oServerAliveCountMax=6", "-oExitOnForwardFailure=yes", "-oControlMaster=auto",
       "-oControlPersist=30",
       sockets.empty() ? "-oControlPath=none"
                       : PathOption("ControlPath", sockets / socket.substr(0, 24)),
       "-oHostKeyAlias=autoscaler-node", "-oCheckHostIP=no", "-oGlobalKnownHostsFile=/dev/null",
       PathOption("UserKnownHostsFile", host_key_file_), "-oStrictHostKeyChecking=yes"});
  if (port != 0) argv.insert(argv.end(), {"-p", absl::StrCat(port)});
  if (!user.empty()) argv.insert(argv.end(), {"-l", user});
  if (!key.empty()) {
    argv.insert(argv.end(), {"-oIdentitiesOnly=yes", PathOption("IdentityFile", ExpandHome(key))});
  }
  if (!proxy.empty()) argv.push_back("-oProxyCommand=" + proxy);
  return argv;
}

absl::StatusOr<std::string> Connection::ProxyCommand() const {
  if (!gateway_) return auth_["ssh_proxy_command"].AsString();
  ASSIGN_OR_RETURN(const std::vector<std::string> ssh, gateway_->SshCommand({}));
  return absl::StrCat(absl::StrReplaceAll(ShellJoin(ssh), {{"%", "%%"}}), " -W '[%h]:%p' ",
                      ShellQuote(gateway_->address()));
}

// ssh itself records a key before the login. A booting machine may still show its image's key, and
// an address may still lead to its last owner; either would lock us out of the real machine.
absl::StatusOr<ProcessResult> Connection::LearnHostKey(const Limit& limit) const {
  const auto has_key = [](const std::filesystem::path& file) {
    std::error_code error;
    return std::filesystem::exists(file, error);
  };
  const std::filesystem::path draft = absl::StrCat(host_key_file_.string(), "+", RandomHex(8));
  const absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  // A shared connection that is open already shows no key, so the second attempt avoids it.
  for (const bool may_share : {true, false}) {
    if (has_key(host_key_file_)) break;
    std::vector<std::string> options = {"-T", "-oStrictHostKeyChecking=no",
                                        PathOption("UserKnownHostsFile", draft)};
    if (!may_share) options.emplace_back("-oControlPath=none");
    ASSIGN_OR_RETURN(std::vector<std::string> argv, SshCommand(std::move(options)));
    argv.insert(argv.end(), {address(), "true"});
    ASSIGN_OR_RETURN(ProcessResult login,
                     RunProcess({.argv = std::move(argv)}, limit.deadline, limit.stop));
    if (!login.ok()) return login;
    if (has_key(draft) && !has_key(host_key_file_) &&
        rename(draft.c_str(), host_key_file_.c_str()) != 0) {
      return FileError("write", host_key_file_);
    }
  }
  return ProcessResult();
}

absl::StatusOr<ProcessResult> Connection::RunClient(ProcessSpec spec, const Limit& limit) const {
  for (const Connection* hop : {gateway_.get(), this}) {
    if (hop == nullptr) continue;
    ASSIGN_OR_RETURN(ProcessResult login, hop->LearnHostKey(limit));
    if (login.ok()) continue;
    for (const absl::string_view line : absl::StrSplit(
             absl::StrCat(login.err, login.out), absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
      if (spec.on_line) spec.on_line(Stream::kStderr, line);
      if (spec.inherit_terminal) std::cerr << line << '\n';
    }
    return login;
  }
  return RunProcess(std::move(spec), limit.deadline, limit.stop);
}

absl::StatusOr<ProcessResult> Connection::Run(absl::string_view command,
                                              const std::vector<std::string>& options,
                                              ProcessSpec spec, const Limit& limit) const {
  ASSIGN_OR_RETURN(spec.argv, SshCommand(options));
  spec.argv.push_back(address());
  if (!command.empty()) spec.argv.emplace_back(command);
  return RunClient(std::move(spec), limit);
}

absl::StatusOr<ProcessResult> Connection::Rsync(const std::vector<std::string>& arguments,
                                                ProcessSpec spec, const Limit& limit) const {
  ASSIGN_OR_RETURN(const std::vector<std::string> ssh, SshCommand({}));
  spec.argv = {"rsync", "--protect-args", "--rsh=" + absl::StrJoin(ssh, " ", AppendRshWord)};
  spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
  return RunClient(std::move(spec), limit);
}

std::string Connection::Remote(absl::string_view path) const {
  const bool is_ipv6 = absl::StrContains(address(), ':');
  return absl::StrCat(is_ipv6 ? absl::StrCat("[", address(), "]") : address(), ":", FromHome(path));
}

absl::Status Connection::WaitForLogin(const Limit& limit) const {
  absl::Status failure = absl::UnavailableError(absl::StrCat("no answer from ", address()));
  absl::Duration pause = absl::Milliseconds(250);
  while (SteadyNow() < limit.deadline) {
    const absl::StatusOr<ProcessResult> result = Run("true", {}, {}, limit);
    if (absl::IsDeadlineExceeded(result.status())) break;
    RETURN_IF_ERROR(result.status());
    if (result->ok()) return absl::OkStatus();
    failure = Failure(*result);
    if (!IsFailedLogin(failure)) break;
    Pause(pause, limit.stop);
    pause = std::min(2 * pause, absl::Seconds(2));
  }
  return failure;
}

void Connection::Reconnect(const Limit& limit) const {
  Run("", {"-O", "stop"}, {}, limit).IgnoreError();
}

absl::Status Connection::Failure(const ProcessResult& result) const {
  if (absl::StrContains(result.err, "Host key verification failed")) {
    return absl::PermissionDeniedError(absl::StrCat("the host key of ", address(),
                                                    " has changed. If the machine was reinstalled, "
                                                    "delete ",
                                                    host_key_file_.string()));
  }
  const std::string said = absl::StrReplaceAll(absl::StripAsciiWhitespace(result.err + result.out),
                                               {{"\r", ""}, {"\n", " "}});
  const std::string message = absl::StrCat("cannot log in to ", address(), ": ",
                                           said.empty() ? "ssh " + result.Ending() : said);
  const bool refused = absl::StrContains(said, "Permission denied (") ||
                       absl::StrContains(said, "Too many authentication failures");
  return refused ? absl::UnauthenticatedError(message) : absl::UnavailableError(message);
}

}  // namespace autoscaler::node_setup
