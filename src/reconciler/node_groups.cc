#include "reconciler/node_groups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/family.h"
#include "model/offering_ref.h"
#include "model/operator_request.h"
#include "model/resource_kinds.h"
#include "model/typed_amount.h"
#include "planner/input/offerings.h"

namespace autoscaler::reconciler {
namespace {

using Sums = std::map<std::string, double, std::less<>>;

// One group is no node type. It has plenty of every resource, which leaves it to NodeGroups::most
// to bound them: the other groups cannot say what is unknown, or which machines a family has.
constexpr char kRestGroup[] = "(up to max_resources)";
constexpr uint64_t kRestMemory = uint64_t{1} << 48;
constexpr int64_t kRestHosts = int64_t{1} << 30;
// For a host whose memory Ray detects.
constexpr double kAnyMemory = 0x1p45;
// A host with accelerators of an unknown model may have any that Ray names.
constexpr std::array kAcceleratorModels = {"A10",      "A100",
                                           "A100-40G", "A100-80G",
                                           "A10G",     "A30",
                                           "A40",      "B200",
                                           "B300",     "GB200",
                                           "GB300",    "GH200",
                                           "H100",     "H20",
                                           "H200",     "K80",
                                           "L20",      "L4",
                                           "L40",      "L40S",
                                           "P100",     "P4",
                                           "RTX",      "T4",
                                           "T4G",      "V100",
                                           "TPU-V2",   "TPU-V3",
                                           "TPU-V4",   "TPU-V5LITEPOD",
                                           "TPU-V5P",  "TPU-V6E",
                                           "TPU-V7X",  "aws-neuron-core"};

uint64_t WholeUnits(double amount) {
  return static_cast<uint64_t>(std::min(std::ceil(amount), 0x1p62));
}

NodeGroups::Amounts WholeAmounts(const Resources& resources) {
  NodeGroups::Amounts amounts;
  for (const auto& [name, amount] : resources) {
    if (!amount.IsZero() && IsTypeResource(name.text()))
      amounts[name.text()] = WholeUnits(amount.ToDouble());
  }
  return amounts;
}

bool IsSizeInDoubt(const NodeType& type) {
  if (type.family) return type.undescribed;
  return (type.undescribed || !type.resources.Has("CPU")) &&
         !std::ranges::all_of(OfferingsOf(type), &OfferingRef::IsSeen);
}

// The most of each resource that one of the type's hosts may have.
Sums MostOnHost(const NodeType& type) {
  Resources most;
  Sums sums;
  bool is_model_unknown = false;
  for (const OfferingRef& offering : OfferingsOf(type)) {
    RaiseTo(most, offering.resources());
    RaiseTo(most, offering.learned_resources());
    is_model_unknown |= !offering.IsSeen() && HasAccelerator(offering.resources()) &&
                        AcceleratorModelIn(offering.resources()).empty();
  }
  for (const auto& [name, amount] : most) sums[name.text()] = amount.ToDouble();
  if (!type.resources.Has("memory") && !type.family) sums["memory"] = kAnyMemory;
  if (!type.resources.Has("object_store_memory")) sums["object_store_memory"] = sums["memory"];
  if (!is_model_unknown) return sums;
  for (const char* model : kAcceleratorModels)
    sums.emplace(absl::StrCat("accelerator_type:", model), 1);
  return sums;
}

// A type with several offerings is shown as its cheapest.
NodeGroups::NodeGroup GroupOfType(const NodeType& type) {
  const OfferingRef shown = std::ranges::min(OfferingsOf(type), {}, [](const OfferingRef& one) {
    return std::pair(HasAccelerator(one.resources()),
                     one.price_per_hour() ? *one.price_per_hour() : planner::WeightOf(one));
  });
  return {type.name, WholeAmounts(shown.HostResources()), type.min_workers * type.hosts_per_replica,
          type.max_workers * type.hosts_per_replica};
}

// The groups and limits of the workers that the policy may launch.
struct WorkerGroups {
  NodeGroups config;
  std::map<std::string, Sums> most_on_host;
};

// The most of a resource, from the amount on a replica and the most replicas of each type.
double MostInAll(std::vector<std::pair<double, int64_t>> types, int64_t places) {
  std::ranges::sort(types, std::greater());
  double most = 0;
  for (const auto& [amount, replicas] : types) {
    most += amount * static_cast<double>(std::min(replicas, places));
    places -= std::min(replicas, places);
  }
  return most;
}

std::optional<WorkerGroups> WorkerGroupsOf(const Policy& policy) {
  WorkerGroups workers;
  std::map<std::string, std::vector<std::pair<double, int64_t>>> types_by_resource;
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers == 0 || policy.max_workers == 0) continue;
    if (IsSizeInDoubt(type)) return std::nullopt;
    Sums on_replica = workers.most_on_host[type.name] = MostOnHost(type);
    for (auto& [name, amount] : on_replica) amount *= type.hosts_per_replica;
    for (const auto& [name, amount] : type.first_host_resources) {
      on_replica[name.text()] += amount.ToDouble();
      workers.most_on_host[type.name][name.text()] += amount.ToDouble();
    }
    for (const auto& [name, amount] : on_replica) {
      if (amount > 0) types_by_resource[name].emplace_back(amount, type.max_workers);
    }
    const NodeGroups::NodeGroup& group = workers.config.groups.emplace_back(GroupOfType(type));
    for (const auto& [name, amount] : group.resources) {
      if (group.min_count > 0) workers.config.least[name] += amount * group.min_count;
    }
  }
  if (workers.config.groups.empty()) return std::nullopt;
  for (auto& [name, types] : types_by_resource) {
    workers.config.most[name] = WholeUnits(MostInAll(std::move(types), policy.max_workers));
  }
  return workers;
}

// False for a node that somebody else started, and for one that an edit has left larger than its
// type.
bool IsCountedInType(const WorkerGroups& workers, const RayNode& node) {
  const auto most = workers.most_on_host.find(node.node_type);
  return most != workers.most_on_host.end() &&
         std::ranges::all_of(node.total, [&](const Resources::Entry& entry) {
           const std::string& name = entry.first.text();
           const auto allowed = most->second.find(name);
           return !IsTypeResource(name) || IsCountedInBytes(name) || entry.second.IsZero() ||
                  (allowed != most->second.end() && entry.second.ToDouble() <= allowed->second);
         });
}

// Ray Data knows a node by its CPUs, GPUs and memory, rounded down.
using DataBundle = std::array<uint64_t, 3>;
constexpr std::array kDataResources = {"CPU", "GPU", "memory"};

DataBundle BundleOf(const Resources& resources) {
  DataBundle bundle{};
  std::ranges::transform(kDataResources, bundle.begin(), [&](const char* name) {
    return static_cast<uint64_t>(resources.Get(name).ToDouble());
  });
  return bundle;
}

DataBundle BundleOf(const NodeGroups::Amounts& amounts) {
  DataBundle bundle{};
  std::ranges::transform(kDataResources, bundle.begin(), [&](const char* name) {
    return amounts.contains(name) ? amounts.at(name) : 0;
  });
  return bundle;
}

}  // namespace

NodeGroups NodeGroupsOf(const Policy& policy, const Snapshot& snapshot) {
  const auto is_live_head = [](const RayNode& node) { return node.IsAlive() && node.IsHead(); };
  std::optional<WorkerGroups> workers = WorkerGroupsOf(policy);
  if (!workers || std::ranges::none_of(snapshot.nodes, is_live_head)) return {};
  NodeGroups& config = workers->config;
  for (const RayNode& node : snapshot.nodes) {
    if (!node.IsAlive()) continue;
    for (const auto& [name, amount] : node.total) {
      if (name.text().starts_with("node:")) config.most[name.text()] += 1;
    }
    if (!node.IsHead() && IsCountedInType(*workers, node)) continue;
    const NodeGroups::NodeGroup own{node.IsHead() ? policy.head_node_type : node.ip,
                                    WholeAmounts(node.total), node.IsHead() ? 1 : 0, 1};
    for (const auto& [name, amount] : own.resources) {
      config.most[name] += amount;
      if (node.IsHead()) config.least[name] += amount;
    }
    config.groups.push_back(own);
  }
  // The GCS lists nodes in no fixed order.
  std::ranges::stable_sort(config.groups, {}, &NodeGroups::NodeGroup::name);
  NodeGroups::NodeGroup rest{.name = kRestGroup, .max_count = kRestHosts};
  for (const auto& [name, most] : config.most)
    rest.resources[name] = IsCountedInBytes(name) ? kRestMemory : 1;
  // First, since its bundle marks Ray Data's request, and Data may leave out the last groups.
  config.groups.insert(config.groups.begin(), std::move(rest));
  return std::move(config);
}

void TrimRequestOfRayData(const Policy& policy, Snapshot& snapshot) {
  std::vector<Request>& floor = snapshot.demand.floor;
  const auto is_rest = [](const Request& one) {
    return BundleOf(one.shape.resources).back() == kRestMemory;
  };
  if (std::erase_if(floor, is_rest) == 0) return;
  std::set<DataBundle> running;
  std::set<DataBundle> unwanted;
  for (const RayNode& node : snapshot.nodes) {
    (node.IsHead() ? unwanted : running).insert(BundleOf(node.total));
  }
  std::optional<DataBundle> smallest;
  for (const NodeType& type : policy.node_types) {
    if (type.max_workers == 0) continue;
    const NodeGroups::NodeGroup group = GroupOfType(type);
    const DataBundle bundle = BundleOf(group.resources);
    if (running.contains(bundle)) continue;
    unwanted.insert(bundle);
    const bool is_plain = std::ranges::none_of(
        group.resources, [](const auto& entry) { return IsAccelerator(entry.first); });
    if (is_plain && (!smallest || bundle < *smallest)) smallest = bundle;
  }
  std::erase_if(floor, [&](const Request& one) {
    const DataBundle bundle = BundleOf(one.shape.resources);
    return one.count == 1 && !IsOperators(one) && bundle != smallest && unwanted.contains(bundle);
  });
}

}  // namespace autoscaler::reconciler
