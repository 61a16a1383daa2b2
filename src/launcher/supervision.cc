#include "launcher/supervision.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/autostop/record.h"
#include "daemon/status_request.h"
#include "gcs/raylets.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/last_good_config.h"
#include "ledger/ledger_file.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/own_executable.h"
#include "support/process_handle.h"
#include "support/process_lock.h"
#include "support/subprocess.h"

namespace autoscaler::launcher {
namespace {

constexpr absl::Duration kDaemonGrace = absl::Seconds(20);
// A daemon whose provider or GCS takes longer to answer has started all the same.
constexpr absl::Duration kFirstViewWait = absl::Seconds(5);
constexpr absl::Duration kFirstRestartDelay = absl::Milliseconds(500);
constexpr absl::Duration kLongestRestartDelay = absl::Seconds(30);
// A daemon that ran this long was healthy, and the delays start over.
constexpr absl::Duration kHealthyRun = absl::Minutes(1);
// Tells a daemon that a supervisor started from one that the user runs.
constexpr char kSupervisedVariable[] = "AUTOSCALER_SUPERVISED";

bool WasSupervised(pid_t daemon) {
  const std::string variables = ReadFile(absl::StrCat("/proc/", daemon, "/environ")).value_or("");
  return absl::StrContains(variables, absl::StrCat(kSupervisedVariable, "="));
}

ProcessSpec OwnCommand(const char* command, const ClusterFile& arguments) {
  ProcessSpec spec = {.argv = DaemonWords(arguments)};
  spec.argv.insert(spec.argv.begin(), {OwnExecutable(), command});
  return spec;
}

absl::Status EndHolder(const std::filesystem::path& lock, absl::string_view who,
                       absl::Duration grace) {
  const std::optional<pid_t> pid = ProcessLock::Holder(lock);
  if (!pid) return absl::OkStatus();
  if (*pid == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(who, " runs in another container or PID namespace; stop it there"));
  }
  const ProcessHandle holder(*pid);
  const auto has_ended = [&] { return ProcessLock::Holder(lock) != pid; };
  const std::string what = absl::StrCat(who, " to stop");
  if (!has_ended()) RETURN_IF_ERROR(WithContext(holder.Signal(SIGTERM), who));
  // A stopped process would not see the signal.
  holder.Signal(SIGCONT).IgnoreError();
  if (WaitUntil(what, grace, has_ended).ok()) return absl::OkStatus();
  RETURN_IF_ERROR(WithContext(holder.Signal(SIGKILL), who));
  return WaitUntil(what, grace, has_ended);
}

// An error says how the daemon ended, with its last lines of output. Calls `meanwhile` each second.
absl::Status RunDaemonOnce(const ClusterFile& arguments, const std::stop_token& stop,
                           const std::function<void()>& meanwhile) {
  constexpr size_t kLinesKept = 10;
  std::deque<std::string> last_lines;
  ProcessSpec spec = OwnCommand("daemon", arguments);
  spec.env[kSupervisedVariable] = "1";
  spec.capture = false;
  spec.ends_with_us = false;
  spec.on_line = [&](Stream /*stream*/, absl::string_view line) {
    last_lines.emplace_back(line);
    if (last_lines.size() > kLinesKept) last_lines.pop_front();
  };
  ASSIGN_OR_RETURN(const auto daemon, ChildProcess::Start(std::move(spec)));
  std::optional<ProcessResult> result;
  while (!result && !stop.stop_requested()) {
    result = daemon->Wait(SteadyNow() + absl::Seconds(1), stop);
    meanwhile();
  }
  if (!result) daemon->Stop(kDaemonGrace);
  if (!result || result->ok()) return absl::OkStatus();
  std::string message = "the daemon " + result->Ending();
  // After SIGKILL, the last lines say nothing about the cause.
  if (result->signal == SIGKILL) last_lines.clear();
  for (const std::string& line : last_lines) absl::StrAppend(&message, "\n  ", line);
  return absl::AbortedError(message);
}

}  // namespace

std::vector<std::string> DaemonWords(const ClusterFile& arguments) {
  const auto& [name, min_workers, max_workers] = arguments.overrides;
  std::vector<std::string> words = {std::filesystem::absolute(arguments.path)};
  if (name) words.push_back("--cluster-name=" + *name);
  if (min_workers) words.push_back(absl::StrCat("--min-workers=", *min_workers));
  if (max_workers) words.push_back(absl::StrCat("--max-workers=", *max_workers));
  return words;
}

std::optional<pid_t> Supervision::DaemonPid() const {
  return ProcessLock::Holder(paths_.DaemonLock());
}

bool Supervision::IsActive() const { return DaemonPid() || ProcessLock::Holder(Lock()); }

std::string Supervision::Ailment() const {
  const pid_t daemon = DaemonPid().value_or(0);
  if (daemon == 0) return "";
  if (!ProcessLock::Holder(Lock()) && WasSupervised(daemon)) return "its supervisor has ended";
  absl::StatusOr<status::Status> status = daemon::AskDaemonForStatus(paths_);
  // A busy machine may be slow once, and one that has just woken has an old status.
  const auto is_frozen = [&] {
    if (absl::IsDeadlineExceeded(status.status())) return true;
    // A frozen daemon's socket may be gone, or have a full queue.
    const status::Status last = status.ok() ? *status : LastStatusOrEmpty(paths_);
    return last.daemon.pid == daemon && SteadyNow() - last.updated_at > status::kLongestSilence;
  };
  if (!is_frozen()) return "";
  absl::SleepFor(absl::Seconds(2));
  status = daemon::AskDaemonForStatus(paths_);
  return is_frozen() ? "it is frozen" : "";
}

absl::Status Supervision::WriteRecord(const ClusterFile& arguments) const {
  RETURN_IF_ERROR(MakePrivateDirectory(paths_.dir()));
  const std::vector<std::string> words = DaemonWords(arguments);
  const Value record =
      Value::Map{{"version", 1}, {"arguments", Value::List(words.begin(), words.end())}};
  return WriteFileAtomically(Record(), ToJson(record));
}

bool Supervision::RunsOtherThan(const ClusterFile& arguments) const {
  return ProcessLock::Holder(Lock()) && WasStartedWithOtherThan(arguments);
}

bool Supervision::WasStartedWithOtherThan(const ClusterFile& arguments) const {
  const Value record = ReadJsonOrNull(Record());
  return !record.IsNull() && record["arguments"].AsStrings() != DaemonWords(arguments);
}

absl::Status Supervision::Start(const ClusterFile& arguments) const {
  // Before the stop, so that a full disk leaves the daemon that runs.
  RETURN_IF_ERROR(WriteRecord(arguments));
  RETURN_IF_ERROR(Stop());
  // A head that autostop has stopped comes back with the disk, and the state, that it had.
  if (daemon::LoadAutostopRecord(paths_).stage >= daemon::AutostopRecord::Stage::kRemovingHead) {
    Forget();
  }
  daemon::DropAutostopRecord(paths_);
  unlink(Log().c_str());
  RETURN_IF_ERROR(SpawnDetached(OwnCommand("supervise", arguments), Log()).status());
  absl::Status started = WaitUntil("the daemon", absl::Minutes(2), [&]() -> absl::StatusOr<bool> {
    const std::string trouble = ReadFile(Log()).value_or("");
    if (!trouble.empty()) return absl::AbortedError(absl::StripAsciiWhitespace(trouble));
    const absl::StatusOr<status::Status> answer = daemon::AskDaemonForStatus(paths_);
    if (!answer.ok()) return false;
    const status::Status& status = *answer;
    // The very first status is from before any answer, and would show an empty cluster.
    return (status.gcs.connected && !status.nodes.empty()) ||
           status.updated_at - status.daemon.started_at > kFirstViewWait;
  });
  if (!started.ok()) Stop().IgnoreError();
  return WithContext(started, "cannot start the daemon");
}

absl::Status Supervision::Stop() const {
  RETURN_IF_ERROR(EndHolder(Lock(), "the supervisor", kDaemonGrace + absl::Seconds(5)));
  RETURN_IF_ERROR(EndHolder(paths_.DaemonLock(), "the daemon", kDaemonGrace));
  // A daemon that was killed has left its cordons.
  const status::Status status = LastStatusOrEmpty(paths_);
  if (status.gcs.address.empty()) return absl::OkStatus();
  if (const absl::Status opened = gcs::ReleaseCluster(status.gcs.address); !opened.ok()) {
    PrintNote(absl::StrCat("warning: ", opened.message()));
  }
  return absl::OkStatus();
}

void Supervision::Forget() const {
  unlink(paths_.State().c_str());
  unlink(paths_.Request().c_str());
  unlink(paths_.Controls().c_str());
  unlink(paths_.Status().c_str());
  unlink(paths_.Notifications().c_str());
  ledger::EndResumableRuns(paths_.Ledger()).IgnoreError();
}

absl::Status Supervision::Supervise(const ClusterFile& arguments,
                                    const std::string& cluster_name) const {
  // It has no terminal, so a hang-up is no reason to stop scaling.
  std::signal(SIGHUP, SIG_IGN);
  const Interruption interruption;
  const std::stop_token stop = interruption.token();
  ASSIGN_OR_RETURN(ProcessLock lock, ProcessLock::TryAcquire(Lock()));
  const auto outlast_deletion = [&] {
    if (!lock.Renew()) return;
    WriteRecord(arguments).IgnoreError();
    const FileDescriptor log(open(Log().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    dup2(log.get(), STDERR_FILENO);
  };
  // Whatever becomes of the file, each new daemon serves the same cluster.
  ClusterFile pinned = arguments;
  pinned.overrides.cluster_name = cluster_name;
  DropLastGoodConfig(paths_);
  absl::Duration delay = kFirstRestartDelay;
  while (!stop.stop_requested()) {
    const absl::Time start = SteadyNow();
    const absl::Status ending = RunDaemonOnce(pinned, stop, outlast_deletion);
    if (ending.ok() || daemon::LoadAutostopRecord(paths_).IsDone()) break;
    if (SteadyNow() - start > kHealthyRun) delay = kFirstRestartDelay;
    PrintTimedNote(
        absl::StrCat(ending.message(), "\n  next attempt in ", absl::FormatDuration(delay)));
    interruption.SleepFor(delay);
    delay = std::min(2 * delay, kLongestRestartDelay);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::launcher
