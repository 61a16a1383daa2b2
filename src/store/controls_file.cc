#include "store/controls_file.h"

#include <unistd.h>

#include <cerrno>

#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::store {
namespace {

constexpr int kControlsFormat = 1;

Value WallMicros(absl::Time time) { return absl::ToUnixMicros(ToWall(time)); }
absl::Time FromWallMicros(const Value& micros) {
  return FromWall(absl::FromUnixMicros(micros.AsInt()));
}

bool IsIntOrNull(const Value& value) { return value.IsInt() || value.IsNull(); }

}  // namespace

Value ControlsToValue(const Controls& controls) {
  Value::Map drains;
  for (const auto& [id, order] : controls.drains) {
    Value entry =
        Value::Map{{"asked_us", WallMicros(order.asked_at)}, {"as_outdated", order.as_outdated}};
    if (order.deadline) entry.Set("deadline_ms", absl::ToInt64Milliseconds(*order.deadline));
    drains.emplace_back(id, std::move(entry));
  }
  Value value = Value::Map{{"version", kControlsFormat}, {"drains", std::move(drains)}};
  if (const std::optional<Pause>& pause = controls.pause) {
    value.Edit("pause").Set("removals_only", pause->removals_only);
    if (pause->until) value.Edit("pause").Set("until_us", WallMicros(*pause->until));
  }
  return value;
}

std::optional<Controls> ControlsFromValue(const Value& value) {
  if (value["version"] != Value(kControlsFormat)) return std::nullopt;
  Controls controls;
  if (const Value& pause = value["pause"]; !pause.IsNull()) {
    if (!pause["removals_only"].IsBool() || !IsIntOrNull(pause["until_us"])) return std::nullopt;
    controls.pause = {.removals_only = pause["removals_only"].AsBool()};
    if (pause["until_us"].IsInt()) controls.pause->until = FromWallMicros(pause["until_us"]);
  }
  for (const auto& [id, entry] : value["drains"].AsMap()) {
    const Value& deadline = entry["deadline_ms"];
    if (!entry["asked_us"].IsInt() || !IsIntOrNull(deadline)) return std::nullopt;
    DrainOrder& order = controls.drains[id] = {.asked_at = FromWallMicros(entry["asked_us"]),
                                               .as_outdated = entry["as_outdated"].AsBool()};
    if (deadline.IsInt()) order.deadline = absl::Milliseconds(deadline.AsInt());
  }
  return controls;
}

absl::Status SaveControls(const std::filesystem::path& path, const Controls& controls) {
  if (controls == Controls()) {
    return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus()
                                                        : FileError("remove", path);
  }
  RETURN_IF_ERROR(MakePrivateDirectory(path.parent_path()));
  return WriteFileAtomically(path, ToJson(ControlsToValue(controls)));
}

absl::StatusOr<Controls> LoadControls(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return Controls();
  RETURN_IF_ERROR(text.status());
  std::optional<Controls> controls = ControlsFromValue(ParseJson(*text).value_or(Value()));
  if (controls) return *std::move(controls);
  return absl::DataLossError(path.string() + " is damaged or from a later release");
}

}  // namespace autoscaler::store
