#include "tests/faults/tight_limit.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "simulator/harness/rig/rig.h"
#include "simulator/world/hardware.h"

namespace autoscaler::faults {
namespace {

constexpr int64_t kLargestCpus = 32;
constexpr int64_t kMostCpusOfAnActor = 4;
constexpr double kMostGibibytesPerCpu = 8;
constexpr absl::Duration kTimeToRunBurst = absl::Minutes(30);

Resources CpusAndMemory(int64_t cpus, double gibibytes_each) {
  const auto count = static_cast<double>(cpus);
  return {{"CPU", count}, {"memory", count * gibibytes_each * (1 << 30)}};
}

struct TightWorld {
  Policy policy;
  std::vector<world::Work> burst;
  std::vector<harness::Fault> faults;
  harness::RigOptions rig;
};

// Three families in three sizes. Less memory is cheaper, and so, at times, is a smaller size.
std::vector<NodeType> DrawFamilies(world::Random& random) {
  std::vector<NodeType> types = {{.name = "head", .resources = {{"CPU", 0}}, .price_per_hour = 0}};
  for (const double gibibytes : {2.0, 4.0, kMostGibibytesPerCpu}) {
    for (const int64_t cpus : {kMostCpusOfAnActor, int64_t{16}, kLargestCpus}) {
      const double per_cpu = (0.035 + 0.0035 * gibibytes) * (0.9 + 0.2 * random.Fraction());
      types.push_back({.name = absl::StrCat("cpu", cpus, "-x", gibibytes),
                       .resources = CpusAndMemory(cpus, gibibytes),
                       .price_per_hour = per_cpu * static_cast<double>(cpus)});
    }
  }
  return types;
}

TightWorld DrawTightWorld(uint64_t seed) {
  world::Random random(seed);
  TightWorld drawn{.policy = {.node_types = DrawFamilies(random), .head_node_type = "head"}};
  int64_t cpus = 0;
  for (int64_t shapes = random.Between(2, 3); shapes > 0; --shapes) {
    const int64_t each = random.Pick(std::array<int64_t, 3>{1, 2, kMostCpusOfAnActor});
    const auto gibibytes = random.Pick(std::array{1.0, 2.0, 3.0, 6.0, kMostGibibytesPerCpu});
    drawn.burst.push_back(
        {.count = random.Between(20, 120) / each, .shape = {CpusAndMemory(each, gibibytes)}});
    cpus += drawn.burst.back().count * each;
  }
  // The largest type runs out of CPUs first, and then has fewer left than an actor takes.
  const int64_t nodes = cpus / (kLargestCpus - kMostCpusOfAnActor + 1) + random.Between(1, 2);
  Policy& policy = drawn.policy;
  policy.max_workers = nodes;
  if (random.Chance(0.3)) {
    policy.max_workers = 1000;
    policy.max_price_per_hour =
        static_cast<double>(nodes) * *policy.node_types.back().price_per_hour;
  }
  for (NodeType& type : policy.node_types) {
    type.max_workers = type.name == "head" ? 0 : policy.max_workers;
  }
  std::ranges::sort(policy.node_types, {}, &NodeType::name);

  // None of them puts the largest type in backoff, after which the others would rightly stand in.
  using enum harness::FaultKind;
  for (int64_t left = random.Between(0, 3); left > 0; --left) {
    drawn.faults.push_back({.kind = random.Pick(std::array{kGcsDown, kDiskFull, kDaemonKilled}),
                            .at = random.Between(absl::ZeroDuration(), absl::Minutes(1)),
                            .duration = random.Between(absl::Seconds(1), absl::Seconds(30))});
  }
  const absl::Duration boot_time = absl::Seconds(random.Between(3, 15));
  drawn.rig = {
      .cloud = {.boot_spread = 0.5, .seed = random.Bits()},
      .driver = {.provider = {.name = "simulated", .listing_interval = absl::Seconds(10)},
                 .poll_interval = absl::Seconds(random.Between(2, 8))},
      .hardware = [=](const NodeType& type) { return *world::HardwareOf(type, boot_time); }};
  return drawn;
}

class TightLimitTrial final : public harness::Observer {
 public:
  TightLimitTrial(uint64_t seed, bool keeps_trace)
      : keeps_trace_(keeps_trace),
        world_(DrawTightWorld(seed)),
        stage_(world_.rig.cloud),
        rig_(stage_, world_.policy, world_.rig, *this) {}

  Verdict Run() {
    const Policy& policy = world_.policy;
    Trace(policy.max_price_per_hour ? absl::StrCat("BUDGET ", *policy.max_price_per_hour)
                                    : absl::StrCat("LIMIT ", policy.max_workers));
    for (const harness::Fault& fault : world_.faults) rig_.Schedule(fault);
    for (const world::Work& work : world_.burst) {
      Trace(absl::StrCat("WORK ", work.count, " x ", work.shape.ToString()));
      stage_.ray.scheduler().Submit(work);
    }
    const world::Progress& progress = stage_.ray.scheduler().progress();
    while (progress.waiting > 0 && stage_.elapsed() < kTimeToRunBurst) {
      stage_.agenda.RunFor(absl::Seconds(5));
    }
    if (progress.waiting > 0) {
      verdict_.violation = absl::StrCat(
          "a burst that fits under a limit all runs: ", progress.waiting, " still waiting");
      Trace("BROKEN " + verdict_.violation);
    }
    return std::move(verdict_);
  }

  void OnEvent(const Event& event) override { Trace(event.message); }

 private:
  void Trace(absl::string_view line) {
    if (!keeps_trace_) return;
    absl::StrAppendFormat(&verdict_.trace, "%8.2f  %s\n", absl::ToDoubleSeconds(stage_.elapsed()),
                          line);
  }

  const bool keeps_trace_;
  const TightWorld world_;
  Verdict verdict_;
  harness::Stage stage_;
  harness::Rig rig_;
};

}  // namespace

Verdict RunTightLimit(uint64_t seed, bool keeps_trace) {
  return TightLimitTrial(seed, keeps_trace).Run();
}

}  // namespace autoscaler::faults
