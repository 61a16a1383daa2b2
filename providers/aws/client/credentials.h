#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace autoscaler::aws {

struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
  absl::Time expiry = absl::InfiniteFuture();
};

// Fetches credentials when they are first needed, and again before they expire. Thread-safe.
class CredentialCache {
 public:
  using Source = std::function<absl::StatusOr<Credentials>(absl::Time deadline)>;

  explicit CredentialCache(Source source) : source_(std::move(source)) {}

  // If renewing fails, the old credentials serve for as long as they are valid.
  absl::StatusOr<Credentials> Get(absl::Time now, absl::Time deadline);

  // Makes the next Get fetch again. Call it after AWS has rejected the credentials.
  void Invalidate(absl::Time deadline);

 private:
  const Source source_;
  std::timed_mutex mutex_;
  std::optional<Credentials> current_;
  absl::Time renew_at_ = absl::InfinitePast();
};

}  // namespace autoscaler::aws
