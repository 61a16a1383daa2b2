#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "conformance/conformance.h"
#include "support/clock.h"

namespace autoscaler::conformance {

using Ids = std::set<std::string>;
using Listing = std::vector<Instance>;
using ListingCheck = std::function<absl::Status(const Listing&)>;

Ids IdsOf(const Listing& instances);

// One run of the rules: what it has launched so far, and the calls that rules are made of.
class ConformanceRun {
 public:
  struct Launched {
    LaunchRequest request;
    Listing instances;
  };

  ConformanceRun(const Subject& subject, std::unique_ptr<Provider> provider);

  const Subject& subject() const { return subject_; }
  Provider& provider() { return *provider_; }
  const ProviderInfo& info() const { return info_; }
  // The workers' launch is the last.
  std::vector<Launched>& launches() { return launches_; }
  // The ids that the provider should list now.
  Ids& alive() { return alive_; }
  int late_calls() const { return late_calls_; }

  // Gives `call` a deadline, and notes if it is overrun. Safe on any thread.
  template <typename Call>
  auto Timed(Call call) {
    const absl::Time deadline = SteadyNow() + subject_.call_timeout;
    auto result = call(deadline);
    if (SteadyNow() > deadline + kGrace) ++late_calls_;
    return result;
  }

  absl::StatusOr<Listing> List(Provider& through);
  absl::StatusOr<LaunchResult> Launch(Provider& through, const LaunchRequest& request);
  absl::Status Terminate(Provider& through, const std::vector<std::string>& ids);

  // Lists until `check` passes, or until it fails on a listing begun after `limit`.
  absl::Status Await(absl::Duration limit, const ListingCheck& check);
  absl::Status AwaitWithinLag(const ListingCheck& check) { return Await(lag_, check); }
  // Whether the listing shows exactly the ids in alive().
  absl::Status MatchesAlive(const Listing& listing) const;
  // Waits out the listing lag, then checks MatchesAlive on a fresh listing.
  absl::Status ExpectNoChange();

  // Terminates everything that was launched or is listed, and returns the ids still listed.
  absl::StatusOr<Ids> CleanUp();

 private:
  static constexpr absl::Duration kGrace = absl::Seconds(5);

  void Pause(absl::Duration duration) const;

  const Subject& subject_;
  std::unique_ptr<Provider> provider_;
  ProviderInfo info_;
  absl::Duration lag_;
  std::vector<Launched> launches_;
  Ids alive_;
  Ids ever_launched_;
  // Until this time, listings may still miss the instances of a launch that returned an error.
  absl::Time unsure_until_ = absl::InfinitePast();
  std::atomic<int> late_calls_ = 0;
};

}  // namespace autoscaler::conformance
