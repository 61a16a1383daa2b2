#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"
#include "support/subprocess.h"

namespace autoscaler::plugin {

// A program that serves proto/plugin.proto.
struct PluginProgram {
  // The plugin's name in logs and errors.
  std::string name;
  // Called for each start, with an empty private folder that lasts as long as the process.
  std::function<absl::StatusOr<ProcessSpec>(const std::filesystem::path& folder)> command;
};

// Starts the program, and starts it again whenever it ends or hangs. Calls fail in between.
absl::StatusOr<std::unique_ptr<Provider>> HostPlugin(PluginProgram program,
                                                     const ProviderContext& context);

// The provider of `type: plugin`, whose program is `provider.command`.
absl::StatusOr<std::unique_ptr<Provider>> MakePluginProvider(const ProviderContext& context);

config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::plugin
