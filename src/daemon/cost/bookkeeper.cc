#include "daemon/cost/bookkeeper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "ledger/report.h"
#include "model/known_price.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/millionths.h"

namespace autoscaler::daemon {
namespace {

// A daemon that is killed leaves the time since the last write to be billed as unwatched.
constexpr absl::Duration kLedgerPauseAtRest = absl::Minutes(1);
constexpr absl::Duration kLedgerPauseAfterNews = absl::Seconds(5);
constexpr int kLedgerPausePerWriteTime = 50;
constexpr size_t kEventsInLedger = 20;

// The latest of both lists, oldest first.
std::vector<Event> LatestEvents(std::vector<Event> earlier, const std::vector<Event>& later) {
  earlier.insert(earlier.end(), later.begin(), later.end());
  if (earlier.size() > kEventsInLedger) {
    earlier.erase(earlier.begin(), earlier.end() - kEventsInLedger);
  }
  return earlier;
}

}  // namespace

Bookkeeper::Bookkeeper(std::optional<std::filesystem::path> file,
                       const std::optional<Records>& records)
    : file_(std::move(file)), meter_(Resume(records)), history_(std::move(earlier_.samples)) {
  if (!records) return;
  for (const LaunchRecord& launch : records->launches) {
    requested_at_[launch.request_id] = launch.requested_at;
  }
}

ledger::Run Bookkeeper::Resume(const std::optional<Records>& records) {
  const absl::Time now = SteadyNow();
  absl::StatusOr<std::vector<ledger::Run>> runs = std::vector<ledger::Run>();
  if (file_) runs = ledger::LoadRuns(*file_);
  if (!runs.ok()) {
    spdlog::warn("Counting the spend from now on, since {}", std::string(runs.status().message()));
    runs = std::vector<ledger::Run>();
  }
  for (ledger::Run& run : *runs | std::views::reverse) {
    if (!ledger::IsResumable(run)) continue;
    earlier_ = ledger::LoadPageMemory(*file_, run.id).value_or(ledger::PageMemory());
    // The clock may have been set back since.
    run.billed_to = std::min(run.billed_to, now);
    return std::move(run);
  }
  ledger::Run run = {.id = RandomHex(8), .began_at = now, .billed_to = now};
  if (records && records->spend > 0) {
    ledger::AddCharge({.spend = {.dollars = records->spend}, .ideal = records->spend}, run);
  }
  return run;
}

void Bookkeeper::Note(std::optional<ledger::Reading> reading, status::Status& status) {
  const std::scoped_lock lock(mutex_);
  if (reading) {
    for (auto& [machine, use] : reading->machines) {
      const auto requested = requested_at_.find(machine.request_id);
      if (requested != requested_at_.end()) machine.began_at = requested->second;
    }
    has_news_ |= meter_.Take(*std::move(reading));
    history_.Add(status);
  }
  status.spend = KnownPrice(ToMillionths(meter_.run().Total().dollars), status.unpriced_nodes);
  status.failures = LatestEvents(earlier_.failures, status.failures);
  has_news_ |= !status.failures.empty() &&
               (failures_.empty() || failures_.back().at != status.failures.back().at);
  failures_ = status.failures;
  events_ = LatestEvents(earlier_.events, status.events);

  const absl::Duration pause = has_news_ ? std::clamp(write_time_ * kLedgerPausePerWriteTime,
                                                      kLedgerPauseAfterNews, kLedgerPauseAtRest)
                                         : kLedgerPauseAtRest;
  if (!file_ || !written_at_ || status.updated_at - *written_at_ < pause) return;
  written_at_.reset();
  writer_.Submit([this] { Write(); });
}

void Bookkeeper::Write() {
  const absl::Time start = SteadyNow();
  std::unique_lock lock(mutex_);
  const ledger::Run run = meter_.run();
  const ledger::PageMemory page = {history_.samples(), events_, failures_};
  has_news_ = false;
  lock.unlock();
  const absl::Status outcome = ledger::SaveRun(*file_, run, &page);
  lock.lock();
  written_at_ = SteadyNow();
  write_time_ = *written_at_ - start;
  has_news_ |= !outcome.ok();
  const bool is_news = std::exchange(write_error_, outcome).ok() != outcome.ok();
  lock.unlock();
  if (is_news && outcome.ok()) spdlog::info("The ledger can be written again");
  if (is_news && !outcome.ok()) {
    spdlog::warn("The spend is kept in memory until the ledger can be written: {}",
                 std::string(outcome.message()));
  }
}

std::optional<ledger::Run> Bookkeeper::LiveRun() {
  const std::scoped_lock lock(mutex_);
  if (!meter_.AdvanceTo(SteadyNow())) return std::nullopt;
  return meter_.run();
}

status::Past Bookkeeper::Past() const {
  std::unique_lock lock(mutex_);
  // The page has no use for the machines and the jobs.
  const ledger::Run charges = {.charges = meter_.run().charges};
  status::Past past = {.history = history_, .events = events_};
  lock.unlock();
  past.cost = ledger::ReportOn({&charges, 1});
  return past;
}

bool Bookkeeper::Stop(absl::Time deadline) {
  if (!file_) return true;
  const auto write_up_to_now = [this] {
    {
      const std::scoped_lock lock(mutex_);
      meter_.AdvanceTo(SteadyNow());
    }
    Write();
  };
  writer_.SubmitAndWait(write_up_to_now, deadline);
  return writer_.Stop(deadline);
}

}  // namespace autoscaler::daemon
