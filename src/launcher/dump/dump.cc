#include "launcher/dump/dump.h"

#include <unistd.h>

#include <algorithm>
#include <semaphore>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/secrets.h"
#include "config/shareable.h"
#include "gcs/address.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/last_good_config.h"
#include "launcher/login.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"
#include "support/subprocess.h"

namespace autoscaler::launcher {
namespace {

constexpr absl::Duration kHostTimeout = absl::Minutes(10);

struct DumpedHost {
  Instance instance;
  size_t host = 0;

  bool IsNamed(const std::string& name) const {
    return name == instance.id || HasAddress(instance.hosts[host], name);
  }
  // As in Ray's archives.
  std::string Folder() const {
    return absl::StrCat(instance.IsHead() ? "ray_head_" : "ray_worker_",
                        node_setup::FileNameFor(instance.hosts[host].internal_ip));
  }
};

std::vector<std::string> SecretsOf(const Value& resolved) {
  std::vector<std::string> secrets = config::SecretsIn(resolved);
  // The path alone is what makes a webhook's address secret.
  const std::string url = resolved["notify"]["webhook"].AsString();
  if (const size_t path = url.find('/', sizeof("https://")); path != std::string::npos) {
    secrets.push_back(url.substr(path));
  }
  return secrets;
}

class Dumper {
 public:
  Dumper(const DumpRequest& request, config::ClusterConfig config, std::filesystem::path folder)
      : request_(request),
        config_(std::move(config)),
        secrets_(SecretsOf(config_.resolved)),
        folder_(std::move(folder)) {}

  absl::StatusOr<DumpOutcome> Run() {
    const absl::Status from_nodes = CollectNodes();
    if (absl::IsInvalidArgument(from_nodes) && !request_.hosts.empty()) return from_nodes;
    if (!from_nodes.ok()) outcome_.problems.emplace_back(from_nodes.message());
    RETURN_IF_ERROR(CollectHere());
    RETURN_IF_ERROR(WriteFileAtomically(folder_ / "cluster-file.json",
                                        ToPrettyJson(config::Shareable(config_.resolved)) + "\n"));
    if (outcome_.problems.empty()) return outcome_;
    const std::string problems = config::MaskSecretsInText(absl::StrJoin(outcome_.problems, "\n"));
    RETURN_IF_ERROR(WriteFileAtomically(folder_ / "problems.txt", problems + "\n"));
    return outcome_;
  }

 private:
  // With Ray's logs, if the cluster's session is on this machine.
  absl::Status CollectHere() {
    HostCollection collection;
    collection.AddStateFolder(config_.Paths().dir());
    const std::string session = LastStatusOrEmpty(config_.Paths()).gcs.session_name;
    const std::filesystem::path logs = RayTempDir() / session / "logs";
    if (std::error_code ignored; !has_logins_ && !session.empty() && is_directory(logs, ignored)) {
      collection.AddRay(request_.parts, logs, "");
    }
    ASSIGN_OR_RETURN(const ProcessResult result,
                     RunProcess({.argv = {"bash", "-s"}, .input = collection.Script()},
                                SteadyNow() + kHostTimeout));
    outcome_.collected.emplace_back("local_node");
    return collection.Unpack(result.out, secrets_, folder_ / "local_node");
  }

  absl::StatusOr<std::vector<DumpedHost>> ChooseHosts(const Cluster& cluster) const {
    ASSIGN_OR_RETURN(const std::vector<Instance> listing, cluster.List());
    std::vector<DumpedHost> hosts;
    for (const Instance& instance : listing) {
      for (size_t host = 0; instance.running && host < instance.hosts.size(); ++host) {
        hosts.push_back({instance, host});
      }
    }
    for (const std::string& name : request_.hosts) {
      if (std::ranges::any_of(hosts, [&](const auto& host) { return host.IsNamed(name); }))
        continue;
      return absl::InvalidArgumentError(absl::StrCat(
          "the cluster has no node ", name, "; `get-head-ip` and `get-worker-ips` list them"));
    }
    std::erase_if(hosts, [&](const DumpedHost& host) {
      return !request_.hosts.empty() && std::ranges::none_of(request_.hosts, [&](const auto& name) {
        return host.IsNamed(name);
      });
    });
    if (hosts.empty()) return absl::NotFoundError("the cluster has no running node");
    return hosts;
  }

  absl::Status CollectNodes() {
    ASSIGN_OR_RETURN(const Cluster cluster, Cluster::OpenAsRunning(request_.file));
    has_logins_ = cluster.provider->Describe().needs_bootstrap;
    if (!has_logins_) {
      return request_.hosts.empty()
                 ? absl::OkStatus()
                 : absl::InvalidArgumentError("--host needs nodes that are reached over SSH");
    }
    ASSIGN_OR_RETURN(const std::vector<DumpedHost> hosts, ChooseHosts(cluster));
    ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
    PrintNote(
        absl::StrCat("Collecting from ", hosts.size(), hosts.size() == 1 ? " host" : " hosts"));
    std::vector<absl::Status> results(hosts.size());
    // Each host's files pass through memory.
    std::counting_semaphore<> slots(6);
    node_setup::InParallel(hosts.size(), [&](size_t index) {
      slots.acquire();
      results[index] = CollectHost(access, hosts[index]);
      slots.release();
      return absl::OkStatus();
    }).IgnoreError();
    for (size_t index = 0; index < hosts.size(); ++index) {
      const std::string name = hosts[index].Folder();
      if (results[index].ok()) {
        outcome_.collected.push_back(name);
      } else {
        outcome_.problems.push_back(absl::StrCat(name, ": ", results[index].message()));
      }
    }
    return absl::OkStatus();
  }

  absl::Status CollectHost(const node_setup::Access& access, const DumpedHost& host) const {
    HostCollection collection;
    if (host.instance.IsHead()) collection.AddStateOfHead(config_.cluster_name);
    const std::vector<std::string> temp_dirs = gcs::HeadStartFlag(config_.resolved, "--temp-dir");
    collection.AddRay(request_.parts, "", temp_dirs.empty() ? "" : temp_dirs.back());
    ASSIGN_OR_RETURN(const std::string output,
                     access.Open(host.instance, host.host, {SteadyNow() + kHostTimeout})
                         .Ask(collection.Script(), node_setup::Place::kRay));
    return collection.Unpack(output, secrets_, folder_ / host.Folder());
  }

  const DumpRequest& request_;
  const config::ClusterConfig config_;
  const std::vector<std::string> secrets_;
  const std::filesystem::path folder_;
  bool has_logins_ = false;
  DumpOutcome outcome_;
};

}  // namespace

absl::StatusOr<DumpOutcome> DumpCluster(const DumpRequest& request) {
  ASSIGN_OR_RETURN(const config::ClusterConfig config, LoadInForce(request.file));
  if (!FindProgram("tar") || !FindProgram("gzip")) {
    return absl::FailedPreconditionError("tar and gzip are needed, and must be on the PATH");
  }
  const std::string stem =
      absl::StrCat("collected_logs_", node_setup::FileNameFor(config.cluster_name), "_",
                   absl::FormatTime("%Y-%m-%d_%H-%M-%S", WallNow(), absl::LocalTimeZone()));
  std::error_code error;
  std::filesystem::path archive =
      std::filesystem::absolute(request.output.empty() ? "." : ExpandHome(request.output), error);
  if (is_directory(archive, error)) archive = (archive / (stem + ".tar.gz")).lexically_normal();
  if (exists(archive, error) && !is_regular_file(archive, error)) {
    return absl::InvalidArgumentError(absl::StrCat(archive.string(), " is not a regular file"));
  }
  if (access(archive.parent_path().c_str(), W_OK) != 0) return FileError("write", archive);

  // Beside the archive, so that the archive appears whole, by a rename.
  const std::filesystem::path scratch = archive.parent_path() / (".cluster-dump-" + RandomHex(4));
  RETURN_IF_ERROR(MakePrivateDirectory(scratch / stem));
  const absl::Cleanup remove_scratch = [&] { std::filesystem::remove_all(scratch, error); };
  ASSIGN_OR_RETURN(DumpOutcome outcome, Dumper(request, config, scratch / stem).Run());

  RETURN_IF_ERROR(WriteFileAtomically(scratch / "archive", ""));
  ASSIGN_OR_RETURN(const ProcessResult packed,
                   RunProcess({.argv = {"tar", "-czf", "archive", stem}, .working_dir = scratch},
                              absl::InfiniteFuture()));
  if (!packed.ok())
    return absl::AbortedError(absl::StrCat("tar ", packed.Ending(), ": ", packed.err));
  if (rename((scratch / "archive").c_str(), archive.c_str()) != 0)
    return FileError("write", archive);
  outcome.archive = archive;
  return outcome;
}

}  // namespace autoscaler::launcher
