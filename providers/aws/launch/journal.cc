#include "providers/aws/launch/journal.h"

#include <system_error>

#include "absl/strings/escaping.h"
#include "model/status_macros.h"
#include "providers/aws/ec2_instances.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr int kJournalVersion = 1;
constexpr absl::Duration kKeepRecords = absl::Hours(6);

LaunchRecord ReadRecord(const std::filesystem::path& path) {
  const Value saved = ReadJsonOrNull(path);
  if (saved["version"].AsInt() != kJournalVersion) return {};
  LaunchRecord record{.instance_ids = saved["instance_ids"].AsStrings()};
  if (const Value& step = saved["in_doubt"]; step.IsMap()) {
    record.in_doubt = LaunchStep{step["restart"].AsStrings(), step["subnet"].AsString(),
                                 step["min_count"].AsInt(), step["max_count"].AsInt()};
  }
  return record;
}

bool IsOlderThan(const std::filesystem::directory_entry& entry, absl::Duration age) {
  std::error_code error;
  const auto written = entry.last_write_time(error);
  return !error &&
         written < std::filesystem::file_time_type::clock::now() - absl::ToChronoSeconds(age);
}

}  // namespace

std::filesystem::path LaunchJournal::PathOf(absl::string_view request_id) const {
  return dir_ / (absl::BytesToHexString(Sha256(request_id).substr(0, 16)) + ".json");
}

LaunchRecord LaunchJournal::Read(absl::string_view request_id) const {
  return ReadRecord(PathOf(request_id));
}

absl::Status LaunchJournal::Write(absl::string_view request_id, const LaunchRecord& record) const {
  Value saved = Value::Map{{"version", kJournalVersion},
                           {"request_id", request_id},
                           {"instance_ids", StringList(record.instance_ids)}};
  if (const auto& step = record.in_doubt) {
    saved.Set("in_doubt", Value::Map{{"restart", StringList(step->restart)},
                                     {"subnet", step->subnet},
                                     {"min_count", step->min_count},
                                     {"max_count", step->max_count}});
  }
  RETURN_IF_ERROR(MakePrivateDirectory(dir_));
  return WriteFileAtomically(PathOf(request_id), ToJson(saved));
}

std::set<std::string> LaunchJournal::RecentInstances() const {
  std::set<std::string> ids;
  std::error_code no_launch_yet;
  for (const auto& entry : std::filesystem::directory_iterator(dir_, no_launch_yet)) {
    if (IsOlderThan(entry, kListingLag)) continue;
    for (const std::string& id : ReadRecord(entry).instance_ids) ids.insert(id);
  }
  return ids;
}

void LaunchJournal::Prune() const {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(dir_, ignored)) {
    if (IsOlderThan(entry, kKeepRecords)) std::filesystem::remove(entry, ignored);
  }
}

}  // namespace autoscaler::aws
