#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/instance.h"
#include "autoscaler/policy.h"

namespace autoscaler::config {

// Something of a cluster's that costs money, or will without anyone's doing.
struct BilledThing {
  // "machine", "disk" or "spot_request".
  std::string kind;
  std::string id;
  // Why it is billed, as a phrase: "the stopped machine i-1 keeps it".
  std::string reason;
};

struct Bill {
  std::vector<BilledThing> things;
  // Why `things` may lack some.
  absl::Status gap;
};

// What `up` and `down` ask of a cloud beyond its machines that run. A Provider may implement it
// too.
class CloudAccount {
 public:
  virtual ~CloudAccount() = default;

  // Provider::List, and from the same listing the machines that the cloud has stopped and will
  // start again. Those have an `interruption`, and Provider::Terminate ends them for good.
  virtual absl::StatusOr<std::vector<Instance>> ListWithInterrupted(absl::Time deadline) = 0;

  virtual Bill ListBilled(absl::Time deadline) = 0;

  // What `uname -m` would print on a machine of this prepared type; unset if the cloud does not
  // say. Fails if the type's image is for another architecture.
  virtual absl::StatusOr<std::optional<std::string>> Architecture(const NodeType& type,
                                                                  absl::Time deadline) = 0;
};

}  // namespace autoscaler::config
