#pragma once

#include <string>
#include <vector>

#include "launcher/local_site.h"
#include "node_setup/head.h"

namespace autoscaler::launcher {

// The cluster's machines are reached over SSH, and the daemon runs on the head. That may be the
// machine that this process is on.
class RemoteSite : public Site {
 public:
  explicit RemoteSite(const Cluster& cluster) : cluster_(cluster), here_(cluster) {}

  bool IsHere() const override;
  absl::StatusOr<std::vector<std::string>> PlanHead(const Instance* head,
                                                    const HeadOptions& options) override;
  absl::Status StartHead(const Instance& head, const HeadOptions& options) override;
  absl::StatusOr<status::Status> ReadStatus() override;
  absl::Status ConfirmEdit() override;
  absl::Status StopDaemon() override;
  absl::Status StopRay(const Instance& worker) override;
  absl::Status StopRayBeforeRemoval(const std::vector<Instance>& doomed, bool everything) override;

 private:
  bool HasHeadsConfig() const;
  bool HostsStayOn() const { return cluster_.config.provider().owns_hosts; }
  absl::StatusOr<std::string> AskHead(const std::string& command, const std::string& flag) const;
  absl::StatusOr<std::vector<std::string>> PlanListedHead(const HeadOptions& options) const;
  absl::Status ForgetOnHead() const;
  void TryStopRay(std::vector<Instance> visited, bool everything) const;
  absl::Status StopOnHead(std::vector<std::string> arguments) const;
  node_setup::HeadJob JobFor(const HeadOptions& options) const;

  const Cluster& cluster_;
  LocalSite here_;
  bool stopped_daemon_on_head_ = false;
};

}  // namespace autoscaler::launcher
