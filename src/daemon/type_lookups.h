#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "daemon/executor.h"

namespace autoscaler::daemon {

// Asks the provider about node types, many at once and in the background, and keeps its answers. A
// lookup that fails never erases what an earlier one gave for the same machine.
class TypeLookups {
 public:
  // Starts a lookup for each type that is new, has changed, or whose answer is old at `now`, and
  // waits for those for at most `patience`.
  void Refresh(const Policy& policy, const std::shared_ptr<Provider>& provider, absl::Time now,
               absl::Duration patience);

  // Unset until the provider has answered for the type's machine.
  std::optional<TypeFacts> FactsOf(const std::string& node_type) const;
  // Whether a type without any answer has had its first lookup under way for only a short while.
  bool AwaitsFirstAnswer(absl::Time now) const;

  // False if some lookup is still running at the deadline.
  bool Stop(absl::Time deadline) { return executor_.Stop(deadline); }

 private:
  struct Entry {
    // What was asked, and of whom.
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

  mutable std::mutex mutex_;
  std::condition_variable answered_;
  // By node type. A type that has left the config stays for a while, in case it comes back.
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  // Last, so that its threads end before what they use.
  Executor executor_{32};
};

}  // namespace autoscaler::daemon
