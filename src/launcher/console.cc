#include "launcher/console.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::launcher {
namespace {

sigset_t InterruptingSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Once blocked, even an ignored signal is kept, and `nohup` would have no effect.
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

void PrintNote(absl::string_view line) { std::cerr << absl::StrCat(line, "\n"); }

void PrintTimedNote(absl::string_view line) {
  PrintNote(absl::StrCat(absl::FormatTime("%F %T ", WallNow(), absl::LocalTimeZone()), line));
}

absl::Status Confirm(absl::string_view question, bool yes) {
  if (yes) return absl::OkStatus();
  std::cerr << question << " [y/N] ";
  std::string answer;
  const bool answered = static_cast<bool>(std::getline(std::cin, answer));
  if (!answered || isatty(STDIN_FILENO) == 0) std::cerr << '\n';
  if (!answered) return absl::CancelledError("there is nobody to ask; pass --yes to go ahead");
  answer = absl::AsciiStrToLower(absl::StripAsciiWhitespace(answer));
  if (answer == "y" || answer == "yes") return absl::OkStatus();
  return absl::CancelledError("not confirmed; nothing was changed");
}

absl::Status WaitUntil(absl::string_view what, absl::Duration limit,
                       const std::function<absl::StatusOr<bool>()>& done,
                       absl::Duration longest_pause) {
  const absl::Time start = SteadyNow();
  absl::Duration next_notice = absl::Seconds(1);
  for (absl::Duration pause = absl::Milliseconds(10);; pause = std::min(2 * pause, longest_pause)) {
    ASSIGN_OR_RETURN(const bool finished, done());
    if (finished) return absl::OkStatus();
    const absl::Duration waited = absl::Trunc(SteadyNow() - start, absl::Seconds(1));
    if (waited >= limit) {
      return absl::DeadlineExceededError(
          absl::StrCat("gave up waiting for ", what, " after ", absl::FormatDuration(waited)));
    }
    if (waited >= next_notice) {
      PrintNote(absl::StrCat("  waiting for ", what, " (", absl::FormatDuration(waited), ")"));
      next_notice = waited + absl::Seconds(10);
    }
    absl::SleepFor(pause);
  }
}

Interruption::Interruption() {
  const sigset_t signals = InterruptingSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::thread([this, signals] {
    const timespec pause = absl::ToTimespec(absl::Milliseconds(200));
    while (!interrupted_.stop_requested()) {
      if (sigtimedwait(&signals, nullptr, &pause) > 0) interrupted_.request_stop();
    }
  });
}

void Interruption::SleepFor(absl::Duration duration) const {
  const absl::Time end = SteadyNow() + duration;
  while (!interrupted_.stop_requested() && SteadyNow() < end)
    absl::SleepFor(absl::Milliseconds(50));
}

Interruption::~Interruption() {
  interrupted_.request_stop();
  listener_.join();
  const sigset_t signals = InterruptingSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace autoscaler::launcher
