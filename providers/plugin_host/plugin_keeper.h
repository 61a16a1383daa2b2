#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "providers/plugin_host/plugin_process.h"

namespace autoscaler::plugin {

// Keeps one process of a plugin running. The next starts only when the last has ended, so that two
// never work on the same launch.
class PluginKeeper {
 public:
  PluginKeeper(PluginProgram program, ProviderContext context,
               std::unique_ptr<PluginProcess> first);

  const std::string& name() const { return program_.name; }

  // The running process. Waits for a restart, unless the last restart failed.
  absl::StatusOr<std::shared_ptr<PluginProcess>> Current(absl::Time deadline);

  // Kills a process that has hung, so that the watcher starts a new one.
  void Replace(PluginProcess& process, absl::string_view reason);

 private:
  void Watch(std::stop_token stop);
  void Publish(std::shared_ptr<PluginProcess> process, absl::Status failure);

  const PluginProgram program_;
  const ProviderContext context_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Null during a restart. Only `watcher_` changes it.
  std::shared_ptr<PluginProcess> process_;
  absl::Status failure_;
  std::jthread watcher_;
};

}  // namespace autoscaler::plugin
