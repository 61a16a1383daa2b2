#pragma once

#include <string>
#include <vector>

#include "launcher/local_site.h"

namespace autoscaler::launcher {

// Shell text for `autoscaler COMMAND CONFIG ARGUMENTS...` on a node that shares this machine's
// files.
std::string OwnCommandLine(const Cluster& cluster, const std::string& command,
                           const std::vector<std::string>& arguments);

// Runs a command on a node through the provider's NodeShell, with our standard streams, and returns
// its exit status. It gets a terminal if we have one.
absl::StatusOr<int> RunInNodeShell(const Cluster& cluster, const Instance& node,
                                   config::NodeCommand command);

// The daemon runs on a head that is reached through the provider's NodeShell. The state folder is
// the head's too, but the process ids in its locks mean nothing elsewhere.
class ShellSite : public Site {
 public:
  explicit ShellSite(const Cluster& cluster) : cluster_(cluster), here_(cluster) {}

  bool IsHere() const override { return cluster_.Shell()->IsOnHead(); }
  absl::StatusOr<std::vector<std::string>> PlanHead(const Instance* head,
                                                    const HeadOptions& options) override;
  absl::Status BeforeHeadLaunch() override;
  absl::Status StartHead(const Instance& head, const HeadOptions& options) override;
  absl::StatusOr<status::Status> ReadStatus() override;
  absl::Status ConfirmEdit() override { return here_.ConfirmEdit(); }
  absl::Status StopDaemon() override;
  absl::Status StopRay(const Instance& worker) override { return here_.StopRay(worker); }
  absl::Status StopRayBeforeRemoval(const std::vector<Instance>& doomed, bool everything) override {
    return here_.StopRayBeforeRemoval(doomed, everything);
  }

 private:
  // The command's stdout. If it fails, its stderr is the error.
  absl::StatusOr<std::string> AskHead(const Instance& head,
                                      const config::NodeCommand& command) const;
  std::string StartDaemonLine(bool restart) const;

  const Cluster& cluster_;
  LocalSite here_;
};

}  // namespace autoscaler::launcher
