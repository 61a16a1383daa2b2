#include "launcher/supervision.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gcs/raylets.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/last_good_config.h"
#include "model/status_macros.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/json.h"
#include "support/own_executable.h"
#include "support/process_handle.h"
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

std::vector<std::string> DaemonWords(const ClusterFile& arguments) {
  const auto& [name, min_workers, max_workers] = arguments.overrides;
  std::vector<std::string> words = {std::filesystem::absolute(arguments.path)};
  if (name) words.push_back("--cluster-name=" + *name);
  if (min_workers) words.push_back(absl::StrCat("--min-workers=", *min_workers));
  if (max_workers) words.push_back(absl::StrCat("--max-workers=", *max_workers));
  return words;
}

ProcessSpec OwnCommand(const char* command, const ClusterFile& arguments) {
  ProcessSpec spec = {.argv = DaemonWords(arguments)};
  spec.argv.insert(spec.argv.begin(), {OwnExecutable(), command});
  return spec;
}

absl::Status EndHolder(const std::filesystem::path& lock, absl::string_view who,
                       absl::Duration grace) {
  const std::optional<pid_t> pid = FileLock::Holder(lock);
  if (!pid) return absl::OkStatus();
  if (*pid == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(who, " runs in another container or PID namespace; stop it there"));
  }
  const ProcessHandle holder(*pid);
  const auto has_ended = [&] { return FileLock::Holder(lock) != pid; };
  const std::string what = absl::StrCat(who, " to stop");
  if (!has_ended()) RETURN_IF_ERROR(WithContext(holder.Signal(SIGTERM), who));
  if (WaitUntil(what, grace, has_ended).ok()) return absl::OkStatus();
  RETURN_IF_ERROR(WithContext(holder.Signal(SIGKILL), who));
  return WaitUntil(what, grace, has_ended);
}

// An error says how the daemon ended, with its last lines of output.
absl::Status RunDaemonOnce(const ClusterFile& arguments, std::stop_token stop) {
  constexpr size_t kLinesKept = 10;
  std::deque<std::string> last_lines;
  ProcessSpec spec = OwnCommand("daemon", arguments);
  spec.capture = false;
  spec.ends_with_us = false;
  spec.on_line = [&](Stream /*stream*/, absl::string_view line) {
    last_lines.emplace_back(line);
    if (last_lines.size() > kLinesKept) last_lines.pop_front();
  };
  ASSIGN_OR_RETURN(const auto daemon, ChildProcess::Start(std::move(spec)));
  const std::optional<ProcessResult> result = daemon->Wait(absl::InfiniteFuture(), stop);
  if (!result) daemon->Stop(kDaemonGrace);
  if (!result || result->ok()) return absl::OkStatus();
  std::string message = "the daemon " + result->Ending();
  // After SIGKILL, the last lines say nothing about the cause.
  if (result->signal == SIGKILL) last_lines.clear();
  for (const std::string& line : last_lines) absl::StrAppend(&message, "\n  ", line);
  return absl::AbortedError(message);
}

}  // namespace

std::optional<pid_t> Supervision::DaemonPid() const {
  return FileLock::Holder(paths_.DaemonLock());
}

bool Supervision::IsActive() const { return DaemonPid() || FileLock::Holder(Lock()); }

bool Supervision::RunsOtherThan(const ClusterFile& arguments) const {
  if (!FileLock::Holder(Lock())) return false;
  const Value record = ReadJsonOrNull(Record());
  return record["arguments"].AsStrings() != DaemonWords(arguments);
}

absl::Status Supervision::Start(const ClusterFile& arguments) const {
  RETURN_IF_ERROR(Stop());
  RETURN_IF_ERROR(MakePrivateDirectory(paths_.dir()));
  const std::vector<std::string> words = DaemonWords(arguments);
  const Value record =
      Value::Map{{"version", 1}, {"arguments", Value::List(words.begin(), words.end())}};
  RETURN_IF_ERROR(WriteFileAtomically(Record(), ToJson(record)));
  unlink(Log().c_str());
  RETURN_IF_ERROR(SpawnDetached(OwnCommand("supervise", arguments), Log()).status());
  absl::Status started = WaitUntil("the daemon", absl::Minutes(2), [&]() -> absl::StatusOr<bool> {
    const std::string trouble = ReadFile(Log()).value_or("");
    if (!trouble.empty()) return absl::AbortedError(absl::StripAsciiWhitespace(trouble));
    // Compare pids, since an earlier daemon's status file is kept: RecoverRecords uses it to tell a
    // lost state file from a first run.
    const status::Status status = LastStatusOrEmpty(paths_.dir().filename().string());
    if (DaemonPid() != status.daemon.pid.value_or(0)) return false;
    // The very first status is from before any answer, and would show an empty cluster.
    return (status.gcs.connected && !status.nodes.empty()) ||
           absl::AbsDuration(status.updated_at - status.daemon.started_at) > kFirstViewWait;
  });
  if (!started.ok()) Stop().IgnoreError();
  return WithContext(started, "cannot start the daemon");
}

absl::Status Supervision::Stop() const {
  RETURN_IF_ERROR(EndHolder(Lock(), "the supervisor", kDaemonGrace + absl::Seconds(5)));
  RETURN_IF_ERROR(EndHolder(paths_.DaemonLock(), "the daemon", kDaemonGrace));
  // A daemon that was killed has left its cordons.
  const status::Status status = LastStatusOrEmpty(paths_.dir().filename().string());
  if (status.gcs.address.empty()) return absl::OkStatus();
  if (const absl::Status opened = gcs::ReleaseCluster(status.gcs.address); !opened.ok()) {
    PrintNote(absl::StrCat("Warning: ", opened.message()));
  }
  return absl::OkStatus();
}

void Supervision::Forget() const {
  unlink(paths_.State().c_str());
  unlink(paths_.Request().c_str());
  unlink(paths_.Status().c_str());
}

absl::Status Supervision::Supervise(const ClusterFile& arguments) const {
  // It has no terminal, so a hang-up is no reason to stop scaling.
  std::signal(SIGHUP, SIG_IGN);
  const Interruption interruption;
  const std::stop_token stop = interruption.token();
  ASSIGN_OR_RETURN(const FileLock lock, FileLock::TryAcquire(Lock()));
  // Whatever becomes of the file, each new daemon serves the same cluster.
  ClusterFile pinned = arguments;
  pinned.overrides.cluster_name = paths_.dir().filename();
  DropLastGoodConfig(*pinned.overrides.cluster_name);
  absl::Duration delay = kFirstRestartDelay;
  while (!stop.stop_requested()) {
    const absl::Time start = absl::Now();
    const absl::Status ending = RunDaemonOnce(pinned, stop);
    if (ending.ok()) break;
    if (absl::Now() - start > kHealthyRun) delay = kFirstRestartDelay;
    PrintTimedNote(
        absl::StrCat(ending.message(), "\n  next attempt in ", absl::FormatDuration(delay)));
    interruption.SleepFor(delay);
    delay = std::min(2 * delay, kLongestRestartDelay);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::launcher
