#include "daemon/control_desk.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/web/web_server.h"
#include "model/status_macros.h"
#include "store/controls_file.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/process_lock.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kControlsTimeout = absl::Seconds(30);

// An order for an outdated node must not lie in wait for the next edit once this one is undone.
bool IsDoneWith(const std::string& id, const DrainOrder& order, const status::Status& status) {
  const auto node =
      std::ranges::lower_bound(status.nodes, id, {}, &status::NodeStatus::instance_id);
  if (node == status.nodes.end() || node->instance_id != id) return true;
  return order.as_outdated && !node->outdated;
}

}  // namespace

ControlDesk::ControlDesk(std::filesystem::path file)
    : file_(std::move(file)), clock_steps_at_save_(ClockSteps()) {
  const absl::StatusOr<Controls> loaded = store::LoadControls(file_);
  saved_ = controls_ = loaded.value_or(Controls{.pause = Pause{.removals_only = true}});
  load_status_ = loaded.status();
}

Controls ControlDesk::Current() const {
  const std::scoped_lock lock(mutex_);
  return controls_;
}

absl::Status ControlDesk::Edit(const ControlsEdit& edit) {
  {
    const std::scoped_lock lock(mutex_);
    if (edit.resumes || edit.added.pause) controls_.pause = edit.added.pause;
    for (const auto& [id, order] : edit.added.drains) controls_.drains[id] = order;
  }
  return Save();
}

std::optional<std::string> ControlDesk::Answer(const std::string& body) {
  const Value request = ParseJson(body).value_or(Value());
  const std::optional<Controls> added = store::ControlsFromValue(request["controls"]);
  if (!added) return std::nullopt;
  const absl::Status saved = Edit({*added, request["resumes"].AsBool()});
  return ToJson(Value::Map{{"save_error", saved.message()}});
}

void ControlDesk::Tidy(const status::Status& status) {
  {
    const std::scoped_lock lock(mutex_);
    if (controls_.pause && !controls_.pause->IsInForce(SteadyNow())) controls_.pause.reset();
    // Until the provider has answered, the status may lack nodes that exist.
    const bool is_whole =
        status.gcs.connected && (status.removal_hold.empty() || status.removal_hold == kPausedHold);
    std::erase_if(controls_.drains, [&](const auto& entry) {
      return is_whole && entry.second.asked_at < status.updated_at &&
             IsDoneWith(entry.first, entry.second, status);
    });
  }
  std::unique_lock lock(file_mutex_);
  const bool is_stored = saved_ == Controls() ||
                         (access(file_.c_str(), F_OK) == 0 && clock_steps_at_save_ == ClockSteps());
  if (is_stored && saved_ == Current()) return;
  lock.unlock();
  Save().IgnoreError();
}

absl::Status ControlDesk::Save() {
  const std::scoped_lock lock(file_mutex_);
  const absl::Duration clock_steps = ClockSteps();
  Controls controls = Current();
  RETURN_IF_ERROR(store::SaveControls(file_, controls));
  saved_ = std::move(controls);
  clock_steps_at_save_ = clock_steps;
  return absl::OkStatus();
}

absl::StatusOr<std::string> SendControls(const ClusterPaths& paths, const ControlsEdit& edit) {
  const std::string body = ToJson(
      Value::Map{{"controls", store::ControlsToValue(edit.added)}, {"resumes", edit.resumes}});
  // A daemon that is starting has its lock a moment before it listens.
  for (const absl::Time deadline = SteadyNow() + kControlsTimeout;;) {
    if (!ProcessLock::Holder(paths.DaemonLock())) {
      RETURN_IF_ERROR(ControlDesk(paths.Controls()).Edit(edit));
      if (!ProcessLock::Holder(paths.DaemonLock()))
        return "no daemon is running; the next one will obey";
    }
    const absl::StatusOr<WebServer::Reply> reply =
        WebServer::AskPrivate(paths.dir(), body, kControlsTimeout);
    if (absl::IsUnavailable(reply.status()) && SteadyNow() < deadline) {
      absl::SleepFor(absl::Milliseconds(100));
      continue;
    }
    const Value error = ParseJson(reply.ok() ? reply->body : "").value_or(Value())["save_error"];
    if (!error.IsString()) {
      return absl::UnavailableError(
          "the daemon did not take the order; if it is frozen or of an earlier release, "
          "`autoscaler up --no-restart` replaces it");
    }
    return error == "" ? ""
                       : "this holds, but not after a restart of the daemon: " + error.AsString();
  }
}

}  // namespace autoscaler::daemon
