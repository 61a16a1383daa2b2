#include "providers/plugin_host/plugin_keeper.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "support/clock.h"

namespace autoscaler::plugin {
namespace {

constexpr absl::Duration kFirstRestartPause = absl::Milliseconds(100);
constexpr absl::Duration kLongestRestartPause = absl::Seconds(30);
// A process that lasts this long was not part of a crash loop.
constexpr absl::Duration kHealthyLife = absl::Minutes(1);

}  // namespace

PluginKeeper::PluginKeeper(PluginProgram program, ProviderContext context,
                           std::unique_ptr<PluginProcess> first)
    : program_(std::move(program)),
      context_(std::move(context)),
      process_(std::move(first)),
      watcher_([this](std::stop_token stop) { Watch(stop); }) {}

absl::StatusOr<std::shared_ptr<PluginProcess>> PluginKeeper::Current(absl::Time deadline) {
  const auto running = [&] { return process_ != nullptr && !process_->child().Poll(); };
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, TimeLeft(deadline), [&] { return running() || !failure_.ok(); });
  if (running()) return process_;
  return ProviderError(ErrorKind::kTransient,
                       failure_.ok() ? absl::StrCat(name(), " is being restarted")
                                     : absl::StrCat(name(), " is down: ", failure_.message()));
}

void PluginKeeper::Replace(PluginProcess& process, absl::string_view reason) {
  if (process.child().Poll()) return;
  context_.log(absl::StrCat(name(), " ", reason, "; killing it"));
  process.child().Signal(SIGKILL);
  process.child().Wait(SteadyNow() + absl::Seconds(1));
}

void PluginKeeper::Watch(std::stop_token stop) {
  absl::Duration pause = kFirstRestartPause;
  while (true) {
    if (process_ != nullptr) {
      const absl::Time since = SteadyNow();
      const auto result = process_->child().Wait(absl::InfiniteFuture(), stop);
      if (!result) return;
      context_.log(absl::StrCat(name(), " ", result->Ending(), "; restarting it"));
      Publish(nullptr, absl::OkStatus());
      if (SteadyNow() - since > kHealthyLife) pause = kFirstRestartPause;
    }
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(pause), [] { return false; });
    }
    if (stop.stop_requested()) return;
    pause = std::min(2 * pause, kLongestRestartPause);

    auto started = PluginProcess::Start(program_, context_, stop);
    if (started.ok()) {
      Publish(*std::move(started), absl::OkStatus());
    } else if (!stop.stop_requested()) {
      context_.log(absl::StrCat("cannot restart ", name(), ": ", started.status().message()));
      Publish(nullptr, started.status());
    }
  }
}

void PluginKeeper::Publish(std::shared_ptr<PluginProcess> process, absl::Status failure) {
  {
    const std::lock_guard lock(mutex_);
    process_.swap(process);
    failure_ = std::move(failure);
  }
  changed_.notify_all();
}

}  // namespace autoscaler::plugin
