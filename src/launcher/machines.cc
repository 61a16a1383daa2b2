#include "launcher/machines.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "config/provider_descriptor.h"
#include "launcher/console.h"
#include "model/launched_as.h"
#include "model/status_macros.h"
#include "node_setup/hashes.h"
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

bool HasOtherLaunchHash(const Cluster& cluster, const Instance& head) {
  const absl::StatusOr<std::string> wanted = HeadLaunchHash(cluster);
  const absl::string_view launched = head.Tag(tag::kLaunchConfig);
  // Tags of format 1 have `auth` in the hash with every provider.
  const absl::StatusOr<std::string> with_auth =
      LaunchHash(HeadNodeConfig(cluster), cluster.config.resolved["auth"].AsMap());
  return wanted.ok() && !launched.empty() && launched != *wanted &&
         launched != with_auth.value_or("") && head.Tag(kAdoptedLaunchConfigTag) != *wanted;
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

bool IsRetryable(const absl::Status& error) {
  return KindOf(error) == ErrorKind::kTransient || KindOf(error) == ErrorKind::kOutcomeUnknown;
}

absl::Duration ListingPause(const Cluster& cluster) {
  return std::min(cluster.provider->Describe().listing_interval / 5, absl::Seconds(2));
}

}  // namespace

std::optional<std::string> ReasonToReplace(const Cluster& cluster, const Instance& head) {
  if (!head.failure.ok()) return std::string(head.failure.message());
  // A type that has left the file may have been renamed; its launch hash says whether it changed.
  if (head.NodeTypeName() != HeadType(cluster).name &&
      cluster.config.policy.FindType(head.NodeTypeName()) != nullptr) {
    return absl::StrCat("its type is ", head.NodeTypeName(), ", not ", HeadType(cluster).name);
  }
  // A head is never replaced on a guess.
  if (!HasOurLaunchHash(head) || !HasOtherLaunchHash(cluster, head)) return std::nullopt;
  return "its node_config or auth has changed";
}

bool MayDifferFromFile(const Cluster& cluster, const Instance& head) {
  return !HasOurLaunchHash(head) && HasOtherLaunchHash(cluster, head);
}

absl::Status AdoptHead(const Cluster& cluster, const Instance& head) {
  if (HasOurLaunchHash(head) || head.Tag(tag::kLaunchConfig).empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string hash, HeadLaunchHash(cluster));
  const absl::Status tagged =
      cluster.provider->SetTags(head.id, {{kAdoptedLaunchConfigTag, hash}}, CallDeadline());
  // Only providers whose nodes need setup must support SetTags, and only their heads get
  // kStartedTag.
  if (!cluster.provider->Describe().needs_bootstrap) return absl::OkStatus();
  return WithContext(tagged, "cannot tag the head " + head.id);
}

absl::StatusOr<std::string> LaunchHead(const Cluster& cluster) {
  constexpr int kRetries = 3;
  LaunchRequest request = {.node_type = HeadType(cluster), .count = 1};
  ASSIGN_OR_RETURN(const std::string hash, HeadLaunchHash(cluster));
  ASSIGN_OR_RETURN(request.request_id, HeadRequestId(cluster));
  request.tags = LaunchTags(cluster.config.cluster_name, tag::kHead, request.node_type.name,
                            request.request_id);
  request.tags[tag::kLaunchConfig] = hash;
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
  const absl::Time listed_by = absl::Now() + cluster.provider->Describe().listing_lag;
  Instance head;
  const auto is_settled = [&]() -> absl::StatusOr<bool> {
    const bool overdue = absl::Now() >= listed_by;
    ASSIGN_OR_RETURN(const std::vector<Instance> listing, cluster.List());
    const auto found = std::ranges::find(listing, id, &Instance::id);
    if (found == listing.end() && !overdue) return false;
    unlink(HeadRequestFile(cluster).c_str());
    if (found == listing.end()) {
      return absl::AbortedError(absl::StrCat("the head ", id, " has disappeared; run `up` again"));
    }
    head = *found;
    return head.running || !head.failure.ok();
  };
  RETURN_IF_ERROR(WaitUntil("the head to start", HeadType(cluster).boot_timeout, is_settled,
                            ListingPause(cluster)));
  if (head.failure.ok()) return head;
  const absl::Status removed = cluster.provider->Terminate({id}, CallDeadline());
  return absl::AbortedError(absl::StrCat("the head did not start: ", head.failure.message(),
                                         removed.ok() ? "" : "; remove it with `down`"));
}

absl::StatusOr<std::vector<Instance>> Sweep(const Cluster& cluster,
                                            const std::function<bool(const Instance&)>& select,
                                            absl::Time not_before) {
  std::map<std::string, Instance> swept;
  std::vector<std::string> left;
  absl::Status refusal;
  const auto is_clear = [&]() -> absl::StatusOr<bool> {
    const bool conclusive = absl::Now() >= not_before;
    ASSIGN_OR_RETURN(std::vector<Instance> listing, cluster.List());
    std::ranges::stable_sort(listing, {}, &Instance::IsHead);
    left.clear();
    for (const Instance& instance : listing) {
      if (!select(instance)) continue;
      left.push_back(instance.id);
      swept[instance.id] = instance;
    }
    if (left.empty()) return conclusive;
    refusal = cluster.provider->Terminate(left, CallDeadline());
    if (!refusal.ok() && !IsRetryable(refusal)) return refusal;
    return false;
  };
  const absl::Duration limit = cluster.provider->Describe().listing_lag + absl::Minutes(10);
  absl::Status outcome = WaitUntil("the machines to go", limit, is_clear, ListingPause(cluster));
  if (absl::IsDeadlineExceeded(outcome) && !refusal.ok()) outcome = refusal;
  if (!left.empty()) outcome = WithContext(outcome, "cannot remove " + absl::StrJoin(left, ", "));
  RETURN_IF_ERROR(outcome);
  std::vector<Instance> instances;
  instances.reserve(swept.size());
  for (auto& [id, instance] : swept) instances.push_back(std::move(instance));
  return instances;
}

}  // namespace autoscaler::launcher
