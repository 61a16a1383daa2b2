#include "daemon/config_source.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "model/looked_up_prices.h"
#include "model/status_macros.h"
#include "model/type_facts.h"
#include "support/cluster_paths.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kQuestionTimeout = absl::Seconds(30);

// An edit of the region, say, would leave machines running that nobody lists any more.
absl::Status CheckNoneLeftBehind(Provider& before, Provider& after) {
  ASSIGN_OR_RETURN(const auto listed_before, before.List(absl::Now() + kQuestionTimeout));
  ASSIGN_OR_RETURN(const auto listed_after, after.List(absl::Now() + kQuestionTimeout));
  for (const Instance& instance : listed_before) {
    if (std::ranges::find(listed_after, instance.id, &Instance::id) != listed_after.end()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the edited provider section would lose track of ", instance.id,
                     "; undo the edit and remove that machine first"));
  }
  return absl::OkStatus();
}

// Prices that `up` has looked up are no reason for a new provider.
Value ProviderSettings(const config::ClusterConfig& config) {
  Value section = config.resolved["provider"];
  section.Erase(kLookedUpPricesKey);
  return section;
}

void WarnOfUnpricedTypes(const Policy& policy) {
  for (const NodeType& type : policy.node_types) {
    if (!policy.max_price_per_hour || type.price_per_hour || type.max_workers == 0) continue;
    spdlog::warn(
        "{} is not launched: its price is unknown, so max_price_per_hour cannot count it; set its "
        "price_per_hour",
        type.name);
  }
}

void LogWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) spdlog::warn("{}", warning);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Deployment>> ConfigSource::Start() {
  ASSIGN_OR_RETURN(provider_, MakeProvider(accepted_));
  LogWarnings(accepted_.warnings);
  options_.on_config(accepted_);
  return Deploy(absl::Now());
}

absl::StatusOr<std::shared_ptr<const Deployment>> ConfigSource::Refresh(absl::Time now) {
  ASSIGN_OR_RETURN(config::ClusterConfig loaded, options_.load_config());
  if (loaded.resolved == accepted_.resolved) {
    candidate_.reset();
  } else if (candidate_ != loaded.resolved) {
    // A file that is being written can be valid and yet lack its last node types.
    candidate_ = std::move(loaded.resolved);
  } else {
    RETURN_IF_ERROR(Accept(std::move(loaded)));
  }
  return Deploy(now);
}

absl::Status ConfigSource::Accept(config::ClusterConfig edited) {
  if (edited.cluster_name != accepted_.cluster_name ||
      edited.provider_type != accepted_.provider_type) {
    return absl::InvalidArgumentError(
        "cluster_name and provider.type cannot change while the cluster runs; undo the edit");
  }
  if (ProviderSettings(edited) != ProviderSettings(accepted_)) {
    ASSIGN_OR_RETURN(std::shared_ptr<Provider> provider, MakeProvider(edited));
    RETURN_IF_ERROR(CheckNoneLeftBehind(*provider_, *provider));
    provider_ = std::move(provider);
  }
  accepted_ = std::move(edited);
  options_.on_config(accepted_);
  spdlog::info("Reloaded the config");
  LogWarnings(accepted_.warnings);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Provider>> ConfigSource::MakeProvider(
    const config::ClusterConfig& config) const {
  return options_.make_provider(
      {.cluster_name = config.cluster_name,
       .config = config.resolved,
       .state_dir = ClusterPaths(config.cluster_name).dir(),
       .log = [](absl::string_view line) { spdlog::info("{}", std::string(line)); }});
}

std::shared_ptr<const Deployment> ConfigSource::Deploy(absl::Time now) {
  lookups_.Refresh(accepted_.policy, provider_, now, patience_);
  // Asked before the facts are read, so that an answer between the two cannot end the wait unseen.
  Deployment next{accepted_, provider_, lookups_.AwaitsFirstAnswer(now)};
  for (NodeType& type : next.config.policy.node_types) {
    const std::optional<TypeFacts> facts = lookups_.FactsOf(type.name);
    type = WithFacts(type, facts.value_or(TypeFacts()));
    type.undescribed = !facts;
    if (type.price_per_hour) continue;
    type.price_per_hour = LookedUpPrice(accepted_.resolved["provider"][kLookedUpPricesKey], type);
  }
  if (!current_ || current_->config.policy != next.config.policy ||
      current_->config.resolved != next.config.resolved ||
      current_->awaits_type_facts != next.awaits_type_facts) {
    if (!next.awaits_type_facts) WarnOfUnpricedTypes(next.config.policy);
    current_ = std::make_shared<const Deployment>(std::move(next));
  }
  return current_;
}

}  // namespace autoscaler::daemon
