#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "autoscaler/provider.h"
#include "model/drain.h"
#include "model/records.h"

// The reconciler's commands. Each is answered by an input in inputs.h: Save by SaveFinished, etc.
namespace autoscaler::reconciler {

// One Save runs at a time. A Launch is commanded only after its record has been saved.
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

// Ends the actor's process between two calls, if it is still on the raylet. Ray starts it again.
struct RestartActor {
  std::string node_id;
  std::string actor_id;
};

// Also ends any setup of these instances.
struct Terminate {
  std::vector<std::string> instance_ids;
};

struct State;

// Answered by RunPlan, on any thread. Nothing else has the copy.
struct PlanInBackground {
  std::shared_ptr<State> copy;
};

using Command =
    std::variant<Save, Launch, SetUpNode, Drain, RestartActor, Terminate, PlanInBackground>;

}  // namespace autoscaler::reconciler
