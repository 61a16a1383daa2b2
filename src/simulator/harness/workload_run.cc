#include "simulator/harness/workload_run.h"

#include <algorithm>

#include "model/status_macros.h"

namespace autoscaler::harness {

absl::StatusOr<world::Hardware> HardwareIn(const Workload& workload, const NodeType& type) {
  const auto found = workload.node_types.find(type.name);
  const TypeTraits traits = found == workload.node_types.end() ? TypeTraits() : found->second;
  const NodeType sized{.name = type.name,
                       .resources = traits.resources.OverriddenBy(type.resources),
                       .first_host_resources = type.first_host_resources,
                       .labels = type.labels,
                       .hosts_per_replica = type.hosts_per_replica,
                       .price_per_hour = type.price_per_hour,
                       .node_config = type.node_config};
  ASSIGN_OR_RETURN(world::Hardware machine, world::HardwareOf(sized, workload.boot_time));
  machine.boot_time = traits.boot_time.value_or(machine.boot_time);
  return machine;
}

RigOptions OptionsFor(const Workload& workload) {
  RigOptions options{
      .cloud = {.boot_spread = 0.1,
                .seed = workload.seed,
                .minimum_billed_time = workload.minimum_billed_time},
      .driver = {.provider = {.name = "simulated",
                              .listing_interval = absl::Seconds(30),
                              .minimum_billed_time = workload.minimum_billed_time},
                 .poll_interval = workload.poll_interval,
                 .starts_at = workload.starts_at},
      .hardware = [&workload](const NodeType& type) { return *HardwareIn(workload, type); }};
  for (const auto& [name, traits] : workload.node_types) {
    if (traits.capacity) options.capacity[name] = *traits.capacity;
  }
  return options;
}

WorkloadRun::WorkloadRun(Stage& stage, const Workload& workload) : stage_(stage), meter_(stage) {
  for (const Arrival& arrival : workload.arrivals) {
    stage_.agenda.After(arrival.at, [this, &arrival] { Submit(arrival, arrival.times); });
    busy_until_ = std::max(busy_until_, arrival.Last());
  }
  for (const ResourceRequest& request : workload.requests) {
    stage_.agenda.After(request.at,
                        [this, &request] { stage_.ray.RequestResources(request.bundles); });
  }
  for (const Fault& fault : workload.faults) busy_until_ = std::max(busy_until_, fault.at);
  stage_.ray.scheduler().OnStart(
      [this](const world::Work& work, absl::Duration waited, int64_t count) {
        meter_.CountWait(waited, count);
        const bool ends = work.duration != absl::InfiniteDuration();
        busy_until_ =
            std::max(busy_until_, stage_.elapsed() + (ends ? work.duration : absl::ZeroDuration()));
      });
}

void WorkloadRun::RunUntil(absl::Duration elapsed) {
  const absl::Time end = absl::UnixEpoch() + elapsed;
  while (stage_.now() < end) {
    const absl::Time next = std::min(stage_.agenda.NextTime(), end);
    meter_.HoldUntil(next);
    stage_.agenda.RunUntil(next);
  }
}

void WorkloadRun::Submit(const Arrival& arrival, int64_t times) {
  if (times == 0) return;
  stage_.ray.scheduler().Submit(arrival.work);
  stage_.agenda.After(arrival.every, [this, &arrival, times] { Submit(arrival, times - 1); });
}

}  // namespace autoscaler::harness
