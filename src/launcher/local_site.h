#pragma once

#include <string>
#include <vector>

#include "launcher/cluster.h"
#include "launcher/site.h"
#include "launcher/supervision.h"

namespace autoscaler::launcher {

// The daemon runs on this machine, and Ray starts without our help.
class LocalSite : public Site {
 public:
  explicit LocalSite(const Cluster& cluster)
      : cluster_(cluster), supervision_(cluster.config.Paths()) {}

  bool IsHere() const override { return true; }
  absl::StatusOr<std::vector<std::string>> PlanHead(const Instance* head,
                                                    const HeadOptions& options) override;
  absl::Status StartHead(const Instance& head, const HeadOptions& options) override;
  absl::StatusOr<status::Status> ReadStatus() override;
  absl::Status ConfirmEdit() override;
  absl::Status StopDaemon() override { return supervision_.Stop(); }
  absl::Status StopRay(const Instance& worker) override;
  absl::Status StopRayBeforeRemoval(const std::vector<Instance>& doomed, bool everything) override;

 private:
  // What `up` must do about the daemon. Empty if nothing.
  std::string DaemonStep(const HeadOptions& options) const;

  const Cluster& cluster_;
  Supervision supervision_;
};

}  // namespace autoscaler::launcher
