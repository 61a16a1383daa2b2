#include "tests/faults/scenario.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "model/family.h"
#include "simulator/world/fields.h"

namespace autoscaler::faults {
namespace {

using absl::Minutes;
using absl::Seconds;
using harness::FaultKind;

// The most nodes that one placement group needs at once.
constexpr int64_t kMostBundles = 3;

absl::Duration DuringStorm(world::Random& random) {
  return random.Between(absl::ZeroDuration(), kStormLength);
}

// In order of name.
std::vector<NodeType> Catalogue() {
  return {
      {.name = "big", .resources = {{"CPU", 16}}, .labels = {{"zone", "b"}}, .price_per_hour = 3},
      {.name = "cpu", .resources = {{"CPU", 4}}, .price_per_hour = 1},
      {.name = "gpu", .resources = {{"CPU", 4}, {"GPU", 2}}, .price_per_hour = 4},
      {.name = "head", .resources = {{"CPU", 0}}, .price_per_hour = 0.5},
      {.name = "slice", .resources = {{"TPU", 4}}, .hosts_per_replica = 2, .price_per_hour = 4},
      {.name = "spot",
       .resources = {{"CPU", 4}},
       .price_per_hour = 0.4,
       .node_config = Value::Map{{"market", "spot"}}},
  };
}

// In order of instance type. None costs more than the dearest type of the catalogue.
std::vector<Offering> FamilyOfferings() {
  std::vector<Offering> offerings;
  for (const double cpus : {4, 8}) {
    for (const char* zone : {"x", "y"}) {
      for (const bool spot : {false, true}) {
        Offering offering{.resources = {{"CPU", cpus}},
                          .price_per_hour = cpus * (!spot          ? 0.25
                                                    : *zone == 'x' ? 0.1
                                                                   : 0.12),
                          .instance_type = absl::StrCat("m", cpus),
                          .zone = zone,
                          .spot = spot,
                          .quota = std::string(MarketName(spot))};
        offering.id = FamilyOfferingId(offering);
        offerings.push_back(std::move(offering));
      }
    }
  }
  return offerings;
}

Policy DrawPolicy(world::Random& random, bool one_type) {
  Policy policy{.head_node_type = "head", .upscaling_speed = random.Chance(0.5) ? 1.0 : 100.0};
  double price_of_minimums = 0.5;
  for (NodeType& type : Catalogue()) {
    const bool is_head = type.name == "head";
    if (!is_head && type.name != "cpu" && (one_type || random.Chance(0.5))) continue;
    type.max_workers = is_head ? 0 : one_type ? 30 : random.Between(kMostBundles, 8);
    type.min_workers = !is_head && !one_type && random.Chance(0.2) ? random.Between(1, 2) : 0;
    type.idle_timeout = Seconds(random.Pick(std::vector{0, 5, 30, 60}));
    type.boot_timeout = Minutes(random.Between(2, 4));
    type.consolidation = static_cast<Consolidation>(random.Between(0, 2));
    policy.max_workers += type.min_workers;
    price_of_minimums += *type.price_per_hour * static_cast<double>(type.min_workers);
    policy.node_types.push_back(std::move(type));
  }
  policy.max_workers += one_type ? 30 : random.Between(kMostBundles, 14);
  if (!one_type && random.Chance(0.3)) {
    policy.max_price_per_hour = price_of_minimums + 4 * kMostBundles + 10 * random.Fraction();
  }
  return policy;
}

// A legacy file leaves the size of its workers to be learned.
void HideResources(NodeType& type) {
  for (const auto& [name, amount] : std::exchange(type.resources, {})) {
    type.node_config.Edit("resources").Set(name.text(), amount.ToDouble());
  }
}

harness::RigOptions DrawRig(world::Random& random) {
  const absl::Duration lag = random.Chance(0.5) ? Seconds(random.Between(1, 20)) : Seconds(0);
  const absl::Duration latency = absl::Milliseconds(random.Between(50, 1500));
  const absl::Duration boot_time = Seconds(random.Between(3, 60));
  const bool needs_bootstrap = random.Chance(0.3);
  return {
      .cloud = {.listing_lag = lag,
                .boot_spread = 0.5,
                .reuses_machines = random.Chance(0.3),
                .seed = random.Bits()},
      .driver = {.provider = {.name = "simulated",
                              .needs_bootstrap = needs_bootstrap,
                              // A call of a killed daemon may still be on its way.
                              .listing_lag = lag + latency,
                              .listing_interval = Seconds(random.Between(5, 20))},
                 .latency = latency,
                 .poll_interval = Seconds(random.Between(2, 8))},
      .hardware =
          [=](const NodeType& type) {
            world::Hardware hardware = *world::HardwareOf(type, boot_time);
            hardware.starts_ray = !needs_bootstrap;
            // `really` is what its machines have, whatever the type declares.
            if (const Value& really = type.node_config["really"]; really.IsMap()) {
              hardware.resources = hardware.resources.OverriddenBy(*world::ReadResources(really));
              hardware.labels.erase("zone");
            }
            return hardware;
          },
  };
}

Shape DrawShape(world::Random& random, const Policy& policy) {
  const std::string& type = random.Pick(policy.node_types).name;
  if (type == "big") return {{{"CPU", random.Chance(0.5) ? 2 : 10}}, {{{"zone", false, {"b"}}}}};
  if (type == "gpu") return {{{"CPU", 1}, {"GPU", random.Pick(std::vector{0.5, 0.6, 1.0, 2.0})}}};
  if (type == "slice") return {{{"TPU", 4}}};
  return {{{"CPU", random.Pick(std::vector{0.5, 1.0, 3.0, 4.0})}}};
}

void DrawWork(world::Random& random, Scenario& scenario) {
  for (int64_t left = random.Between(1, 6); left > 0; --left) {
    world::Work work{.count = random.Between(1, 12),
                     .shape = DrawShape(random, scenario.policy),
                     .strategy = random.Chance(0.3) ? Strategy::kSpread : Strategy::kPack,
                     .duration = Seconds(random.Between(1, 120)),
                     .is_actor = random.Chance(0.4)};
    work.is_restartable = work.is_actor && random.Chance(0.8);
    if (work.is_actor && work.count < 5) work.duration *= 4;
    scenario.arrivals.push_back({.work = work, .at = DuringStorm(random)});
  }
  // Longer than a forced drain waits.
  if (random.Chance(0.1)) {
    scenario.arrivals.front().work.count = random.Between(1, kMostBundles);
    scenario.arrivals.front().work.duration = Minutes(18);
  }
  // Only one, because two groups that have each lost a node can block each other in Ray itself.
  if (random.Chance(0.4)) {
    world::Work group{.strategy = static_cast<Strategy>(random.Between(0, 3)),
                      .duration = Seconds(random.Between(10, 200))};
    group.bundles.assign(random.Between(2, kMostBundles), group.strategy == Strategy::kStrictPack
                                                              ? Shape{{{"CPU", 1}}}
                                                              : DrawShape(random, scenario.policy));
    scenario.arrivals.push_back({.work = std::move(group), .at = DuringStorm(random)});
  }
  if (random.Chance(0.15)) {
    scenario.floor = {{.shape = {{{"CPU", 1}}}, .count = random.Between(1, 12)}};
  }
}

void DrawFaults(world::Random& random, const std::vector<FaultKind>& kinds, Scenario& scenario) {
  for (int64_t left = random.Between(1, 10); left > 0; --left) {
    const std::string& type = random.Pick(scenario.policy.node_types).name;
    // Half of them begin just as some work arrives.
    const absl::Duration near_work =
        random.Pick(scenario.arrivals).at + random.Between(Seconds(0), Seconds(10));
    scenario.faults.push_back(
        {.kind = random.Pick(kinds),
         .at = random.Chance(0.5) ? near_work : DuringStorm(random),
         .duration = random.Between(Seconds(0), random.Chance(0.5) ? Seconds(10) : Minutes(3)),
         .node_type = type == "head" ? "" : type,
         .count = random.Chance(0.8) ? 1 : 10});
  }
  for (int64_t left = random.Between(0, 3); left > 0; --left) {
    scenario.ambushes.push_back(DuringStorm(random));
  }
}

Edit DrawEdit(world::Random& random, Policy policy) {
  NodeType& type = policy.node_types[random.Between(0, std::ssize(policy.node_types) - 1)];
  bool tightens = true;
  if (type.name == "head") {
    for (NodeType& each : policy.node_types) each.min_workers = 0;
    policy.max_workers = random.Between(0, 3);
  } else if (random.Chance(0.3)) {
    type.name += kRenamedSuffix;
    tightens = false;
  } else if (random.Chance(0.5)) {
    type.max_workers = random.Between(0, 2);
    type.min_workers = std::min(type.min_workers, type.max_workers);
  } else if (random.Chance(0.5)) {
    type.node_config.Set("image", "newer");
    tightens = false;
  } else {
    std::erase(policy.node_types, NodeType(type));
  }
  return {DuringStorm(random), std::move(policy), tightens};
}

// Either a slip that is taken back within two minutes, or edits that stand.
void DrawEdits(world::Random& random, Scenario& scenario) {
  if (random.Chance(0.1)) {
    scenario.edits.push_back(DrawEdit(random, scenario.policy));
    scenario.edits.push_back(
        {scenario.edits.back().at + Seconds(random.Between(1, 115)), scenario.policy});
    return;
  }
  bool renames = false;
  bool changes_image = false;
  while (random.Chance(0.3)) {
    for (const NodeType& type :
         scenario.edits.emplace_back(DrawEdit(random, scenario.policy)).policy.node_types) {
      renames |= type.name != FirstName(type.name);
      changes_image |= type.node_config.Has("image");
    }
  }
  // From one such file to the other, a type changes both its name and its machine, and so is gone.
  for (Edit& edit : scenario.edits) edit.tightens |= renames && changes_image;
}

Tags DrawStrangerTags(world::Random& random) {
  const bool is_ours = random.Chance(0.6);
  const bool is_managed = !is_ours || random.Chance(0.7);
  return LaunchTags(is_ours ? harness::kClusterName : "another",
                    is_managed ? tag::kWorker : "unmanaged", "cpu",
                    absl::StrCat("stranger-", random.Bits()));
}

// Faults that strike the daemon and its calls, and no machine.
std::vector<FaultKind> FaultsOfTheDaemon() {
  using enum FaultKind;
  return {kGcsDown, kProviderDown, kFlakyCalls, kDiskFull, kDaemonKilled, kStateLost};
}

void DrawExactBurst(world::Random& random, Scenario& scenario) {
  scenario.workers_needed = random.Between(1, 12);
  const world::Work work{
      .count = *scenario.workers_needed, .shape = {{{"CPU", 4}}}, .duration = Minutes(5)};
  scenario.arrivals.push_back({.work = work, .at = Seconds(random.Between(0, 30))});
  DrawFaults(random, FaultsOfTheDaemon(), scenario);
  scenario.ambushes.push_back(scenario.arrivals.front().at);
}

// Nothing goes wrong until a busy fleet is up. Then more than three of its workers lose Ray, and
// more than a third.
void DrawOutage(world::Random& random, Scenario& scenario) {
  constexpr absl::Duration kFleetIsUp = Minutes(4);
  scenario.is_outage = true;
  const int64_t workers = scenario.policy.node_types.front().min_workers = random.Between(4, 12);
  scenario.arrivals.push_back(
      {.work = {.count = workers, .shape = {{{"CPU", 4}}}, .duration = Minutes(10)}});
  const harness::Fault outage{
      .kind = FaultKind::kRayRestarts,
      .at = random.Between(kFleetIsUp, kStormLength),
      .duration = random.Between(Seconds(5), Minutes(5) - Seconds(10)),
      .count = random.Between(std::max<int64_t>(4, workers / 3 + 1), workers)};
  scenario.faults.push_back(outage);
  // Only the records say that they were many, once their replacements have joined.
  std::vector<FaultKind> kinds = FaultsOfTheDaemon();
  std::erase(kinds, FaultKind::kStateLost);
  for (int64_t left = random.Between(0, 3); left > 0; --left) {
    scenario.faults.push_back({.kind = random.Pick(kinds),
                               .at = random.Between(kFleetIsUp, outage.at + outage.duration),
                               .duration = random.Between(Seconds(0), Minutes(1))});
  }
}

// The cheap type is not what it seems to be, and only the dear one can run the work.
void DrawMisfit(world::Random& random, Scenario& scenario) {
  NodeType& cheap = scenario.policy.node_types.front();
  NodeType dear = Catalogue().front();
  dear.max_workers = cheap.max_workers;
  dear.idle_timeout = cheap.idle_timeout;
  dear.price_per_hour = 5;
  dear.node_config.Edit("resources").Set("memory", 64e9);
  cheap.node_config.Edit("really").Set("memory", 7.5e9);
  world::Work work{.count = random.Between(1, 6), .shape = {{{"CPU", 4}}}, .duration = Minutes(2)};
  if (random.Chance(0.5)) {
    work.shape.resources.Set("memory", Amount::Units(7'900'000'000));
    // Or else neither type says how much memory it has.
    if (random.Chance(0.6)) cheap.resources.Set("memory", Amount::Units(8'000'000'000));
  } else {
    work.shape.selectors = {{{"zone", false, {"b"}}}};
    work.hides_selectors = random.Chance(0.5);
    if (!work.hides_selectors) cheap.labels = dear.labels;
  }
  scenario.policy.node_types.insert(scenario.policy.node_types.begin(), std::move(dear));
  scenario.bought_in_vain = work.count;
  scenario.arrivals.push_back({.work = work, .at = Seconds(random.Between(0, 30))});
  DrawFaults(random, FaultsOfTheDaemon(), scenario);
}

// Nothing goes wrong until a full fleet is up. Then some of it gets two minutes' notice.
void DrawPreemption(world::Random& random, Scenario& scenario) {
  scenario.is_preemption = true;
  const int64_t workers = random.Between(1, 5);
  scenario.arrivals.push_back(
      {.work = {.count = workers, .shape = {{{"CPU", 4}}}, .duration = Minutes(12)}});
  scenario.faults.push_back(
      {.kind = random.Chance(0.5) ? FaultKind::kPreemption : FaultKind::kInterruption,
       .at = random.Between(Minutes(4), kStormLength),
       .duration = Minutes(2),
       .count = random.Between(1, workers)});
}

// Long work fills a fleet, perhaps as a placement group. Then an edit that stands renames its type,
// or leaves it no place.
void DrawStandingEdit(world::Random& random, Scenario& scenario) {
  const int64_t workers = random.Between(2, 4);
  world::Work work{.count = workers, .shape = {{{"CPU", 4}}}, .duration = Minutes(20)};
  if (random.Chance(0.4)) work.bundles.assign(std::exchange(work.count, 1), work.shape);
  scenario.arrivals.push_back({.work = std::move(work)});
  Edit edit{random.Between(Minutes(2), Minutes(3)), scenario.policy, random.Chance(0.7)};
  NodeType& type = edit.policy.node_types.front();
  if (edit.tightens) {
    type.max_workers = 0;
  } else {
    type.name += kRenamedSuffix;
  }
  scenario.edits.push_back(std::move(edit));
  if (random.Chance(0.5)) DrawFaults(random, FaultsOfTheDaemon(), scenario);
}

void DrawKills(world::Random& random, absl::Duration from, absl::Duration to, Scenario& scenario) {
  for (int64_t left = random.Between(0, 6); left > 0; --left) {
    scenario.ambushes.push_back(random.Between(from, to));
    scenario.faults.push_back({.kind = random.Pick(FaultsOfTheDaemon()),
                               .at = random.Between(from, to),
                               .duration = random.Between(Seconds(0), Seconds(20))});
  }
}

// A burst of actors fills large nodes. Most of them end, and leave a few stragglers.
void DrawStragglers(world::Random& random, Scenario& scenario) {
  NodeType& small = scenario.policy.node_types.front();
  small.consolidation = Consolidation::kMove;
  NodeType large = Catalogue().front();
  large.max_workers = small.max_workers;
  large.idle_timeout = small.idle_timeout;
  large.consolidation = random.Chance(0.8) ? Consolidation::kMove : Consolidation::kWindDown;
  const bool is_protected = random.Chance(0.1);
  if (is_protected) scenario.policy.protected_actors.labels = large.labels;
  const world::Work burst{.count = random.Between(8, 40),
                          .shape = {{{"CPU", 2}}},
                          .duration = Seconds(random.Between(30, 90)),
                          .is_actor = true};
  const world::Work stragglers{.count = random.Between(1, 4),
                               .shape = burst.shape,
                               .strategy = Strategy::kSpread,
                               .duration = Minutes(45),
                               .is_actor = true,
                               .is_restartable = random.Chance(0.9)};
  scenario.arrivals = {{.work = burst},
                       {.work = stragglers, .at = Seconds(random.Between(0, 100))}};
  scenario.steady_from = Minutes(7);
  if (stragglers.is_restartable && large.consolidation == Consolidation::kMove && !is_protected) {
    // Work that has moved once may have settled on a large node, but on no more than one.
    scenario.settled_price = *large.price_per_hour + *small.price_per_hour;
  }
  scenario.policy.node_types.insert(scenario.policy.node_types.begin(), std::move(large));
  DrawKills(random, Minutes(1), Minutes(12), scenario);
}

// The idle workers of a minimum get a new image, which may be one that never boots.
void DrawRollOut(world::Random& random, Scenario& scenario) {
  NodeType& type = scenario.policy.node_types.front();
  scenario.workers_kept = type.min_workers = random.Between(1, 4);
  if (random.Chance(0.3)) {
    type.max_workers = type.min_workers;
    --*scenario.workers_kept;
  }
  Edit edit{Minutes(3), scenario.policy};
  edit.policy.node_types.front().node_config.Set("image", "newer");
  scenario.edits.push_back(std::move(edit));
  if (random.Chance(0.4)) {
    scenario.faults.push_back(
        {.kind = FaultKind::kNeverJoins, .at = Minutes(3), .duration = Minutes(15)});
  }
  DrawKills(random, Minutes(3), Minutes(8), scenario);
}

// The type `cpu` is bought as fixed hosts, or in a few zones that each have room for some of it.
void DrawOfferings(world::Random& random, Policy& policy) {
  NodeType& type = *std::ranges::find(policy.node_types, "cpu", &NodeType::name);
  const int64_t each = random.Between(1, 3);
  for (int64_t room = 0; room <= type.max_workers; room += each) {
    type.offerings.push_back({.id = absl::StrCat("place", room), .limit = each});
  }
}

// The type `cpu` is a family in every version of the file. Its faults may strike only a part of it.
void DrawFamily(world::Random& random, Scenario& scenario) {
  const auto make_family = [](Policy& policy) {
    for (NodeType& type : policy.node_types) {
      if (FirstName(type.name) != "cpu") continue;
      type.resources = {};
      type.price_per_hour.reset();
      type.family.emplace();
      type.offerings = FamilyOfferings();
    }
  };
  make_family(scenario.policy);
  for (Edit& edit : scenario.edits) make_family(edit.policy);
  for (harness::Fault& fault : scenario.faults) {
    if (fault.node_type != "cpu") continue;
    fault.offering = random.Pick(std::vector<std::string>{"", "*/spot", "*/x/*", "m4/*"});
  }
}

void DrawAnything(world::Random& random, Scenario& scenario) {
  DrawWork(random, scenario);
  if (random.Chance(0.15)) HideResources(scenario.policy.node_types.front());
  // The type `cpu` can take all its work.
  if (NodeType& last = scenario.policy.node_types.back();
      last.name == "spot" && last.min_workers == 0 && random.Chance(0.3)) {
    last.price_per_hour.reset();
  }
  if (random.Chance(0.2)) DrawOfferings(random, scenario.policy);
  if (random.Chance(0.2)) scenario.rig.capacity["spot"] = random.Between(0, 3);
  std::vector<FaultKind> kinds(3, FaultKind::kFlakyCalls);
  for (size_t kind = 0; kind < harness::kFaultNames.size(); ++kind) {
    kinds.push_back(static_cast<FaultKind>(kind));
  }
  DrawFaults(random, kinds, scenario);
  DrawEdits(random, scenario);
  while (random.Chance(0.3)) {
    scenario.strangers.push_back({DuringStorm(random), DrawStrangerTags(random)});
  }
  const NodeType& cpu = *scenario.policy.FindType("cpu");
  if (cpu.offerings.empty() && !cpu.resources.empty() && random.Chance(0.4)) {
    DrawFamily(random, scenario);
  }
}

}  // namespace

absl::string_view FirstName(absl::string_view node_type) {
  return absl::StripSuffix(node_type, kRenamedSuffix);
}

double TruePrice(const Instance& machine) {
  static const std::vector<NodeType> kCatalogue = Catalogue();
  static const std::vector<Offering> kFamily = FamilyOfferings();
  for (const Offering& offering : kFamily) {
    if (offering.id == machine.Tag(tag::kOffering)) return *offering.price_per_hour;
  }
  const absl::string_view type = FirstName(machine.NodeTypeName());
  return *std::ranges::find(kCatalogue, type, &NodeType::name)->price_per_hour;
}

Scenario DrawScenario(uint64_t seed) {
  world::Random random(seed);
  const double kind = random.Fraction();
  const auto draw = kind < 0.15   ? DrawExactBurst
                    : kind < 0.25 ? DrawOutage
                    : kind < 0.35 ? DrawMisfit
                    : kind < 0.38 ? DrawPreemption
                    : kind < 0.42 ? DrawStandingEdit
                    : kind < 0.52 ? DrawStragglers
                    : kind < 0.57 ? DrawRollOut
                                  : DrawAnything;
  Scenario scenario{.policy = DrawPolicy(random, /*one_type=*/draw != DrawAnything),
                    .rig = DrawRig(random)};
  draw(random, scenario);
  if (random.Chance(0.15)) scenario.rig.driver.plan_time = Seconds(random.Between(1, 8));
  return scenario;
}

}  // namespace autoscaler::faults
