#include "daemon/type_lookups.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "model/launched_as.h"

namespace autoscaler::daemon {
namespace {

constexpr absl::Duration kLookupTimeout = absl::Seconds(30);
// Longer than AWS waits for a Price List API that is out of reach.
constexpr absl::Duration kFirstAnswerWait = absl::Seconds(15);
// Spot prices move.
constexpr absl::Duration kFactsLifetime = absl::Hours(1);
constexpr absl::Duration kFactsRetry = absl::Minutes(1);

// A provider need not look up a price that the type declares.
bool IsSameQuestion(const NodeType& a, const NodeType& b) {
  return SpecHash(a) == SpecHash(b) && a.price_per_hour.has_value() == b.price_per_hour.has_value();
}

}  // namespace

void TypeLookups::Refresh(const Policy& policy, const std::shared_ptr<Provider>& provider,
                          absl::Time now, absl::Duration patience) {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Entry>> started;
  for (const NodeType& type : policy.node_types) {
    const std::shared_ptr<Entry> entry = EntryFor(type, provider, now);
    if (entry->is_under_way || now < entry->expires_at) continue;
    entry->is_under_way = true;
    started.push_back(entry);
    executor_.Submit([this, entry, provider, type, now,
                      has_budget = policy.max_price_per_hour.has_value()] {
      Record(*entry, provider->DescribeType(type, absl::Now() + kLookupTimeout), has_budget, now);
    });
  }
  std::erase_if(entries_, [&](const auto& named) {
    return named.second->expires_at + kFactsLifetime < now && !policy.FindType(named.first);
  });
  answered_.wait_for(lock, absl::ToChronoNanoseconds(patience), [&] {
    return std::ranges::none_of(started, [](const auto& entry) { return entry->is_under_way; });
  });
}

std::shared_ptr<TypeLookups::Entry> TypeLookups::EntryFor(const NodeType& type,
                                                          const std::shared_ptr<Provider>& provider,
                                                          absl::Time now) {
  const auto own = entries_.find(type.name);
  if (own != entries_.end() && own->second->provider.lock() == provider &&
      IsSameQuestion(own->second->type, type)) {
    return own->second;
  }
  auto entry =
      std::make_shared<Entry>(Entry{.type = type, .provider = provider, .first_asked_at = now});
  // What was said of the same machine stands in, be it under this name or before a rename.
  const auto stand_in = [&](const Entry& other) {
    const bool is_same = other.type.name == type.name ? other.type.node_config == type.node_config
                                                      : IsSameQuestion(other.type, type);
    if (is_same && !entry->facts) entry->facts = other.facts;
  };
  if (own != entries_.end()) stand_in(*own->second);
  for (const auto& [name, other] : entries_) {
    if (other->facts) stand_in(*other);
  }
  return entries_[type.name] = entry;
}

void TypeLookups::Record(Entry& entry, absl::StatusOr<TypeFacts> answer, bool has_budget,
                         absl::Time asked_at) {
  const std::scoped_lock lock(mutex_);
  entry.is_under_way = false;
  entry.expires_at = asked_at + kFactsRetry;
  answered_.notify_all();
  if (!answer.ok()) {
    entry.has_failed = true;
    spdlog::warn("Cannot ask the provider about {}: {}", entry.type.name,
                 std::string(answer.status().message()));
    return;
  }
  const TypeFacts before = entry.facts.value_or(TypeFacts());
  if (answer->warnings != before.warnings) {
    for (const std::string& warning : answer->warnings) spdlog::warn("{}", warning);
  }
  // An old price holds the budget better than none.
  if (!answer->price_per_hour) answer->price_per_hour = before.price_per_hour;
  // Under a budget, the type is not launched until a price is found.
  const bool is_held_back = has_budget && !answer->price_per_hour && !entry.type.price_per_hour;
  if (!is_held_back || answer->warnings.empty()) entry.expires_at = asked_at + kFactsLifetime;
  entry.facts = *std::move(answer);
}

std::optional<TypeFacts> TypeLookups::FactsOf(const std::string& node_type) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(node_type);
  return found == entries_.end() ? std::nullopt : found->second->facts;
}

bool TypeLookups::AwaitsFirstAnswer(absl::Time now) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_, [&](const auto& named) {
    const Entry& entry = *named.second;
    return entry.is_under_way && !entry.facts && !entry.has_failed &&
           absl::AbsDuration(now - entry.first_asked_at) < kFirstAnswerWait;
  });
}

}  // namespace autoscaler::daemon
