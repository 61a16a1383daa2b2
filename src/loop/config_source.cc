#include "loop/config_source.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "catalog/looked_up_prices.h"
#include "config/provider_descriptor.h"
#include "config/steps/family_keys.h"
#include "config/steps/node_types.h"
#include "model/status_macros.h"

namespace autoscaler::loop {

namespace {

constexpr absl::Duration kQuestionTimeout = absl::Seconds(30);
constexpr absl::Duration kFirstRetryPause = absl::Seconds(2);
constexpr absl::Duration kLongestRetryPause = absl::Minutes(10);

bool IsSame(const ConfigPtr& a, const ConfigPtr& b) {
  return a == b || (a && b && a->resolved == b->resolved && a->policy == b->policy);
}

// An edit of the region, say, would leave machines running that nobody lists any more.
absl::Status CheckNoneLeftBehind(Provider& before, Provider& after, absl::Time deadline) {
  ASSIGN_OR_RETURN(const auto listed_before, before.List(deadline));
  ASSIGN_OR_RETURN(const auto listed_after, after.List(deadline));
  for (const Instance& instance : listed_before) {
    if (std::ranges::find(listed_after, instance.id, &Instance::id) != listed_after.end()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the edited provider section would lose track of ", instance.id,
                     "; undo the edit and remove that machine first"));
  }
  return absl::OkStatus();
}

// The config without the keys that only steer scaling. If this changes, a new Provider is needed.
Value SeenByProvider(const config::ClusterConfig& config) {
  Value seen = config.resolved;
  seen.Edit("provider").Erase(catalog::kLookedUpPricesKey);
  if (config.provider().follows_edits) return Value::Map{{"provider", seen["provider"]}};
  for (const char* key : {"autostop_minutes", "notify", "schedules", "max_workers",
                          "max_price_per_hour", "upscaling_speed", "idle_timeout_minutes",
                          "consolidation", "protected_actors", "max_node_age_minutes"}) {
    seen.Erase(key);
  }
  config::EditNodeTypes(seen, [](const std::string& /*name*/, Value& type) {
    for (const char* key : {"min_workers", "max_workers", "spare_workers", "idle_timeout_s",
                            "boot_timeout_s", "price_per_hour", "priority", "launch_for_cpu_work",
                            "consolidation", "max_node_age_minutes"}) {
      type.Erase(key);
    }
    for (const char* key : config::kFamilyKeys) type.Erase(key);
  });
  return seen;
}

}  // namespace

absl::StatusOr<ConfigSource::Accepted> ConfigSource::Refresh() {
  ASSIGN_OR_RETURN(const ConfigPtr loaded, environment_.LoadConfig());
  if (IsSame(loaded, accepted_.config)) {
    candidate_.reset();
  } else if (!IsSame(loaded, candidate_)) {
    // Wait for a second read: a half-written file can be valid, yet lack its last node types.
    candidate_ = loaded;
    retry_at_ = absl::InfinitePast();
    retry_pause_ = kFirstRetryPause;
  } else {
    if (environment_.Now() < retry_at_) return refusal_;
    refusal_ = Accept(loaded);
    // An invalid edit is never retried. A provider error may pass, so it is retried with backoff.
    retry_at_ = absl::IsInvalidArgument(refusal_) ? absl::InfiniteFuture()
                                                  : environment_.Now() + retry_pause_;
    retry_pause_ = std::min(2 * retry_pause_, kLongestRetryPause);
    RETURN_IF_ERROR(refusal_);
  }
  return accepted_;
}

absl::Status ConfigSource::Accept(const ConfigPtr& edited) {
  if (edited->cluster_name != accepted_.config->cluster_name ||
      edited->provider_type != accepted_.config->provider_type) {
    return absl::InvalidArgumentError(
        "cluster_name and provider.type cannot change while the cluster runs; undo the edit");
  }
  const Value before = SeenByProvider(*accepted_.config);
  const Value after = SeenByProvider(*edited);
  if (before != after) {
    ASSIGN_OR_RETURN(std::shared_ptr<Provider> provider, environment_.MakeProvider(*edited));
    if (before["provider"] != after["provider"]) {
      RETURN_IF_ERROR(CheckNoneLeftBehind(*accepted_.provider, *provider,
                                          environment_.Now() + 2 * kQuestionTimeout));
    }
    accepted_.provider = std::move(provider);
  }
  accepted_.config = edited;
  candidate_.reset();
  environment_.KeepConfig(*edited);
  return absl::OkStatus();
}

}  // namespace autoscaler::loop
