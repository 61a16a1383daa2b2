#include "launcher/machines.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "config/machine_hash.h"
#include "config/provider_descriptor.h"
#include "launcher/console.h"
#include "launcher/login.h"
#include "model/error_kinds.h"
#include "model/launched_as.h"
#include "model/queued.h"
#include "model/status_macros.h"
#include "node_setup/hashes.h"
#include "node_setup/head_files.h"
#include "portable/portable.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"
#include "support/launch_hash.h"

namespace autoscaler::launcher {
namespace {

// Set on a head that Ray launched: our launch hash of the cluster file when `up` adopted the head.
constexpr char kAdoptedLaunchConfigTag[] = "autoscaler-launch-config";

const NodeType& HeadType(const Cluster& cluster) {
  return *cluster.config.policy.FindType(cluster.config.policy.head_node_type);
}

Value HeadNodeConfig(const Cluster& cluster) {
  Value node_config = Value(cluster.config.resolved["head_node"].AsMap());
  for (const auto& [key, value] : HeadType(cluster).node_config.AsMap())
    node_config.Set(key, value);
  return node_config;
}

absl::StatusOr<std::string> HeadLaunchHash(const Cluster& cluster) {
  // An edit of a key that has no effect must not replace the head.
  const bool uses_auth = cluster.config.provider().sets_up_hosts;
  return LaunchHash(HeadNodeConfig(cluster),
                    uses_auth ? cluster.config.resolved["auth"].AsMap() : Value::Map());
}

// Whether the head's launch hash can be compared with ours: we launched or adopted the head, or
// started Ray on it, which `up` does only after adopting it or finding that the hashes match.
bool HasOurLaunchHash(const Instance& head) {
  return !head.Tag(tag::kLaunchRequest).empty() || !head.Tag(kAdoptedLaunchConfigTag).empty() ||
         !head.Tag(node_setup::kStartedTag).empty();
}

// Empty if the provider's machines get none.
absl::StatusOr<Tags> HeadMachineHashTag(const Cluster& cluster) {
  if (cluster.config.provider().incidental_keys == nullptr) return Tags();
  ASSIGN_OR_RETURN(const std::string hash,
                   config::MachineHash(cluster.config.resolved, HeadType(cluster).name,
                                       HeadNodeConfig(cluster)));
  return Tags{{config::kMachineHashTag, hash}};
}

bool WasLaunchedWith(const Instance& head, const std::string& hash) {
  return head.Tag(tag::kLaunchConfig) == hash || head.Tag(kAdoptedLaunchConfigTag) == hash;
}

bool HasOtherLaunchHash(const Cluster& cluster, const Instance& head) {
  const absl::StatusOr<std::string> wanted = HeadLaunchHash(cluster);
  const absl::string_view launched = head.Tag(tag::kLaunchConfig);
  // Tags of format 1 have `auth` in the hash with every provider.
  const absl::StatusOr<std::string> with_auth =
      LaunchHash(HeadNodeConfig(cluster), cluster.config.resolved["auth"].AsMap());
  return wanted.ok() && !launched.empty() && !WasLaunchedWith(head, *wanted) &&
         launched != with_auth.value_or("");
}

// The node_config of the head's type in the head's own copy of the cluster file.
absl::StatusOr<Value> InstalledNodeConfig(const Cluster& cluster, const Instance& head) {
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  ASSIGN_OR_RETURN(const node_setup::Installation installed,
                   node_setup::InspectInstallation(access.Open(head, 0, {CallDeadline()})));
  const Value& type =
      installed.config["available_node_types"][installed.config["head_node_type"].AsString()];
  if (!type.IsMap()) return absl::NotFoundError("its copy of the cluster file is missing");
  return type["node_config"];
}

// For a head with another launch hash: whether the provider's incidental keys explain that.
absl::StatusOr<bool> DiffersOnlyIncidentally(const Cluster& cluster, const Instance& head) {
  ASSIGN_OR_RETURN(const Tags machine_hash, HeadMachineHashTag(cluster));
  if (machine_hash.empty()) return false;
  if (head.tags.contains(config::kMachineHashTag)) {
    return std::ranges::includes(head.tags, machine_hash);
  }
  // Ray never started on this head, so it has no work to lose and may have no file to read.
  if (head.Tag(node_setup::kStartedTag).empty() && head.Tag(tag::kNodeStatus) != tag::kUpToDate) {
    return false;
  }
  // The head is older than the machine hash. Put its earlier values back, and hash that.
  const absl::StatusOr<Value> earlier = InstalledNodeConfig(cluster, head);
  if (!earlier.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot tell whether the head ", head.id, " must be replaced: ", earlier.status().message(),
        "\nIt is left running. If you have edited its node_config or auth, run `down` first."));
  }
  const Value& config = cluster.config.resolved;
  Value node_config = HeadNodeConfig(cluster);
  for (const auto& key :
       cluster.config.provider().incidental_keys(config, HeadType(cluster).name)) {
    node_config.Erase(key);
    if (earlier->Has(key)) node_config.Set(key, (*earlier)[key]);
  }
  ASSIGN_OR_RETURN(const std::string hash, LaunchHash(node_config, config["auth"]));
  return WasLaunchedWith(head, hash);
}

// Holds the request id of a head launch, from before the call until its outcome is known.
std::filesystem::path HeadRequestFile(const Cluster& cluster) {
  return cluster.StateDir() / "head-request.json";
}

absl::StatusOr<std::string> HeadRequestId(const Cluster& cluster) {
  const std::filesystem::path file = HeadRequestFile(cluster);
  const Value saved = ReadJsonOrNull(file);
  std::string id = saved["request_id"].AsString(RandomHex(16));
  RETURN_IF_ERROR(
      WriteFileAtomically(file, ToJson(Value::Map{{"version", 1}, {"request_id", id}})));
  return id;
}

}  // namespace

absl::StatusOr<std::optional<std::string>> ReasonToReplace(const Cluster& cluster,
                                                           const Instance& head) {
  if (!head.failure.ok()) return std::string(head.failure.message());
  // A type that has left the file may have been renamed; its launch hash says whether it changed.
  if (head.NodeTypeName() != HeadType(cluster).name &&
      cluster.config.policy.FindType(head.NodeTypeName()) != nullptr) {
    return absl::StrCat("its type is ", head.NodeTypeName(), ", not ", HeadType(cluster).name);
  }
  // A head is never replaced on a guess.
  if (!HasOurLaunchHash(head) || !HasOtherLaunchHash(cluster, head)) return std::nullopt;
  ASSIGN_OR_RETURN(const bool is_incidental, DiffersOnlyIncidentally(cluster, head));
  if (is_incidental) return std::nullopt;
  return "its node_config or auth has changed";
}

bool MayDifferFromFile(const Cluster& cluster, const Instance& head) {
  return !HasOurLaunchHash(head) && HasOtherLaunchHash(cluster, head);
}

absl::Status AdoptHead(const Cluster& cluster, const Instance& head) {
  if (head.Tag(tag::kLaunchConfig).empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Tags tags, HeadMachineHashTag(cluster));
  if (!HasOurLaunchHash(head)) {
    ASSIGN_OR_RETURN(tags[kAdoptedLaunchConfigTag], HeadLaunchHash(cluster));
  }
  if (std::ranges::includes(head.tags, tags)) return absl::OkStatus();
  const absl::Status tagged = cluster.provider->SetTags(head.id, tags, CallDeadline());
  // Only providers whose nodes need setup must support SetTags, and only their heads get
  // kStartedTag.
  if (!cluster.provider->Describe().needs_bootstrap) return absl::OkStatus();
  return WithContext(tagged, "cannot tag the head " + head.id);
}

absl::Status CheckHeadArchitecture(const Cluster& cluster) {
  if (cluster.Account() == nullptr) return absl::OkStatus();
  const auto architecture = cluster.Account()->Architecture(HeadType(cluster), CallDeadline());
  const std::string machine = architecture.value_or(std::nullopt).value_or("");
  return WithContext(machine.empty() ? architecture.status() : portable::CheckFitsHead(machine),
                     "node type " + HeadType(cluster).name);
}

absl::StatusOr<std::string> LaunchHead(const Cluster& cluster) {
  constexpr int kRetries = 3;
  LaunchRequest request = {.node_type = HeadType(cluster), .count = 1};
  ASSIGN_OR_RETURN(const std::string hash, HeadLaunchHash(cluster));
  ASSIGN_OR_RETURN(request.request_id, HeadRequestId(cluster));
  request.tags = LaunchTags(cluster.config.cluster_name, tag::kHead, request.node_type.name,
                            request.request_id);
  request.tags[tag::kLaunchConfig] = hash;
  ASSIGN_OR_RETURN(Tags machine_hash, HeadMachineHashTag(cluster));
  request.tags.merge(machine_hash);
  AddToTags(LaunchedAsOf({request.node_type, nullptr}), request.tags);
  bool unsure = false;
  for (int retry = 0;; ++retry) {
    const absl::StatusOr<LaunchResult> result = cluster.provider->Launch(request, CallDeadline());
    if (result.ok() && !result->instances.empty()) return result->instances.front().id;
    const absl::Status error = result.ok() ? absl::UnknownError("it gave none") : result.status();
    unsure |= KindOf(error) == ErrorKind::kOutcomeUnknown;
    if (retry == kRetries || !IsRetryable(error)) {
      if (!unsure) unlink(HeadRequestFile(cluster).c_str());
      return WithContext(error, unsure ? "the head may or may not have been launched; run `up` "
                                         "again, or `down`"
                                       : "cannot launch the head");
    }
    PrintNote(absl::StrCat("  trying again: ", error.message()));
    absl::SleepFor(absl::Seconds(1 << retry));
  }
}

bool AbandonHeadLaunch(const Cluster& cluster) {
  return unlink(HeadRequestFile(cluster).c_str()) == 0;
}

absl::StatusOr<Instance> AwaitHead(const Cluster& cluster, const std::string& id) {
  const absl::Time listed_by = SteadyNow() + cluster.provider->Describe().listing_lag;
  Instance head;
  const auto is_settled = [&]() -> absl::StatusOr<bool> {
    const bool overdue = SteadyNow() >= listed_by;
    ASSIGN_OR_RETURN(const std::vector<Instance> listing, cluster.List());
    const auto found = std::ranges::find(listing, id, &Instance::id);
    if (found == listing.end() && !overdue) return false;
    unlink(HeadRequestFile(cluster).c_str());
    if (found == listing.end()) {
      return absl::AbortedError(absl::StrCat("the head ", id, " has disappeared; run `up` again"));
    }
    if (found->queued && found->queued != head.queued) {
      PrintNote(absl::StrCat("The head ", id, " is ", DescribeWait(*found->queued, ClockSteps())));
    }
    const bool has_moved = head.queued.has_value() != found->queued.has_value();
    head = *found;
    return head.running || !head.failure.ok() || has_moved;
  };
  // Time in the provider's queue is no part of the boot.
  while (!head.running && head.failure.ok()) {
    RETURN_IF_ERROR(
        WaitUntil(head.queued ? "the head's turn" : "the head to start",
                  head.queued ? absl::InfiniteDuration() : HeadType(cluster).boot_timeout,
                  is_settled, cluster.ListingPause()));
  }
  if (head.failure.ok()) return head;
  const absl::Status removed = cluster.provider->Terminate({id}, CallDeadline());
  return absl::AbortedError(absl::StrCat("the head did not start: ", head.failure.message(),
                                         removed.ok() ? "" : "; remove it with `down`"));
}

}  // namespace autoscaler::launcher
