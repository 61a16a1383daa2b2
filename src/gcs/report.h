#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/snapshot.h"

namespace autoscaler::gcs {

// What `ray status` and Ray's dashboard show of the autoscaler.
struct Report {
  struct Requested {
    std::string node_type;
    int64_t count = 0;
    absl::Time at;
  };
  struct Booting {
    std::string node_type;
    std::string instance_id;
    std::string ip;
    std::string details;
  };
  struct Failed {
    std::string node_type;
    int64_t count = 0;
    std::string reason;
    absl::Time at;
  };

  std::vector<Requested> requested;
  std::vector<Booting> booting;
  std::vector<Failed> failed;
  // Only demand that no node type could ever fit, because Ray may cancel these tasks.
  Demand infeasible;
};

// Identifies the report that the GCS currently holds.
struct ReportStamp {
  int64_t version = 0;
  // Ray's autoscaler sets this to a counter that grows; we leave it zero.
  int64_t last_seen_state = 0;
};

}  // namespace autoscaler::gcs
