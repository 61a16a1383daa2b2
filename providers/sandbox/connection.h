#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "autoscaler/provider.h"
#include "simulator/world/hardware.h"

namespace grpc {
class Channel;
}

namespace autoscaler::sandbox {

// Calls to the control service of a running sandbox, from any thread.
class Connection {
 public:
  explicit Connection(const std::string& address);

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) const;
  absl::StatusOr<LaunchResult> Launch(const Tags& tags, const world::Hardware& hardware,
                                      int64_t count, absl::Time deadline) const;
  // The actions are those of actions.cc.
  absl::StatusOr<Value> Act(const std::string& name, const Value& arguments,
                            absl::Time deadline) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace autoscaler::sandbox
