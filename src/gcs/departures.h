#pragma once

#include <map>
#include <optional>
#include <string>

#include "gcs/client.h"

namespace autoscaler::gcs {

// What snapshots leave out about raylets that go: a drain's deadline, and the cause of a death. Ray
// gives the reason for a drain only once the raylet is dead.
class Departures {
 public:
  explicit Departures(Client& gcs) : gcs_(gcs) {}

  // Asks the GCS once for each such raylet. If that fails, the next snapshot asks again.
  void AddTo(Snapshot& snapshot, absl::Time deadline);

 private:
  struct Death {
    bool was_drained = false;
    std::string reason;
  };

  void AddDeadlines(Snapshot& snapshot, absl::Time deadline);
  void AddDeaths(Snapshot& snapshot, absl::Time deadline);

  Client& gcs_;
  // By node id, for the raylets of the last snapshot.
  std::map<std::string, std::optional<absl::Time>> deadlines_;
  std::map<std::string, Death> deaths_;
};

}  // namespace autoscaler::gcs
