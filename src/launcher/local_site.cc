#include "launcher/local_site.h"

#include "absl/strings/str_cat.h"
#include "daemon/edit_confirmation.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/cluster_paths.h"

namespace autoscaler::launcher {
namespace {

absl::Status AwaitGcs(const std::string& address) {
  ASSIGN_OR_RETURN(const auto client, gcs::Client::Create(address));
  absl::Status last;
  const absl::Status waited = WaitUntil("the GCS at " + address, absl::Minutes(1), [&] {
    last = client->GetSnapshot(SteadyNow() + absl::Seconds(10)).status();
    return last.ok() || absl::IsFailedPrecondition(last);
  });
  return last.ok() ? waited : last;
}

}  // namespace

std::string LocalSite::DaemonStep(const HeadOptions& options) const {
  if (!supervision_.DaemonPid()) return "start the daemon";
  // An edited file needs no restart: the daemon rereads it.
  if (options.restart_only ||
      (!options.no_restart && supervision_.RunsOtherThan(cluster_.arguments))) {
    return "restart the daemon";
  }
  const std::string ailment = supervision_.Ailment();
  return ailment.empty() ? "" : "restart the daemon: " + ailment;
}

absl::StatusOr<std::vector<std::string>> LocalSite::PlanHead(const Instance* /*head*/,
                                                             const HeadOptions& options) {
  std::vector<std::string> steps = {DaemonStep(options)};
  std::erase(steps, "");
  return steps;
}

absl::Status LocalSite::StartHead(const Instance& head, const HeadOptions& options) {
  RETURN_IF_ERROR(AwaitGcs(gcs::AddressOf(head, cluster_.config.resolved)));
  if (DaemonStep(options).empty()) return absl::OkStatus();
  RETURN_IF_ERROR(supervision_.Start(cluster_.arguments));
  PrintNote(absl::StrCat("Started the daemon; its log is ",
                         cluster_.config.Paths().DaemonLog().string()));
  return absl::OkStatus();
}

absl::StatusOr<status::Status> LocalSite::ReadStatus() { return ReadDaemonStatus(cluster_.config); }

absl::Status LocalSite::ConfirmEdit() { return daemon::ConfirmEdit(cluster_.config); }

absl::Status LocalSite::StopRay(const Instance& worker) {
  const absl::Status stopped = cluster_.provider->StopRay(worker.id, CallDeadline());
  if (!absl::IsUnimplemented(stopped)) return stopped;
  return absl::UnimplementedError(absl::StrCat(stopped.message(), "; use --hard"));
}

absl::Status LocalSite::StopRayBeforeRemoval(const std::vector<Instance>& /*doomed*/,
                                             bool everything) {
  if (everything) supervision_.Forget();
  return absl::OkStatus();
}

}  // namespace autoscaler::launcher
