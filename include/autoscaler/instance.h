#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace autoscaler {

using Tags = std::map<std::string, std::string, std::less<>>;

// Ray's own tag names, so that either autoscaler recognises the other's machines.
namespace tag {
inline constexpr char kClusterName[] = "ray-cluster-name";
inline constexpr char kNodeName[] = "ray-node-name";
inline constexpr char kNodeKind[] = "ray-node-type";
inline constexpr char kNodeType[] = "ray-user-node-type";
inline constexpr char kNodeStatus[] = "ray-node-status";
inline constexpr char kLaunchRequest[] = "ray-launch-request";
inline constexpr char kLaunchConfig[] = "ray-launch-config";
inline constexpr char kRuntimeConfig[] = "ray-runtime-config";
inline constexpr char kFileMountsContents[] = "ray-file-mounts-contents";
// Ours: HOST:PORT of the GCS, on a head whose provider chose the port.
inline constexpr char kGcsAddress[] = "autoscaler-gcs-address";
// Ours: what a machine was launched as. They hold Offering::id (if any), NodeType::spec_hash, and
// the price in millionths of a dollar an hour.
inline constexpr char kOffering[] = "autoscaler-offering";
inline constexpr char kSpec[] = "autoscaler-spec";
inline constexpr char kPrice[] = "autoscaler-price";
// Ours: a hash of NodeType::image, if the type has one.
inline constexpr char kImage[] = "autoscaler-image";

// Values of kNodeKind.
inline constexpr char kHead[] = "head";
inline constexpr char kWorker[] = "worker";
// Values of kNodeStatus.
inline constexpr char kUninitialized[] = "uninitialized";
inline constexpr char kUpToDate[] = "up-to-date";
inline constexpr char kUpdateFailed[] = "update-failed";
}  // namespace tag

struct Host {
  // The RAY_CLOUD_INSTANCE_ID of its raylet, where that is not the instance's id.
  std::string id;
  std::string internal_ip;
  std::string external_ip;

  bool operator==(const Host&) const = default;
};

// The cloud's notice that it will stop or take a machine.
struct Interruption {
  // The earliest that it may happen.
  absl::Time at;
  // A phrase such as "EC2 reclaims this spot instance".
  std::string reason;

  bool operator==(const Interruption&) const = default;
};

// An instance's wait for its turn in a batch scheduler's queue.
struct Queued {
  // The scheduler's reason, as a phrase.
  std::string reason;
  std::optional<absl::Time> expected_start;

  bool operator==(const Queued&) const = default;
};

// One replica as its provider lists it: a machine, or a slice of several hosts.
struct Instance {
  std::string id;
  Tags tags;
  // Powered on, with the addresses of all its hosts known.
  bool running = false;
  std::vector<Host> hosts;
  // Stands for capacity that is ordered but has no identity yet. It vanishes when the real
  // instance is listed, and that is no failure.
  bool placeholder = false;
  // Set, with an error kind, once the provider knows that the instance will never come up.
  absl::Status failure;
  std::optional<Interruption> interruption;
  // Set while it waits for a machine. That time does not count toward the boot timeout.
  std::optional<Queued> queued;
  // Its time limit: when the provider will end it in any case.
  std::optional<absl::Time> ends_at;

  // Empty if the tag is missing.
  absl::string_view Tag(absl::string_view name) const;
  absl::string_view NodeTypeName() const { return Tag(tag::kNodeType); }
  bool IsHead() const { return Tag(tag::kNodeKind) == tag::kHead; }
  // Anything that is neither head nor worker is unmanaged, and is left alone.
  bool IsWorker() const { return Tag(tag::kNodeKind) == tag::kWorker; }
  // Of the first host; empty until known.
  absl::string_view InternalIp() const;

  bool operator==(const Instance&) const = default;
};

// The tags that every launch carries. `kind` is tag::kHead or tag::kWorker.
Tags LaunchTags(absl::string_view cluster_name, absl::string_view kind, absl::string_view node_type,
                absl::string_view request_id);

}  // namespace autoscaler
