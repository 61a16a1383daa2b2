#pragma once

#include <map>

#include "loop/cordons.h"
#include "loop/environment.h"

namespace autoscaler::loop {

// Carries out the reconciler's commands, and adds the answer to each to `inputs`.
class CommandRunner {
 public:
  CommandRunner(Environment& environment, Observer& observer, const Cordons& cordons,
                std::vector<reconciler::Input>& inputs)
      : environment_(environment), observer_(observer), cordons_(cordons), inputs_(inputs) {}

  void Run(reconciler::Command command, const std::shared_ptr<const ActiveConfig>& active,
           const std::shared_ptr<Gcs>& gcs);

  // Cancels the setups that the reconciler no longer waits for.
  void CancelAbandonedSetups(const reconciler::State& state);
  void CancelAllSetups();

 private:
  struct RunningSetup {
    std::string instance_id;
    std::stop_source stop;
  };

  template <typename Work>
  void Submit(Lane lane, Work work);

  Environment& environment_;
  Observer& observer_;
  const Cordons& cordons_;
  std::vector<reconciler::Input>& inputs_;
  // By job number.
  std::map<uint64_t, RunningSetup> running_setups_;
};

}  // namespace autoscaler::loop
