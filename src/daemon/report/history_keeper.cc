#include "daemon/report/history_keeper.h"

#include <spdlog/spdlog.h>

#include "history/history.h"
#include "history/history_file.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::daemon {

void HistoryKeeper::Observe(const reconciler::State& state, absl::Time now) {
  constexpr absl::Duration kRetryPause = absl::Seconds(5);
  if (has_failed_ && now - started_over_at_ >= kRetryPause) {
    started_over_at_ = now;
    recorder_.StartOver();
  }
  WriteSoon(recorder_.Observe(state, now));
}

void HistoryKeeper::WriteSoon(std::string lines) {
  if (lines.empty()) return;
  writer_.Submit([this, lines = std::move(lines)] {
    if (has_failed_ && !history::LooksLikeHistory(lines)) return;
    const absl::Status written = Write(lines);
    has_failed_ = !written.ok();
    if (written.ok()) has_warned_ = false;
    if (written.ok() || absl::IsAlreadyExists(written) || std::exchange(has_warned_, true)) return;
    spdlog::warn("The history for `simulate --history` will have a gap: {}",
                 std::string(written.message()));
  });
}

absl::Status HistoryKeeper::Write(const std::string& lines) {
  if (dry_run_ && ProcessLock::Holder(paths_.DaemonLock())) {
    lock_.reset();
    return absl::AlreadyExistsError("the daemon that scales records the history");
  }
  if (!lock_) {
    ASSIGN_OR_RETURN(lock_, ProcessLock::TryAcquire(paths_.dir() / "history.lock"));
    if (dry_run_) spdlog::info("Recording the history in {}", paths_.History().string());
  }
  if (history::LooksLikeHistory(lines)) lock_->Renew();
  return history::AppendToFile(paths_.History(), lines);
}

bool HistoryKeeper::Stop(absl::Time deadline) {
  WriteSoon(recorder_.Finish());
  // Stop would drop the writes that are queued.
  writer_.SubmitAndWait([] {}, deadline);
  return writer_.Stop(deadline);
}

}  // namespace autoscaler::daemon
