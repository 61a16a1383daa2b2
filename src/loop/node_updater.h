#pragma once

#include <set>
#include <utility>

#include "loop/environment.h"

namespace autoscaler::loop {

// Calls UpdateWorker for each running worker every few seconds, and adds each failure to `inputs`.
class NodeUpdater {
 public:
  NodeUpdater(Environment& environment, std::vector<reconciler::Input>& inputs)
      : environment_(environment), inputs_(inputs) {}

  void Poll(const reconciler::State& state, const std::shared_ptr<const ActiveConfig>& active,
            absl::Time now);
  void Cancel() { std::exchange(stop_, std::stop_source()).request_stop(); }

 private:
  Environment& environment_;
  std::vector<reconciler::Input>& inputs_;
  absl::Time polled_at_ = absl::InfinitePast();
  std::stop_source stop_;
  // The instance ids of the workers that are being updated.
  std::set<std::string> under_way_;
};

}  // namespace autoscaler::loop
