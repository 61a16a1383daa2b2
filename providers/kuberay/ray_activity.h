#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace autoscaler::kuberay {

// Whether anyone uses Ray. Two equal answers mean that no driver has come and gone between them.
struct RayActivity {
  bool has_job = false;
  std::string head_pod;
  std::string session_name;
  uint64_t last_job_end_ms = 0;

  bool operator==(const RayActivity&) const = default;
};

using AskRay = std::function<absl::StatusOr<RayActivity>(
    const std::string& gcs_address, const std::string& head_pod, absl::Time deadline)>;

// Asks a real GCS, from one thread at a time. An answer without a job is an error unless Ray runs
// in `head_pod`: the GCS of another cluster says nothing of this one.
AskRay AskRayOverGrpc();

}  // namespace autoscaler::kuberay
