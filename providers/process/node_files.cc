#include "providers/process/node_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::process {
namespace {

constexpr int kRecordVersion = 1;

}  // namespace

bool NodeFiles::Has(const std::string& id, const char* kind) const {
  return access(Path(id, kind).c_str(), F_OK) == 0;
}

absl::StatusOr<std::vector<std::string>> NodeFiles::Ids(const char* kind) const {
  std::vector<std::string> ids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(dir_, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == kind) ids.push_back(entry->path().stem());
  }
  errno = error.value();
  if (error && errno != ENOENT) return FileError("list", dir_);
  std::ranges::sort(ids);
  return ids;
}

absl::StatusOr<Instance> NodeFiles::ReadRecord(const std::string& id) const {
  const std::filesystem::path file = Path(id, suffix::kRecord);
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  const Value record = ParseJson(text).value_or(Value());
  if (record["version"].AsInt() != kRecordVersion || record["hosts"].AsList().empty()) {
    return absl::DataLossError(absl::StrCat(file.string(), " is damaged or from a later version"));
  }
  Instance node = {.id = id, .tags = LabelsFromValue(record["tags"])};
  for (const Value& host : record["hosts"].AsList()) {
    const std::string ip = host["ip"].AsString();
    node.hosts.push_back({.id = host["id"].AsString(), .internal_ip = ip, .external_ip = ip});
  }
  return node;
}

absl::Status NodeFiles::WriteDraft(const Instance& node) const {
  Value::List hosts;
  for (const Host& host : node.hosts) {
    hosts.emplace_back(Value::Map{{"id", host.id}, {"ip", host.internal_ip}});
  }
  const Value record =
      Value::Map{{"version", kRecordVersion}, {"tags", ToValue(node.tags)}, {"hosts", hosts}};
  return WriteFileAtomically(Path(node.id, suffix::kDraft), ToJson(record));
}

absl::Status NodeFiles::Rename(const std::string& id, const char* from, const char* to) const {
  if (std::rename(Path(id, from).c_str(), Path(id, to).c_str()) == 0 || errno == ENOENT) {
    return absl::OkStatus();
  }
  return FileError("rename", Path(id, from));
}

void NodeFiles::Remove(const std::string& id, const char* kind) const {
  unlink(Path(id, kind).c_str());
}

void NodeFiles::RemoveAll(const std::string& id) const {
  for (const char* kind : {suffix::kRecord, suffix::kSpared, suffix::kReady, suffix::kFailed,
                           suffix::kStopped, suffix::kLog, suffix::kStartLock}) {
    Remove(id, kind);
  }
}

}  // namespace autoscaler::process
