#include "loop/type_lookups.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/launched_as.h"

namespace autoscaler::loop {
namespace {

// Longer than AWS waits for a Price List API that is out of reach.
constexpr absl::Duration kFirstAnswerWait = absl::Seconds(15);
// Spot prices move.
constexpr absl::Duration kFactsLifetime = absl::Hours(1);
constexpr absl::Duration kFactsRetry = absl::Minutes(1);

// A provider need not look up a price that the type declares.
bool IsSameQuestion(const NodeType& a, const NodeType& b) {
  return SpecHash(a) == SpecHash(b) && a.family == b.family &&
         a.price_per_hour.has_value() == b.price_per_hour.has_value();
}

}  // namespace

void TypeLookups::Refresh(const Policy& declared, const std::shared_ptr<Provider>& provider) {
  const absl::Time now = environment_.Now();
  const bool has_budget = declared.max_price_per_hour.has_value();
  next_expiry_ = absl::InfiniteFuture();
  for (const NodeType& type : declared.node_types) {
    const std::shared_ptr<Entry> entry = EntryFor(type, provider, now);
    if (entry->is_under_way) continue;
    if (now < entry->expires_at) {
      next_expiry_ = std::min(next_expiry_, entry->expires_at);
      continue;
    }
    entry->is_under_way = true;
    environment_.Submit(Lane::kLookup, [=, this, &environment = environment_] {
      return [=, this,
              answer = provider->DescribeType(type, environment.Now() + LookupTimeout(type))] {
        Record(*entry, answer, has_budget, now);
        next_expiry_ = std::min(next_expiry_, entry->expires_at);
        on_answer_();
      };
    });
  }
  std::erase_if(entries_, [&](const auto& named) {
    return named.second->expires_at + kFactsLifetime < now && !declared.FindType(named.first);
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
  // Until the lookup answers, reuse earlier facts about the same machine, even across a rename.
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
  entry.is_under_way = false;
  entry.expires_at = asked_at + kFactsRetry;
  if (!answer.ok()) {
    entry.has_failed = true;
    observer_.OnWarning(absl::StrCat("Cannot ask the provider about ", entry.type.name, ": ",
                                     answer.status().message()));
    return;
  }
  const TypeFacts before = entry.facts.value_or(TypeFacts());
  if (answer->warnings != before.warnings) {
    for (const std::string& warning : answer->warnings) observer_.OnWarning(warning);
  }
  // If the answer has no price, keep the old one: the budget can still be enforced with it.
  if (!answer->price_per_hour) answer->price_per_hour = before.price_per_hour;
  // Under a budget an unpriced type is not launched, so retry a failed price lookup soon.
  const auto is_priced = [](const Offering& one) { return one.price_per_hour.has_value(); };
  const bool is_held_back =
      has_budget && !answer->price_per_hour && !entry.type.price_per_hour &&
      (answer->offerings.empty() || !std::ranges::all_of(answer->offerings, is_priced));
  if (!is_held_back || answer->warnings.empty()) entry.expires_at = asked_at + kFactsLifetime;
  entry.facts = *std::move(answer);
}

void TypeLookups::AddTo(const Policy& declared, catalog::Facts& facts) const {
  for (const NodeType& type : declared.node_types) {
    if (const auto& answer = entries_.at(type.name)->facts) facts.types[type.name] = *answer;
  }
}

bool TypeLookups::AwaitsFirstAnswer() const {
  const absl::Time now = environment_.Now();
  return std::ranges::any_of(entries_, [&](const auto& named) {
    const Entry& entry = *named.second;
    return entry.is_under_way && !entry.type.family && !entry.facts && !entry.has_failed &&
           now - entry.first_asked_at < kFirstAnswerWait;
  });
}

}  // namespace autoscaler::loop
