#include "daemon/caretaker.h"

#include "daemon/autostop/other_autostop.h"
#include "support/clock.h"

namespace autoscaler::daemon {

Caretaker::Caretaker(const Options& options, const ClusterPaths& paths, Inbox& inbox,
                     Reporter& reporter, const Publisher& publisher)
    : options_(options), publisher_(publisher), notifier_(paths) {
  if (options.dry_run) return;
  if (options.other_autostop) {
    options.other_autostop->SetAnnouncer([this](const std::string& line) {
      notifier_.Announce({"autostop", line}, SteadyNow() + absl::Seconds(3));
    });
  } else {
    const auto record = [&reporter](const std::string& line) {
      reporter.Record({.at = SteadyNow(), .kind = EventKind::kAutostop, .message = line});
    };
    const auto announce = [this](const std::string& topic, const std::string& line) {
      notifier_.Announce({topic, line}, SteadyNow() + absl::Seconds(25));
    };
    autostop_.emplace(paths, inbox, Autostop::Hooks{record, announce});
  }
  reporter.SetAmendment([this](status::Status& status) {
    status.autostop = autostop_ ? autostop_->Status() : options_.other_autostop->Status();
    status.notify_error = notifier_.Error();
  });
}

Caretaker::~Caretaker() {
  if (options_.other_autostop) options_.other_autostop->SetAnnouncer(nullptr);
}

void Caretaker::Poll(loop::Loop& loop, const RealEnvironment& environment) {
  if (options_.dry_run) return;
  notifier_.Poll(loop.active()->config, publisher_.Latest());
  if (autostop_) return autostop_->Poll(loop, environment, environment.GcsAddress());
  options_.other_autostop->SetHold(
      OperatorsHold(environment.CurrentControls(), loop.active()->config->policy));
}

bool Caretaker::Stop(absl::Time deadline) {
  const bool has_stopped = !autostop_ || autostop_->Stop(deadline);
  return notifier_.Stop(deadline) && has_stopped;
}

}  // namespace autoscaler::daemon
