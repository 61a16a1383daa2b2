#include <iostream>

#include "absl/strings/str_replace.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/jobs_address.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "node_setup/head_files.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

// Where the page is, as seen from the daemon's own machine.
absl::StatusOr<std::string> PageAddress(const absl::StatusOr<status::Status>& status) {
  RETURN_IF_ERROR(status.status());
  const status::DaemonStatus& daemon = status->daemon;
  if (!daemon.running) {
    return absl::FailedPreconditionError(
        "no daemon is running; start it with `autoscaler up --no-restart`");
  }
  if (daemon.page_address.empty()) {
    return absl::FailedPreconditionError(
        "the daemon serves no page: that was turned off, or its log says what failed");
  }
  return absl::StrReplaceAll(daemon.page_address, {{"0.0.0.0:", "127.0.0.1:"}, {"[::]", "[::1]"}});
}

class DashboardCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithRayFlags(WithClusterFile(
        cluster_,
        {
            {"-p,--port", &port_, "The port here for the page of a remote head (default: 44218)"},
            {"--remote-port", &remote_port_,
             "Reach this port of the head instead: 8265 is Ray's dashboard"},
        }));
  }

  absl::StatusOr<int> Run() override {
    for (const int64_t port : {port_, remote_port_.value_or(port_)}) {
      if (port < 1 || port > 65535) return absl::InvalidArgumentError("a port must be 1 to 65535");
    }
    ASSIGN_OR_RETURN(const launcher::Cluster cluster, launcher::Cluster::OpenAsRunning(cluster_));
    if (cluster.Shell() != nullptr) return PrintAddressOnHead(cluster);
    if (!launcher::OpenSite(cluster)->IsHere()) return Forward(cluster);
    ASSIGN_OR_RETURN(
        const std::string address,
        remote_port_ ? ChosenAddress() : PageAddress(launcher::ReadDaemonStatus(cluster.config)));
    std::cout << "http://" << address << "/\n";
    return 0;
  }

 private:
  std::string ChosenAddress() const { return absl::StrCat("localhost:", *remote_port_); }

  // For a head whose ports are within reach. It may have moved Ray's dashboard to a free port.
  absl::StatusOr<int> PrintAddressOnHead(const launcher::Cluster& cluster) const {
    constexpr int64_t kRayDashboardPort = 8265;
    ASSIGN_OR_RETURN(const Instance head, launcher::RunningHead(cluster));
    if (remote_port_ == kRayDashboardPort) {
      const std::optional<launcher::JobsAddress> jobs = launcher::FindJobsAddress(cluster, head);
      if (!jobs) return absl::NotFoundError("Ray's dashboard does not run on the head");
      std::cout << Printable(jobs->url) << "/\n";
      return 0;
    }
    ASSIGN_OR_RETURN(const std::string address,
                     remote_port_ ? absl::StrCat(head.InternalIp(), ":", *remote_port_)
                                  : PageAddress(launcher::OpenSite(cluster)->ReadStatus()));
    std::cout << "http://" << address << "/\n";
    return 0;
  }

  absl::StatusOr<int> Forward(const launcher::Cluster& cluster) const {
    ASSIGN_OR_RETURN(node_setup::RemoteHost head, launcher::OpenHead(cluster));
    ASSIGN_OR_RETURN(
        const std::string address,
        remote_port_ ? ChosenAddress() : PageAddress(launcher::OpenSite(cluster)->ReadStatus()));
    std::cout << "http://127.0.0.1:" << port_ << "/\n" << std::flush;
    launcher::PrintNote("Forwarding until Ctrl-C");
    // On the shared connection, the forwarding would outlive this command.
    ASSIGN_OR_RETURN(
        const ProcessResult result,
        head.connection().Run("",
                              {"-N", "-o", "ControlPath=none", "-o", "ExitOnForwardFailure=yes",
                               "-L", absl::StrCat("127.0.0.1:", port_, ":", address)},
                              {.inherit_terminal = true}, {}));
    if (result.exit_code != node_setup::kSshFailed) return 0;
    return absl::UnavailableError(
        "the forwarding ended; if the port is taken, choose one with --port");
  }

  launcher::ClusterFile cluster_;
  int64_t port_ = 44218;
  std::optional<int64_t> remote_port_;
};

}  // namespace

std::unique_ptr<Command> MakeDashboard() { return std::make_unique<DashboardCommand>(); }

}  // namespace autoscaler::cli
