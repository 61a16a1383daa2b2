#include "providers/aws/client/credentials.h"

#include <algorithm>

#include "autoscaler/provider_error.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

constexpr absl::Duration kRenewAhead = absl::Minutes(10);
// A source may go on giving the same credentials until shortly before they expire.
constexpr absl::Duration kRenewalPause = absl::Seconds(30);

}  // namespace

absl::StatusOr<Credentials> CredentialCache::Get(absl::Time now, absl::Time deadline) {
  const std::unique_lock lock(mutex_, TimeLeft(deadline));
  if (!lock) return ProviderError(ErrorKind::kTransient, "timed out waiting for AWS credentials");
  const bool valid = current_ && now < current_->expiry;
  if (valid && now < renew_at_) return *current_;
  absl::StatusOr<Credentials> fresh = source_(deadline);
  if (!fresh.ok() && !valid) return fresh;
  if (fresh.ok()) current_ = *std::move(fresh);
  renew_at_ = std::max(current_->expiry - kRenewAhead, now + kRenewalPause);
  return *current_;
}

void CredentialCache::Invalidate(absl::Time deadline) {
  const std::unique_lock lock(mutex_, TimeLeft(deadline));
  if (lock) renew_at_ = absl::InfinitePast();
}

}  // namespace autoscaler::aws
