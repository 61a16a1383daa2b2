#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"
#include "proto/plugin.grpc.pb.h"
#include "providers/plugin_host/plugin_provider.h"
#include "support/subprocess.h"

namespace autoscaler::plugin {

// One run of a plugin, connected and past its handshake. Safe to use from several threads.
class PluginProcess {
 public:
  // An error quotes the last line that the plugin printed.
  static absl::StatusOr<std::unique_ptr<PluginProcess>> Start(const PluginProgram& program,
                                                              const ProviderContext& context,
                                                              std::stop_token stop = {});
  ~PluginProcess();

  const ProviderInfo& info() const { return info_; }
  v1::Provider::Stub& stub() { return *stub_; }
  ChildProcess& child() { return *child_; }

  // Adds `waited` to the time that calls of `method` have gone unanswered since the plugin last
  // answered one, and returns the total.
  absl::Duration NoteSilence(const std::string& method, absl::Duration waited);
  void NoteAnswer(const std::string& method);

 private:
  PluginProcess() = default;

  absl::Status Spawn(const PluginProgram& program, const ProviderContext& context);
  absl::Status Connect(absl::Time deadline, std::stop_token stop);
  absl::Status Handshake(const ProviderContext& context, absl::Time deadline, std::stop_token stop);
  std::filesystem::path Socket() const { return folder_ / "socket"; }
  void Remember(absl::string_view line);
  absl::Status FailedStart(absl::string_view what);

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::string last_line_;
  std::map<std::string, absl::Duration> silence_;
  std::unique_ptr<ChildProcess> child_;
  std::unique_ptr<v1::Provider::Stub> stub_;
  ProviderInfo info_;
};

}  // namespace autoscaler::plugin
