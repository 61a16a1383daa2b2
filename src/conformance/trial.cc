#include "conformance/trial.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::conformance {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(20);
constexpr absl::Duration kLongestPause = absl::Seconds(2);

}  // namespace

Ids IdsOf(const Listing& instances) {
  Ids ids;
  for (const Instance& instance : instances) ids.insert(instance.id);
  return ids;
}

ConformanceRun::ConformanceRun(const Subject& subject, std::unique_ptr<Provider> provider)
    : subject_(subject),
      provider_(std::move(provider)),
      info_(provider_->Describe()),
      lag_(subject.listing_lag.value_or(info_.listing_lag)) {}

absl::StatusOr<Listing> ConformanceRun::List(Provider& through) {
  auto listing = Timed([&](absl::Time deadline) { return through.List(deadline); });
  RETURN_IF_ERROR(WithContext(listing.status(), "List failed"));
  return listing;
}

absl::StatusOr<LaunchResult> ConformanceRun::Launch(Provider& through,
                                                    const LaunchRequest& request) {
  auto result = Timed([&](absl::Time deadline) { return through.Launch(request, deadline); });
  if (!result.ok()) {
    unsure_until_ = SteadyNow() + lag_;
    return WithContext(result.status(),
                       absl::StrCat("Launch failed (", Name(KindOf(result.status())), ")"));
  }
  ever_launched_.merge(IdsOf(result->instances));
  return result;
}

absl::Status ConformanceRun::Terminate(Provider& through, const std::vector<std::string>& ids) {
  return WithContext(Timed([&](absl::Time deadline) { return through.Terminate(ids, deadline); }),
                     "Terminate failed");
}

void ConformanceRun::Pause(absl::Duration duration) const {
  const absl::Time end = SteadyNow() + duration;
  while (SteadyNow() < end && !subject_.stop.stop_requested()) absl::SleepFor(kFirstPause);
}

absl::Status ConformanceRun::Await(absl::Duration limit, const ListingCheck& check) {
  const absl::Time end = SteadyNow() + limit;
  for (absl::Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const bool last_chance = SteadyNow() >= end || subject_.stop.stop_requested();
    const absl::StatusOr<Listing> listing = List(*provider_);
    absl::Status outcome = listing.ok() ? check(*listing) : listing.status();
    if (outcome.ok() || last_chance) return outcome;
    Pause(std::min(pause, end - SteadyNow()));
  }
}

absl::Status ConformanceRun::MatchesAlive(const Listing& listing) const {
  const Ids listed = IdsOf(listing);
  if (listed.size() != listing.size()) return absl::InternalError("an id is listed twice");
  for (const std::string& id : alive_) {
    if (!listed.contains(id)) return absl::InternalError(absl::StrCat(id, " is not listed"));
  }
  for (const std::string& id : listed) {
    if (!alive_.contains(id)) {
      return absl::InternalError(absl::StrCat(id, " is listed, and should not be"));
    }
  }
  return absl::OkStatus();
}

absl::Status ConformanceRun::ExpectNoChange() {
  Pause(lag_);
  ASSIGN_OR_RETURN(const Listing listing, List(*provider_));
  absl::Status outcome = MatchesAlive(listing);
  // One fault should break one rule, not all that follow.
  alive_ = IdsOf(listing);
  return outcome;
}

absl::StatusOr<Ids> ConformanceRun::CleanUp() {
  constexpr int kAttempts = 3;
  absl::SleepFor(unsure_until_ - SteadyNow());
  Ids doomed = ever_launched_;
  absl::StatusOr<Listing> listing = List(*provider_);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (listing.ok()) doomed.merge(IdsOf(*listing));
    if (!listing.ok()) absl::SleepFor(kLongestPause);
    // One at a time, since a faulty provider may give up on a batch. The listing decides success.
    for (const std::string& id : doomed) Terminate(*provider_, {id}).IgnoreError();
    const absl::Time end = SteadyNow() + lag_;
    for (absl::Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
      listing = List(*provider_);
      if (listing.ok() && listing->empty()) return Ids{};
      if (SteadyNow() >= end) break;
      absl::SleepFor(pause);
    }
  }
  RETURN_IF_ERROR(listing.status());
  return IdsOf(*listing);
}

}  // namespace autoscaler::conformance
