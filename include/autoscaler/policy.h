#pragma once

#include <bitset>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/resources.h"
#include "autoscaler/value.h"

namespace autoscaler {

// One way to buy a replica of a node type. Price, size and backoff belong to the offering; limits
// and minimums belong to the type, and count all its offerings together.
struct Offering {
  // Unique within the type. In a family, "m6i.xlarge/us-west-2a/spot"; for `local`, the host.
  std::string id;
  // As in NodeType. A field that is left empty falls back to the type's.
  Resources resources;
  Resources learned_resources;
  Labels labels;
  std::optional<double> price_per_hour;
  // How many replicas can exist at once. A limit of 1 means that the offering is one fixed host.
  std::optional<int64_t> limit;

  // The rest is set only in a family. Its nodes get the first four as labels.
  std::string instance_type;
  std::string region;
  std::string zone;
  bool spot = false;
  // Names the account's limit that it counts against. A refusal for quota backs off all offerings
  // with the same name.
  std::string quota;
  // The machine's RAM, of which the resource `memory` is a part. Zero if the two are the same.
  double memory_gib = 0;
  // It gives less than its resources suggest: its CPUs are throttled, or its GPU is a slice of one.
  bool only_if_named = false;
  // Why it must not be bought for now, such as its price. Work that needs it waits.
  std::string withheld;

  bool operator==(const Offering&) const = default;
};

struct Bounds {
  double min = 0;
  double max = std::numeric_limits<double>::infinity();

  bool Holds(double value) const { return min <= value && value <= max; }

  bool operator==(const Bounds&) const = default;
};

// Which of the provider's offerings a node type stands for.
struct Family {
  // Names and patterns, as for fnmatch. One that starts with "!" excludes. If there is no other,
  // all are included.
  std::vector<std::string> instance_types;
  bool spot = true;
  bool on_demand = true;
  Bounds cpus;
  Bounds memory_gib;
  Bounds gpus;
  // Patterns. If there are any, a machine must have a GPU that matches one.
  std::vector<std::string> gpu_models;

  bool operator==(const Family&) const = default;
};

// Names an offering. The id is empty for a type that lists none, and so is its own only offering.
struct OfferingKey {
  std::string node_type;
  std::string id;

  // What messages call the offering.
  const std::string& Name() const { return id.empty() ? node_type : id; }

  auto operator<=>(const OfferingKey&) const = default;
};

// What may be done to a busy node that costs more than its work needs, or is due to be replaced.
enum class Consolidation : uint8_t {
  // It stays, and takes work, until it is idle.
  kNone,
  // New work is kept off it. No work is interrupted.
  kWindDown,
  // Its actors are also restarted on other nodes, if they all can be.
  kMove,
};

// The actors that are never moved. Names and namespaces are patterns, as for fnmatch.
struct ProtectedActors {
  // Of the actor, its class or its Serve deployment.
  std::vector<std::string> names;
  std::vector<std::string> namespaces;
  // Those on a node with any one of these labels.
  Labels labels;

  bool operator==(const ProtectedActors&) const = default;
};

// Says that a `max_workers` is lower now than at other hours.
struct LoweredLimit {
  // The most that it is at any hour.
  int64_t highest = 0;
  // For messages: "under the schedule night".
  std::string when;

  bool operator==(const LoweredLimit&) const = default;
};

// One entry of `schedules`: limits that hold during a window of the week.
struct Schedule {
  // What is unset stays as it is.
  struct Limits {
    std::optional<int64_t> min_workers;
    std::optional<int64_t> max_workers;
    std::optional<int64_t> spare_workers;

    bool operator==(const Limits&) const = default;
  };

  // Empty for the one that is always open, and has the maximums that other schedules raise.
  std::string name;
  absl::TimeZone time_zone;
  // The days on which the window opens, from Monday.
  std::bitset<7> days = 0x7f;
  // By the clock on the wall, since midnight of such a day. `to` is later, by at most 24 hours.
  absl::Duration from;
  absl::Duration to = absl::Hours(24);
  std::optional<int64_t> max_workers;
  std::map<std::string, Limits> node_types;

  bool operator==(const Schedule&) const = default;
};

// One entry of `available_node_types`. The unit that is launched, counted, priced and removed is
// a replica of `hosts_per_replica` hosts.
struct NodeType {
  std::string name;
  // Of each host, as the file declares them or the provider knows them.
  Resources resources;
  // Of each host, as live nodes reported them. They override `resources` when work is fitted, but
  // not when a cost is estimated from size. An entry of zero means that the nodes lack a resource
  // that the type declares.
  Resources learned_resources;
  // Extra resources of a replica's first host, such as `TPU-v4-16-head`.
  Resources first_host_resources;
  Labels labels;
  int64_t min_workers = 0;
  int64_t max_workers = 0;
  int hosts_per_replica = 1;
  absl::Duration idle_timeout = absl::Minutes(5);
  // From the launch until Ray must have joined, setup included.
  absl::Duration boot_timeout = absl::Minutes(30);
  std::optional<double> price_per_hour;
  // Higher first, before price.
  int priority = 0;
  Value node_config;
  // A hash of the machine that the user declared. It does not depend on the type's name, or on
  // anything that a provider or a node reported.
  std::string spec_hash;
  // The type has accelerators, but may be launched as a last resort for work that asks for none.
  bool launch_for_cpu_work = false;
  // The cloud may take its machines back, and asks less for them than on demand.
  bool spot = false;
  // The provider can fill in CPUs and accelerators, but has not been asked or has not answered.
  bool undescribed = false;
  // Empty if there is just one way to buy it, which the fields above describe. A family's are
  // sorted by instance type, and it has none until its provider has listed them.
  std::vector<Offering> offerings;
  Consolidation consolidation = Consolidation::kWindDown;
  // Counted from the launch. An older worker is replaced.
  absl::Duration max_age = absl::InfiniteDuration();
  // The Docker image of its workers; empty if they run no container.
  std::string image;
  // Set if the machine is chosen among offerings that the provider lists.
  std::optional<Family> family;
  // The listed instance types that the family does not admit, such as those outside its bounds.
  std::set<std::string, std::less<>> ruled_out;
  // As Offering::quota, for a type that is no family.
  std::string quota;
  // Idle replicas to keep besides those in use, where the limits have room that no work needs.
  int64_t spare_workers = 0;
  std::optional<LoweredLimit> lowered_limit;

  bool HasKnownResources() const { return !resources.empty() || !learned_resources.empty(); }
  Resources HostResources() const { return resources.OverriddenBy(learned_resources); }

  bool operator==(const NodeType&) const = default;
};

// The part of a cluster file that says which machines may exist. The head counts against no
// limit on workers.
struct Policy {
  // Sorted by name.
  std::vector<NodeType> node_types;
  std::string head_node_type;
  // Replicas of all types together.
  int64_t min_workers = 0;
  int64_t max_workers = 0;
  std::optional<double> max_price_per_hour;
  double upscaling_speed = 1.0;
  ProtectedActors protected_actors;
  // No edit of a type makes its workers outdated.
  bool keeps_edited_workers = false;
  // Where windows overlap, the later one counts. As declared, each `max_workers` of the policy is
  // the highest of any hour. MakePlan reads the limits as they are, and not these.
  std::vector<Schedule> schedules;
  std::optional<LoweredLimit> lowered_limit;

  // Null if there is no such type.
  const NodeType* FindType(absl::string_view name) const;

  bool operator==(const Policy&) const = default;
};

}  // namespace autoscaler
