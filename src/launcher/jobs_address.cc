#include "launcher/jobs_address.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "launcher/site.h"
#include "support/clock.h"
#include "support/shell.h"

namespace autoscaler::launcher {
namespace {

// Ray's head stores the address in the GCS once the dashboard listens.
std::optional<JobsAddress> AskGcsForDashboard(const std::string& gcs_address) {
  const auto client = gcs::Client::Create(gcs_address);
  if (!client.ok()) return std::nullopt;
  const auto address = (*client)->Get("webui:url", SteadyNow() + absl::Seconds(5), "dashboard");
  if (!address.ok() || address->value_or("").empty()) return std::nullopt;
  return JobsAddress{.url = "http://" + **address};
}

}  // namespace

std::optional<JobsAddress> FindJobsAddress(const Cluster& cluster, const Instance& head) {
  const Value& config = cluster.config.resolved;
  if (!IsBehindSsh(cluster)) return AskGcsForDashboard(gcs::AddressOf(head, config));
  for (const std::string& value : gcs::HeadStartFlag(config, "--include-dashboard")) {
    if (bool is_included = true; absl::SimpleAtob(value, &is_included) && !is_included) {
      return std::nullopt;
    }
  }
  int port = 8265;
  for (const std::string& value : gcs::HeadStartFlag(config, "--dashboard-port")) {
    if (int given = 0; absl::SimpleAtoi(value, &given)) port = given;
  }
  // The dashboard listens on loopback by default, and firewalls rarely let its port through.
  std::vector<std::string> tunnel = {"autoscaler", "dashboard", cluster.arguments.path};
  if (cluster.arguments.overrides.cluster_name) {
    tunnel.insert(tunnel.end(), {"-n", cluster.config.cluster_name});
  }
  return JobsAddress{
      .url = absl::StrCat("http://127.0.0.1:", port),
      .tunnel = absl::StrCat(ShellJoin(tunnel), " -p ", port, " --remote-port ", port)};
}

}  // namespace autoscaler::launcher
