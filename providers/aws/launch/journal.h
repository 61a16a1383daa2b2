#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace autoscaler::aws {

// One EC2 call of a launch: it either restarts stopped machines or runs new ones.
struct LaunchStep {
  std::vector<std::string> restart;
  // Empty if the node config decides.
  std::string subnet;
  int64_t min_count = 0;
  int64_t max_count = 0;
};

struct LaunchRecord {
  std::vector<std::string> instance_ids;
  // The step that was sent, or is about to be, and has no answer yet.
  std::optional<LaunchStep> in_doubt;
};

// The progress of recent launches, one file per request. A client token deduplicates only an
// identical call, and tags show up late, so a retried launch needs this record to repeat the same
// call. Threads may share the journal as long as they work on different requests.
class LaunchJournal {
 public:
  explicit LaunchJournal(const std::filesystem::path& state_dir)
      : dir_(state_dir / "aws-launches") {}

  // Empty if the request is new, or its file is damaged.
  LaunchRecord Read(absl::string_view request_id) const;
  absl::Status Write(absl::string_view request_id, const LaunchRecord& record) const;

  // The instances that listings may still miss.
  std::set<std::string> RecentInstances() const;

  // Drops the records of requests whose tags have long been visible.
  void Prune() const;

 private:
  std::filesystem::path PathOf(absl::string_view request_id) const;

  std::filesystem::path dir_;
};

}  // namespace autoscaler::aws
