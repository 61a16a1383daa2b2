#include <algorithm>

#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "model/family.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

constexpr absl::Duration kLongestBackoff = absl::Minutes(10);
// A node that has run Ray for this long shows that its offering works.
constexpr absl::Duration kProvenAfter = absl::Minutes(1);

absl::Duration FirstBackoff(ErrorKind kind) {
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

void StartBackoff(Round& round, const OfferingKey& offering, const absl::Status& error,
                  absl::Time began_at, Backoffs& backoffs) {
  const std::optional<OfferingRef> failed = FindOfferingOrType(round.state.policy, offering);
  if (!failed) return;
  if (failed->family_offering()) return BackOffInFamily(round, *failed, error, began_at, backoffs);
  // An offering that is no longer listed is not launched again anyway.
  if (failed->key() != offering) return;
  const bool is_of_quota = KindOf(error) == ErrorKind::kQuota && !failed->quota().empty();
  ExtendBackoff(round, is_of_quota ? QuotaScope(failed->quota()) : offering, error, began_at,
                backoffs);
}

Backoff& ExtendBackoff(Round& round, const OfferingKey& scope, const absl::Status& error,
                       absl::Time began_at, Backoffs& backoffs) {
  constexpr int kMaxDoublings = 10;
  Backoff& backoff = backoffs.backoffs[scope];
  // A launch begun before the last failure is part of that failure, and does not double the pause.
  if (backoff.failures == 0 || began_at > backoff.since) {
    ++backoff.failures;
    backoff.since = round.now;
  }
  const ErrorKind kind = KindOf(error);
  const absl::Duration pause =
      FirstBackoff(kind) * (1 << std::min(backoff.failures - 1, kMaxDoublings));
  backoff.until = std::max(backoff.until, round.now + std::min(pause, kLongestBackoff));
  const absl::string_view first_line = error.message().substr(0, error.message().find('\n'));
  backoff.reason = kind == ErrorKind::kOutcomeUnknown ? std::string(first_line)
                                                      : absl::StrCat(Name(kind), ": ", first_line);
  round.needs_save = true;
  return backoff;
}

void ResetBackoff(const Round& round, const Node& joined, Backoffs& backoffs) {
  const InstanceRecord& record = joined.record;
  const std::optional<OfferingRef> offering = FindOffering(round.state.policy, record.Key());
  if (!offering || backoffs.early_deaths.contains(FamilyAsOne(record.Key()))) return;
  for (const OfferingKey& scope : offering->Scopes()) {
    const auto found = backoffs.backoffs.find(scope);
    if (found != backoffs.backoffs.end() && record.created_at > found->second.since &&
        round.now >= found->second.until) {
      backoffs.backoffs.erase(found);
    }
  }
  const auto troubles = backoffs.family_troubles.find(record.node_type);
  if (troubles != backoffs.family_troubles.end()) troubles->second.failed_instance_types.clear();
}

void NoteDeath(Round& round, const Node& node, Backoffs& backoffs) {
  const InstanceRecord& record = node.record;
  if (!node.launched || node.orphaned || record.held_by_breaker ||
      *node.unhealthy_since - node.joined_at >= kProvenAfter) {
    return;
  }
  // A single early death may be chance, so the backoff starts at the second.
  if (++backoffs.early_deaths[FamilyAsOne(record.Key())] < 2) return;
  StartBackoff(round, record.Key(),
               absl::UnknownError(absl::StrCat(
                   record.id, " lost Ray just after it joined, as the node before it did")),
               record.created_at, backoffs);
}

void NoteSurvivors(const Round& round, Backoffs& backoffs) {
  const State& state = round.state;
  if (state.early_deaths.empty()) return;
  for (const auto& [id, node] : state.nodes) {
    const InstanceRecord& record = node.record;
    const absl::Duration uptime = round.now - node.joined_at;
    // Only recent nodes count: an old node says nothing about the nodes that are launched now.
    const bool is_just_proven = record.phase == Phase::kRunning && !node.IsLeaving() &&
                                uptime >= kProvenAfter && uptime < 2 * kProvenAfter;
    if (is_just_proven || record.cause == RemovalCause::kIdle) {
      if (backoffs.early_deaths.erase(FamilyAsOne(record.Key())) > 0)
        ResetBackoff(round, node, backoffs);
    }
  }
}

}  // namespace autoscaler::reconciler
