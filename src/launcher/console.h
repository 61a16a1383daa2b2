#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Talking to the user, on stderr.
namespace autoscaler::launcher {

void PrintNote(absl::string_view line);
// With the local time first, for a process whose stderr is a log file.
void PrintTimedNote(absl::string_view line);

// Succeeds on `yes` or the answer "y". Anything else, the end of input included, is an error.
absl::Status Confirm(absl::string_view question, bool yes);

// Polls until `done` gives true or an error, and says every so often that it is waiting for `what`.
absl::Status WaitUntil(absl::string_view what, absl::Duration limit,
                       const std::function<absl::StatusOr<bool>()>& done,
                       absl::Duration longest_pause = absl::Milliseconds(200));

// While it lives, SIGINT, SIGTERM and, unless it is ignored, SIGHUP request a stop instead of
// ending the process. Create it before starting any thread.
class Interruption {
 public:
  Interruption();
  ~Interruption();

  std::stop_token token() const { return interrupted_.get_token(); }
  // Returns early once interrupted.
  void SleepFor(absl::Duration duration) const;

 private:
  std::stop_source interrupted_;
  std::thread listener_;
};

}  // namespace autoscaler::launcher
