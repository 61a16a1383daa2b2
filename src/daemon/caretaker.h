#pragma once

#include <optional>

#include "daemon/autostop/autostop.h"
#include "daemon/daemon.h"
#include "daemon/notify/notifier.h"
#include "daemon/real_environment.h"
#include "daemon/report/reporter.h"

namespace autoscaler::daemon {

// Looks after a cluster that nobody watches: wires `autostop_minutes` and `notify` to the loop and
// to the reporter. For the loop's thread. In a dry run it does nothing.
class Caretaker {
 public:
  Caretaker(const Options& options, const ClusterPaths& paths, Inbox& inbox, Reporter& reporter,
            const Publisher& publisher);
  ~Caretaker();

  void Poll(loop::Loop& loop, const RealEnvironment& environment);

  // As in Autostop.
  bool HoldsLoop() const { return autostop_ && autostop_->HoldsLoop(); }
  bool HasStoppedCluster() const { return autostop_ && autostop_->IsDone(); }

  // False if a call is still running at the deadline. This object must then not be destroyed.
  bool Stop(absl::Time deadline);

 private:
  const Options& options_;
  const Publisher& publisher_;
  Notifier notifier_;
  std::optional<Autostop> autostop_;
};

}  // namespace autoscaler::daemon
