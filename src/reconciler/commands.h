#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "autoscaler/provider.h"
#include "model/drain.h"
#include "model/records.h"

// What the reconciler asks for. Each is answered by the input of the like name.
namespace autoscaler::reconciler {

// One at a time. A launch is commanded only after a save that holds it has succeeded.
struct Save {
  Records records;
};

struct Launch {
  LaunchRequest request;
};

// Prepares a running machine and starts Ray on it.
struct SetUpNode {
  Instance worker;
  Instance head;
  uint64_t job = 0;
};

struct Drain {
  std::string instance_id;
  DrainRequest request;
};

// Also ends any setup of these instances.
struct Terminate {
  std::vector<std::string> instance_ids;
};

using Command = std::variant<Save, Launch, SetUpNode, Drain, Terminate>;

}  // namespace autoscaler::reconciler
