#include "simulator/harness/rig/rig.h"

#include <utility>

namespace autoscaler::harness {

std::string LaunchHead(Stage& stage, const Policy& policy, const HardwareSource& hardware) {
  world::Hardware head = hardware(*policy.FindType(policy.head_node_type));
  head.boot_time = absl::ZeroDuration();
  head.starts_ray = true;
  const Tags tags = LaunchTags(kClusterName, tag::kHead, policy.head_node_type, "up");
  return stage.cloud.Launch(tags, head, 1)->instances.front().id;
}

Rig::Rig(Stage& stage, const Policy& policy, const RigOptions& options, Observer& observer)
    : stage_(stage),
      peers_(stage, options.driver.provider, options.hardware, observer),
      driver_(stage, peers_, observer, options.driver, policy),
      capacity_(options.capacity) {
  for (const NodeType& type : policy.node_types) node_types_.insert(type.name);
  head_id_ = LaunchHead(stage_, policy, options.hardware);
  UpdateMarkets();
  // As with `up`, the cluster is handed over once its head is listed.
  stage_.agenda.RunUntil(absl::UnixEpoch());
  driver_.Start();
}

void Rig::Schedule(const Fault& fault) {
  stage_.agenda.After(fault.at - stage_.elapsed(), [this, fault] { Begin(fault); });
}

void Rig::Begin(const Fault& fault) {
  world::Cloud& cloud = stage_.cloud;
  switch (fault.kind) {
    case FaultKind::kSoldOut:
    case FaultKind::kQuota:
    case FaultKind::kNeverJoins:
    case FaultKind::kSlowBoot:
      return AddMarketFault(fault);
    case FaultKind::kPreemption:
      return Strike(fault, [&](const std::string& id) { cloud.Preempt(id, fault.duration); });
    case FaultKind::kInterruption:
      return Strike(fault, [&](const std::string& id) { cloud.Interrupt(id, fault.duration); });
    case FaultKind::kMachineLost:
      return Strike(fault, [&](const std::string& id) { cloud.Terminate(id); });
    case FaultKind::kRayDies:
      return Strike(fault, [&](const std::string& id) {
        stage_.ray.StopNode(stage_.random.Pick(cloud.Find(id)->node_ids));
      });
    case FaultKind::kRayRestarts:
      return Strike(fault, [&](const std::string& id) {
        cloud.StopRay(id);
        stage_.agenda.After(fault.duration, [&cloud, id] { cloud.RestartRay(id); });
      });
    case FaultKind::kHeadRestarts:
      return RestartHead(fault.duration);
    case FaultKind::kGcsDown:
      return HoldFault(stage_.troubles.gcs_down, fault.duration);
    case FaultKind::kProviderDown:
      return HoldFault(stage_.troubles.provider_down, fault.duration);
    case FaultKind::kFlakyCalls:
      return HoldFault(stage_.troubles.calls_flaky, fault.duration);
    case FaultKind::kDiskFull:
      return HoldFault(stage_.troubles.disk_full, fault.duration);
    case FaultKind::kDaemonKilled:
    case FaultKind::kStateLost:
    case FaultKind::kClockSetBack:
    case FaultKind::kClockSetForward:
      return KillDaemon(fault);
    case FaultKind::kSuspended:
      return driver_.Suspend(fault.duration);
  }
}

void Rig::HoldFault(int& trouble, absl::Duration duration) {
  ++trouble;
  stage_.agenda.After(duration, [&trouble] { --trouble; });
}

void Rig::AddMarketFault(const Fault& fault) {
  market_faults_.push_back(fault);
  UpdateMarkets();
  stage_.agenda.After(fault.duration, [this] { UpdateMarkets(); });
}

void Rig::UpdateMarkets() {
  constexpr absl::Duration kSlowBootDelay = absl::Minutes(5);
  std::erase_if(market_faults_,
                [&](const Fault& fault) { return fault.at + fault.duration <= stage_.elapsed(); });
  for (const std::string& type : node_types_) {
    stage_.cloud.ResetMarkets(type);
    if (capacity_.contains(type)) stage_.cloud.market(type).capacity = capacity_.at(type);
    for (const Fault& fault : market_faults_) {
      if (!fault.node_type.empty() && fault.node_type != type) continue;
      world::Market& market = stage_.cloud.market(type, fault.offering);
      if (fault.kind == FaultKind::kSoldOut || fault.kind == FaultKind::kQuota) market.capacity = 0;
      if (fault.kind == FaultKind::kQuota) market.refusal = ErrorKind::kQuota;
      if (fault.kind == FaultKind::kNeverJoins) market.never_joins = true;
      if (fault.kind == FaultKind::kSlowBoot) market.delay = kSlowBootDelay;
    }
  }
}

void Rig::Strike(const Fault& fault, const std::function<void(const std::string&)>& harm) {
  std::vector<std::string> targets;
  for (const auto& [id, machine] : stage_.cloud.machines()) {
    const Instance& instance = machine.instance;
    if (instance.IsWorker() && instance.Tag(tag::kClusterName) == kClusterName &&
        (fault.node_type.empty() || fault.node_type == instance.NodeTypeName()) &&
        world::IsOfOffering(instance, fault.offering)) {
      targets.push_back(id);
    }
  }
  for (int64_t struck = 0; struck < fault.count && !targets.empty(); ++struck) {
    std::swap(targets[stage_.random.Between(0, std::ssize(targets) - 1)], targets.back());
    victims_.insert(targets.back());
    harm(targets.back());
    targets.pop_back();
  }
}

void Rig::RestartHead(absl::Duration downtime) {
  HoldFault(stage_.troubles.gcs_down, downtime);
  stage_.agenda.After(downtime, [this] {
    for (const auto& [id, machine] : stage_.cloud.machines()) victims_.insert(id);
    stage_.ray.Restart();
    stage_.cloud.RestartRay(head_id_);
  });
}

void Rig::KillDaemon(const Fault& fault) {
  driver_.Kill();
  if (fault.kind == FaultKind::kStateLost) peers_.disk().reset();
  // Only the state file shows a step: a running daemon has a steady clock.
  if (fault.kind == FaultKind::kClockSetBack && peers_.disk())
    peers_.disk()->ShiftTimes(absl::Hours(1));
  if (fault.kind == FaultKind::kClockSetForward && peers_.disk())
    peers_.disk()->ShiftTimes(-absl::Hours(1));
  ++daemon_outages_;
  stage_.agenda.After(fault.duration, [this] {
    if (--daemon_outages_ == 0) driver_.Start();
  });
}

}  // namespace autoscaler::harness
