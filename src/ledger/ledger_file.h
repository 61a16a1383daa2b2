#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "autoscaler/value.h"
#include "ledger/run.h"
#include "model/event.h"
#include "status/history.h"

// The ledger as an SQLite file, and as the JSON in which a daemon or a head hands it over. A file
// or document of a later release is a FailedPrecondition, and is never changed.
namespace autoscaler::ledger {

// What the page needs after a restart. It is kept for as long as a daemon may go on with its run.
struct PageMemory {
  // All are oldest first.
  std::vector<status::History::Sample> samples;
  std::vector<Event> events;
  std::vector<Event> failures;
};

// Oldest first, and none if there is no file. DataLoss if it is damaged.
absl::StatusOr<std::vector<Run>> LoadRuns(const std::filesystem::path& file);
absl::StatusOr<PageMemory> LoadPageMemory(const std::filesystem::path& file,
                                          const std::string& run);

// Adds the run or replaces its copy, in one transaction that writes only the rows that changed, and
// drops the oldest details of other runs. A damaged file is kept as FILE.corrupt and begun again.
absl::Status SaveRun(const std::filesystem::path& file, const Run& run,
                     const PageMemory* page = nullptr);

// Whether a daemon that starts may go on with the run.
inline bool IsResumable(const Run& run) { return !run.ended_at && run.place.empty(); }
// Ends those runs now, so that the next daemon begins its own.
absl::Status EndResumableRuns(const std::filesystem::path& file);

Value RunsToValue(const std::vector<Run>& runs);
absl::StatusOr<std::vector<Run>> RunsFromValue(const Value& value);

}  // namespace autoscaler::ledger
