#include "providers/local/tenant.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "node_setup/ray_processes.h"
#include "support/shell.h"

namespace autoscaler::local {
namespace {

// Both launchers set RAY_HEAD_IP, which also tells of a raylet that joined by another address.
constexpr char kLookScript[] = R"sh(
is_head() {
  [ -n "$1" ] && [[ " $head $address $(getent ahostsv4 "$head") " = *" $1 "* ]]
}
for pid in $(pids ray); do
  joined=$(setting $pid/cmdline --gcs-address)
  seen=stranger
  if is_head "${joined%:*}" || is_head "$(setting $pid/environ RAY_HEAD_IP)"; then seen=follower; fi
  [ -z "$(setting $pid/environ RAY_CLOUD_INSTANCE_ID)" ] || seen+=' launched'
  # One that has ended meanwhile shows nothing, and is no stranger for that.
  if read -rd '' _ 2>/dev/null </proc/$pid/cmdline; then echo "$seen"; fi
done)sh";

}  // namespace

absl::StatusOr<Sighting> LookAt(const node_setup::RemoteHost& host, const std::string& head,
                                const std::string& head_address) {
  ASSIGN_OR_RETURN(const std::string seen,
                   node_setup::AskAboutProcesses(
                       host, absl::StrCat("head=", ShellQuote(head),
                                          " address=", ShellQuote(head_address), kLookScript)));
  return Sighting{.has_ray = !seen.empty(),
                  .follows_head = !absl::StrContains(seen, "stranger"),
                  .has_instance_id = absl::StrContains(seen, "launched")};
}

Tenant TenantOfHead(const Sighting& sighting, absl::string_view installed_name,
                    absl::string_view our_name, bool was_set_up) {
  if (!sighting.has_ray) return Tenant::kNobody;
  const bool is_named = installed_name == our_name;
  if (!is_named && !installed_name.empty()) return Tenant::kOtherCluster;
  // The name alone is not enough: the file stays on the head after `down`.
  return was_set_up || (is_named && sighting.has_instance_id) ? Tenant::kOurs : Tenant::kUnknown;
}

Tenant TenantOfWorker(const Sighting& sighting, Tenant of_head, bool was_set_up) {
  if (!sighting.has_ray) return Tenant::kNobody;
  if (!sighting.follows_head || of_head == Tenant::kOtherCluster) return Tenant::kOtherCluster;
  return was_set_up || of_head == Tenant::kOurs ? Tenant::kOurs : Tenant::kUnknown;
}

}  // namespace autoscaler::local
