#include "daemon/autostop/record.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/files.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

constexpr int kAutostopVersion = 1;
// In the order of AutostopRecord::Stage.
constexpr std::array<absl::string_view, 4> kStageNames = {"watching", "removing_workers",
                                                          "removing_head", "done"};

std::filesystem::path AutostopFile(const ClusterPaths& paths) {
  return paths.dir() / "autostop.json";
}

}  // namespace

AutostopRecord LoadAutostopRecord(const ClusterPaths& paths) {
  const Value saved = ReadJsonOrNull(AutostopFile(paths));
  const auto* const stage = std::ranges::find(kStageNames, saved["stage"].AsString());
  if (saved["version"] != kAutostopVersion || stage == kStageNames.end()) return {};
  return {.stage = static_cast<AutostopRecord::Stage>(stage - kStageNames.begin()),
          .unused_for = absl::Seconds(saved["unused_s"].AsDouble()),
          .stamp = saved["stamp"].AsString(),
          .head_id = saved["head_id"].AsString(),
          .boot_id = saved["boot_id"].AsString()};
}

absl::Status SaveAutostopRecord(const ClusterPaths& paths, const AutostopRecord& record) {
  const Value saved = Value::Map{{"version", kAutostopVersion},
                                 {"stage", kStageNames[static_cast<size_t>(record.stage)]},
                                 {"unused_s", absl::ToDoubleSeconds(record.unused_for)},
                                 {"stamp", record.stamp},
                                 {"head_id", record.head_id},
                                 {"boot_id", record.boot_id}};
  return WriteFileAtomically(AutostopFile(paths), ToJson(saved),
                             record.HasBegun() ? Durability::kSynced : Durability::kCached);
}

void DropAutostopRecord(const ClusterPaths& paths) { unlink(AutostopFile(paths).c_str()); }

std::filesystem::path LocalUseMark(const ClusterPaths& paths) { return paths.dir() / "last-use"; }

}  // namespace autoscaler::daemon
