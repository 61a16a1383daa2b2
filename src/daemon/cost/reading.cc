#include "daemon/cost/reading.h"

#include <algorithm>
#include <map>

#include "daemon/report/status_report.h"
#include "model/family.h"
#include "model/resource_kinds.h"

namespace autoscaler::daemon {
namespace {

ledger::Use UseOf(const reconciler::State& state, const reconciler::Node& node, bool sees_ray) {
  if (!sees_ray) return ledger::Use::kUnwatched;
  if (node.is_head) {
    const bool has_work = std::ranges::any_of(node.live, [&](size_t raylet) {
      return !HeldByWork(state.snapshot.nodes[raylet]).empty();
    });
    return has_work ? ledger::Use::kBusy : ledger::Use::kHead;
  }
  if (node.record.phase == Phase::kBooting) return ledger::Use::kBoot;
  return state.IsIdle(node) ? ledger::Use::kIdle : ledger::Use::kBusy;
}

ledger::Machine LedgerEntryOf(const Policy& policy, const InstanceRecord& record) {
  ledger::Machine machine = {.instance_id = record.id,
                             .request_id = record.request_id,
                             .node_type = ShownType(policy, record.Key()),
                             .price_per_hour = record.launched_as.price_per_hour,
                             .began_at = record.created_at};
  if (const std::optional<Offering> chosen = ParseFamilyOfferingId(record.launched_as.offering)) {
    machine.instance_type = chosen->instance_type;
    machine.zone = chosen->zone;
    machine.market = std::string(MarketName(chosen->spot));
  } else if (const NodeType* type = policy.FindType(record.node_type)) {
    machine.market = std::string(MarketName(type->spot));
  }
  return machine;
}

// The largest share of any of the raylet's resources that the occupant holds.
double ShareHeld(const Occupant& one, const RayNode& raylet) {
  double share = 0;
  for (const auto& [name, amount] : one.shape.resources) {
    const double total = raylet.total.Get(name).ToDouble();
    if (total > 0) share = std::max(share, amount.ToDouble() / total);
  }
  return share * static_cast<double>(one.count);
}

const std::string& WorkName(const Occupant& one) {
  if (!one.deployment.empty()) return one.deployment;
  return one.kind == OccupantKind::kGroup ? one.name : one.class_name;
}

// Splits the whole machine among the jobs there by what they hold, or evenly if none holds
// anything.
void ChargeJobs(const reconciler::State& state, const reconciler::Node& node,
                const ledger::Spend& hour, std::map<std::string, ledger::JobCharge>& jobs) {
  constexpr size_t kLongestName = 60;
  std::map<ledger::JobCharge*, double> shares;
  double held = 0;
  for (const Occupant& one : node.occupancy.occupants) {
    if (one.job.empty()) continue;
    ledger::JobCharge& job = jobs[one.job];
    if (job.runs.empty()) job.runs = WorkName(one).substr(0, kLongestName);
    const double share = ShareHeld(one, state.snapshot.nodes[node.live.front()]);
    shares[&job] += share;
    held += share;
  }
  for (const auto& [job, share] : shares) {
    job->spend.Add(hour, held > 0 ? share / held : 1 / static_cast<double>(shares.size()));
  }
}

}  // namespace

std::optional<ledger::Reading> ReadMachines(const reconciler::State& state,
                                            const status::Status& status) {
  if (!state.listing_view.asked_at || state.awaits_type_facts) return std::nullopt;
  const bool sees_ray = status.gcs.connected;
  ledger::Reading reading = {
      .at = status.updated_at,
      .ideal_price_per_hour = sees_ray ? status.ideal_price_per_hour : std::nullopt};
  std::map<std::string, ledger::JobCharge> jobs;
  reading.machines.reserve(state.nodes.size());
  for (const auto& [id, node] : state.nodes) {
    if (node.released) continue;
    reading.machines.push_back(
        {LedgerEntryOf(state.policy, node.record), UseOf(state, node, sees_ray)});
    const auto& [machine, use] = reading.machines.back();
    if (use == ledger::Use::kBusy) ChargeJobs(state, node, machine.OneHour(), jobs);
  }
  for (auto& [id, job] : jobs) {
    if (job.spend.hours == 0) continue;
    job.session = state.ray_session;
    job.job = id;
    reading.jobs.push_back(std::move(job));
  }
  return reading;
}

}  // namespace autoscaler::daemon
