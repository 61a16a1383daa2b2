#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/executor.h"
#include "ledger/ledger_file.h"
#include "ledger/meter.h"
#include "model/records.h"
#include "status/page.h"

namespace autoscaler::daemon {

// Keeps this run of the ledger, and what the page shows of the past. Memory has all of it, and a
// thread of its own writes the file, so a file that is slow, full, damaged or deleted costs nothing
// but a warning. Safe to use from several threads.
class Bookkeeper {
 public:
  // Goes on with the file's open run, if it has one. `records` are the state file's.
  Bookkeeper(std::optional<std::filesystem::path> file, const std::optional<Records>& records);

  // Bills the reading. Sets the status's spend, and adds the failures from before this daemon.
  void Note(std::optional<ledger::Reading> reading, status::Status& status);

  // Billed up to now. Unset if the daemon does not know its machines, or the loop stands still.
  std::optional<ledger::Run> LiveRun();
  status::Past Past() const;

  // Bills up to now and writes the file. False if that is still under way at the deadline.
  bool Stop(absl::Time deadline);

 private:
  ledger::Run Resume(const std::optional<Records>& records);
  void Write();

  const std::optional<std::filesystem::path> file_;
  // By request id: when the launches were made that the last daemon left unanswered.
  std::map<std::string, absl::Time> requested_at_;
  // What the last daemon left. Its samples go on in `history_`.
  ledger::PageMemory earlier_;

  mutable std::mutex mutex_;
  ledger::Meter meter_;
  status::History history_;
  std::vector<Event> events_;
  std::vector<Event> failures_;
  // A machine or a failure is not in the file yet.
  bool has_news_ = false;
  // Unset while the file is being written.
  std::optional<absl::Time> written_at_ = absl::InfinitePast();
  absl::Duration write_time_;
  absl::Status write_error_;
  Executor writer_{1};
};

}  // namespace autoscaler::daemon
