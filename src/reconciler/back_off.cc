#include <algorithm>

#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "reconciler/round.h"

namespace autoscaler::reconciler {
namespace {

constexpr absl::Duration kLongestBackOff = absl::Minutes(10);
// A node that has run Ray for this long shows that its type works.
constexpr absl::Duration kProvenAfter = absl::Minutes(1);

absl::Duration FirstBackOff(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kNoCapacity:
      return absl::Seconds(30);
    case ErrorKind::kQuota:
    case ErrorKind::kInvalidConfig:
    case ErrorKind::kDenied:
      return absl::Seconds(60);
    case ErrorKind::kTransient:
    case ErrorKind::kOutcomeUnknown:
      break;
  }
  return absl::Seconds(10);
}

}  // namespace

void BackOffType(Round& round, const std::string& node_type, const absl::Status& error,
                 absl::Time began_at) {
  constexpr int kMaxDoublings = 10;
  if (round.state.policy.FindType(node_type) == nullptr) return;
  BackOff& back_off = round.state.back_offs[node_type];
  // What was already under way at the last failure belongs to the same burst.
  if (back_off.failures == 0 || began_at > back_off.since) {
    ++back_off.failures;
    back_off.since = round.now;
  }
  const ErrorKind kind = KindOf(error);
  const absl::Duration pause =
      FirstBackOff(kind) * (1 << std::min(back_off.failures - 1, kMaxDoublings));
  back_off.until = std::max(back_off.until, round.now + std::min(pause, kLongestBackOff));
  const absl::string_view first_line = error.message().substr(0, error.message().find('\n'));
  back_off.reason = kind == ErrorKind::kOutcomeUnknown ? std::string(first_line)
                                                       : absl::StrCat(Name(kind), ": ", first_line);
  round.state.unsaved_changes = true;
}

void ForgiveType(Round& round, const Machine& joined) {
  if (round.state.early_deaths.contains(joined.record.node_type)) return;
  auto& back_offs = round.state.back_offs;
  const auto found = back_offs.find(joined.record.node_type);
  if (found != back_offs.end() && joined.record.created_at > found->second.since &&
      round.now >= found->second.until) {
    back_offs.erase(found);
  }
}

void NoteDeath(Round& round, const Machine& machine) {
  const InstanceRecord& record = machine.record;
  if (!machine.launched || machine.orphaned || record.held_by_breaker ||
      *machine.unhealthy_since - record.phase_since >= kProvenAfter) {
    return;
  }
  // One may be chance.
  if (++round.state.early_deaths[record.node_type] < 2) return;
  BackOffType(round, record.node_type,
              absl::UnknownError(absl::StrCat(
                  record.id, " lost Ray just after it joined, as the node before it did")),
              record.created_at);
}

void NoteSurvivors(Round& round) {
  State& state = round.state;
  if (state.early_deaths.empty()) return;
  for (const auto& [id, machine] : state.machines) {
    const InstanceRecord& record = machine.record;
    const absl::Duration uptime = round.now - record.phase_since;
    // A node that was proven long ago says nothing of those that are launched now.
    const bool is_just_proven = record.phase == Phase::kRunning && !machine.IsLeaving() &&
                                uptime >= kProvenAfter && uptime < 2 * kProvenAfter;
    if (is_just_proven || record.cause == ExitCause::kIdle) {
      if (state.early_deaths.erase(record.node_type) > 0) ForgiveType(round, machine);
    }
  }
}

}  // namespace autoscaler::reconciler
