#include "providers/slurm/login_head.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "providers/slurm/commands.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::slurm {
namespace {

constexpr absl::string_view kLoginIdStart = "login-";
constexpr absl::Duration kStopWait = absl::Minutes(1);

// node.sh deletes it when it ends.
std::filesystem::path RecordFile(const JobFolder& folder) {
  return folder.dir() / "login-head.json";
}

bool RunsAs(int64_t pid, const std::string& id) {
  return absl::StrContains(ReadFile(absl::StrCat("/proc/", pid, "/cmdline")).value_or(""), id);
}

}  // namespace

bool IsLoginHeadId(const std::string& id) { return absl::StartsWith(id, kLoginIdStart); }

std::string NewLoginHeadId() { return absl::StrCat(kLoginIdStart, RandomHex(4)); }

absl::StatusOr<std::optional<LoginHead>> FindLoginHead(const JobFolder& folder) {
  const absl::StatusOr<std::string> text = ReadFile(RecordFile(folder));
  if (absl::IsNotFound(text.status())) return std::nullopt;
  RETURN_IF_ERROR(text.status());
  const Value record = ParseJson(*text).value_or(Value());
  LoginHead head = {.instance = {.id = record["id"].AsString()}, .host = record["host"].AsString()};
  if (record["version"] != Value(1) || !IsLoginHeadId(head.instance.id)) {
    return absl::DataLossError(absl::StrCat(
        RecordFile(folder).string(), " is damaged; stop the head's processes and delete it"));
  }
  head.instance.tags = LabelsFromValue(record["tags"]);
  const bool has_died = head.host == HostName() && !RunsAs(record["pid"].AsInt(), head.instance.id);
  // One that failed stays until it is terminated, so that `up` can say why.
  if (has_died && access(folder.Note(head.instance, note::kFailed).c_str(), F_OK) != 0) {
    return std::nullopt;
  }
  return head;
}

absl::Status StartLoginHead(const JobFolder& folder, const Instance& head,
                            const std::string& script) {
  // The script may hold secrets, so it is not an argument.
  const std::filesystem::path file = folder.dir() / "login-head.sh";
  RETURN_IF_ERROR(WriteFileAtomically(file, script));
  ASSIGN_OR_RETURN(const pid_t pid,
                   SpawnDetached(OutsideAnyJob({"bash", file, head.id}), folder.Log(head.id)));
  const Value record = Value::Map{{"version", 1},
                                  {"id", head.id},
                                  {"host", HostName()},
                                  {"pid", pid},
                                  {"tags", ToValue(head.tags)}};
  // The script starts nothing until the record names it.
  return WriteFileAtomically(RecordFile(folder), ToJson(record));
}

absl::Status StopLoginHead(const JobFolder& folder, const Instance& head, absl::Time deadline) {
  RETURN_IF_ERROR(WriteFileAtomically(folder.Note(head, note::kDone), ""));
  for (deadline = std::min(deadline, SteadyNow() + kStopWait); SteadyNow() < deadline;
       absl::SleepFor(absl::Milliseconds(200))) {
    ASSIGN_OR_RETURN(const std::set<std::string> names, folder.Names());
    ASSIGN_OR_RETURN(const std::optional<LoginHead> found, FindLoginHead(folder));
    if (!found || names.contains(folder.Note(head, note::kFailed).filename())) break;
  }
  unlink(RecordFile(folder).c_str());
  return absl::OkStatus();
}

}  // namespace autoscaler::slurm
