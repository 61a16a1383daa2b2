#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"

// The rules of autoscaler/provider.h, checked against any provider.
namespace autoscaler::conformance {

enum class Verdict : uint8_t { kPassed, kFailed, kSkipped };

struct RuleResult {
  // "launch-is-idempotent"
  std::string rule;
  Verdict verdict = Verdict::kSkipped;
  // What went wrong, or why it was skipped.
  std::string detail;

  std::string ToString() const;
};

struct Report {
  // Every rule, in the order of checking.
  std::vector<RuleResult> results;
  // Instances that could not be removed afterwards.
  std::vector<std::string> leaked;

  std::vector<std::string> BrokenRules() const;
  bool ok() const { return BrokenRules().empty(); }
  // One line per rule.
  std::string ToString() const;
  Value ToValue() const;
};

struct Subject {
  // The cluster must have no instances. Otherwise the check fails and touches nothing.
  std::string cluster_name;
  // A new provider for the named cluster, as after a restart. Several are open at once.
  std::function<absl::StatusOr<std::unique_ptr<Provider>>(const std::string& cluster_name)> open;
  // One head is launched first, unless the type is left out.
  std::optional<NodeType> head_type;
  NodeType worker_type;
  int64_t workers = 2;
  // Whether `open` works for a second cluster, which must neither see nor harm the first.
  bool has_neighbours = true;
  // Overrides the provider's declared listing lag. Showing that a call changed nothing means
  // waiting out the lag, which a test against a fake without lag can skip.
  std::optional<absl::Duration> listing_lag;
  absl::Duration call_timeout = absl::Minutes(2);
  absl::Duration boot_timeout = absl::Minutes(10);
  std::function<void(const RuleResult&)> on_result = [](const RuleResult&) {};
  // A stop request skips the remaining rules, but not the cleanup.
  std::stop_token stop;
};

// Launches machines, and terminates them again whatever the outcome.
Report Check(const Subject& subject);

}  // namespace autoscaler::conformance
