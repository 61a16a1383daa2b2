#include "planner/input/domains.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "model/labels.h"
#include "model/offering_ref.h"
#include "planner/cheapest_fleet.h"

namespace autoscaler::planner {
namespace {

// Each trial is a plan. Past these, a group takes the domain that looks best.
constexpr int kMostDomainTrials = 48;
constexpr size_t kDomainTrialsPerGroup = 6;

class DomainChooser {
 public:
  DomainChooser(const Policy& policy, const Snapshot& snapshot, const Fleet& fleet)
      : policy_(policy), fleet_(fleet), trial_{.nodes = snapshot.nodes} {}

  void Confine(Group& group) {
    const std::string& label = group.domain_label;
    // Unlike a new node, a running one without the label is known to be in no domain.
    for (RayNode& node : trial_.nodes) node.labels.try_emplace(label, "");
    const std::map<std::string, int64_t> room = RoomByDomain(group);
    const std::vector<std::string> domains = LikeliestFirst(group, room);
    std::string best = domains.front();
    std::optional<std::tuple<bool, double, int64_t>> lowest;
    for (const std::string& domain : domains) {
      if (domains.size() == 1 || trials_left_ == 0) break;
      --trials_left_;
      trial_.demand.groups.push_back(ConfinedTo(group, domain, room));
      const CheapestFleet fleet = FindCheapestFleet(policy_, trial_, fleet_);
      trial_.demand.groups.pop_back();
      const std::tuple cost(!fleet.holds_all, fleet.price_per_hour, fleet.unpriced);
      if (lowest && cost >= *lowest) continue;
      lowest = cost;
      best = domain;
      if (cost == std::tuple(false, 0.0, 0)) break;
    }
    group = ConfinedTo(group, best, room);
    if (lowest && std::get<0>(*lowest)) return;
    taken_[{label, best}] += BundleCount(group);
    trial_.demand.groups.push_back(group);
  }

  std::vector<RayNode> TakeNodes() && { return std::move(trial_.nodes); }

 private:
  static int64_t BundleCount(const Group& group) {
    int64_t count = 0;
    for (const Request& bundle : group.alternatives.front()) count += bundle.count;
    return count;
  }

  // Every known domain, with roughly how many of the group's bundles fit on its running nodes.
  std::map<std::string, int64_t> RoomByDomain(const Group& group) const {
    const std::string& label = group.domain_label;
    const Resources& bundle = group.alternatives.front().front().shape.resources;
    std::map<std::string, int64_t> room;
    for (const OfferingRef& offering : OfferingsOf(policy_)) {
      const Labels labels = offering.labels();
      if (labels.contains(label) && offering.type().max_workers > 0) room[labels.at(label)];
    }
    for (const RayNode& node : trial_.nodes) {
      if (!node.IsAlive() || node.status == NodeStatus::kDraining) continue;
      int64_t fits = BundleCount(group);
      for (const auto& [name, amount] : bundle) {
        if (!amount.IsZero())
          fits = std::min(fits, node.available.Get(name).ticks() / amount.ticks());
      }
      room[node.labels.at(label)] += fits;
    }
    room.erase("");
    for (auto& [domain, fits] : room) {
      if (const auto taken = taken_.find({label, domain}); taken != taken_.end())
        fits -= taken->second;
    }
    return room;
  }

  // First the tightest domain that holds the group, and then the roomiest. An empty name stands for
  // a domain that is yet to be seen.
  static std::vector<std::string> LikeliestFirst(const Group& group,
                                                 const std::map<std::string, int64_t>& room) {
    if (!group.domains.empty()) return group.domains;
    const int64_t needed = BundleCount(group);
    std::vector<std::string> domains;
    domains.reserve(room.size());
    for (const auto& [domain, fits] : room) domains.push_back(domain);
    std::ranges::stable_sort(domains, {}, [&](const std::string& domain) {
      const int64_t fits = room.at(domain);
      return std::pair(fits < needed, fits < needed ? -fits : fits);
    });
    // Domains that only a type declares come last, so the trials go to the first and the last.
    if (domains.size() > kDomainTrialsPerGroup) {
      domains.erase(domains.begin() + kDomainTrialsPerGroup / 2,
                    domains.end() - kDomainTrialsPerGroup / 2);
    }
    if (domains.empty()) domains.emplace_back();
    return domains;
  }

  // The types that have nodes, none of them with the label, and that do not declare it.
  std::vector<std::string> TypesInNoDomain(const std::string& label) const {
    std::map<std::string, bool> has_label;
    for (const RayNode& node : trial_.nodes) {
      if (node.IsAlive() && !node.IsHead())
        has_label[node.node_type] |= !node.labels.at(label).empty();
    }
    std::vector<std::string> types;
    for (const auto& [name, is_labelled] : has_label) {
      const NodeType* type = policy_.FindType(name);
      if (!is_labelled && type != nullptr && !type->labels.contains(label)) types.push_back(name);
    }
    return types;
  }

  Group ConfinedTo(Group group, const std::string& domain,
                   const std::map<std::string, int64_t>& known) const {
    LabelConstraint elsewhere{.key = group.domain_label, .negated = true, .values = {""}};
    for (const auto& [other, fits] : known) {
      if (other != domain) elsewhere.values.push_back(other);
    }
    const LabelConstraint unlabelled{kNodeGroupLabel, true, TypesInNoDomain(group.domain_label)};
    for (std::vector<Request>& bundles : group.alternatives) {
      for (Request& bundle : bundles) {
        Restrict(bundle.shape, elsewhere);
        if (!unlabelled.values.empty()) Restrict(bundle.shape, unlabelled);
      }
    }
    return group;
  }

  const Policy& policy_;
  const Fleet& fleet_;
  // The nodes, and the groups that have found a domain.
  Snapshot trial_;
  // Their bundles, by label and domain.
  std::map<std::pair<std::string, std::string>, int64_t> taken_;
  int trials_left_ = kMostDomainTrials;
};

}  // namespace

std::optional<Snapshot> WithDomainsChosen(const Policy& policy, const Snapshot& snapshot,
                                          const Fleet& fleet) {
  const auto needs_domain = [](const Group& group) {
    return !group.domain_label.empty() && !group.alternatives.empty() &&
           !group.alternatives.front().empty();
  };
  if (std::ranges::none_of(snapshot.demand.groups, needs_domain)) return std::nullopt;
  Snapshot chosen{.session_name = snapshot.session_name, .demand = snapshot.demand};
  std::vector<Group*> groups;
  for (Group& group : chosen.demand.groups) {
    if (needs_domain(group)) groups.push_back(&group);
  }
  // Those that have no choice come first. The order of Ray's list must not matter.
  std::ranges::sort(groups, {}, [](const Group* group) {
    return std::tuple(group->domains.empty(), absl::string_view(group->id), group->index);
  });
  DomainChooser chooser(policy, snapshot, fleet);
  for (Group* group : groups) chooser.Confine(*group);
  chosen.nodes = std::move(chooser).TakeNodes();
  return chosen;
}

}  // namespace autoscaler::planner
