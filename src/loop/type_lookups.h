#pragma once

#include <map>

#include "loop/environment.h"

namespace autoscaler::loop {

// A cloud lists its instance types and their prices in dozens of pages.
inline absl::Duration LookupTimeout(const NodeType& type) {
  return type.family ? absl::Minutes(2) : absl::Seconds(30);
}

// Asks the provider about node types, many at once and in the background, and keeps its answers. A
// lookup that fails never erases what an earlier one gave for the same machine.
class TypeLookups {
 public:
  // `on_answer` is called whenever a lookup has ended.
  TypeLookups(Environment& environment, Observer& observer, std::function<void()> on_answer)
      : environment_(environment), observer_(observer), on_answer_(std::move(on_answer)) {}

  // Starts a lookup for each type that is new, has changed, or whose answer is old.
  void Refresh(const Policy& declared, const std::shared_ptr<Provider>& provider);
  // When the next cached answer expires, and Refresh should be called again.
  absl::Time next_expiry() const { return next_expiry_; }

  // Adds the answers about the policy's types.
  void AddTo(const Policy& declared, catalog::Facts& facts) const;
  // Whether some type still awaits its first lookup. That wait ends after kFirstAnswerWait. A
  // family is not waited for: it launches nothing until it is listed, and the other types go on.
  bool AwaitsFirstAnswer() const;

 private:
  struct Entry {
    // The type that was looked up, and the provider that was asked.
    NodeType type;
    std::weak_ptr<Provider> provider;
    std::optional<TypeFacts> facts;
    absl::Time first_asked_at;
    absl::Time expires_at = absl::InfinitePast();
    bool is_under_way = false;
    bool has_failed = false;
  };

  std::shared_ptr<Entry> EntryFor(const NodeType& type, const std::shared_ptr<Provider>& provider,
                                  absl::Time now);
  void Record(Entry& entry, absl::StatusOr<TypeFacts> answer, bool has_budget, absl::Time asked_at);

  Environment& environment_;
  Observer& observer_;
  const std::function<void()> on_answer_;
  // By node type. A type that has left the config stays for a while, in case it comes back.
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  absl::Time next_expiry_ = absl::InfinitePast();
};

}  // namespace autoscaler::loop
