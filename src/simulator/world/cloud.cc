#include "simulator/world/cloud.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/labels.h"
#include "model/resource_kinds.h"

namespace autoscaler::world {
namespace {

std::string ReuseKey(const Instance& instance) {
  return absl::StrCat(instance.Tag(tag::kNodeName), "/", instance.NodeTypeName(), "/",
                      instance.Tag(tag::kOffering));
}

// `count` is negative for machines that go.
void AddToTotals(const Hardware& hardware, int64_t count, TypeTotals& totals) {
  const auto machines = static_cast<double>(count);
  totals.count += count;
  totals.cpus += hardware.resources.Get(Cpu()).ToDouble() * hardware.hosts * machines;
  totals.gpus += hardware.resources.Get(Gpu()).ToDouble() * hardware.hosts * machines;
  totals.price_per_hour += hardware.price_per_hour.value_or(0) * machines;
  totals.unpriced += hardware.price_per_hour ? 0 : count;
  // Or rounding would leave a trace of a price.
  if (totals.count == 0) totals.price_per_hour = 0;
}

}  // namespace

bool IsOfOffering(const Instance& instance, const std::string& pattern) {
  return pattern.empty() ||
         fnmatch(pattern.c_str(), std::string(instance.Tag(tag::kOffering)).c_str(), 0) == 0;
}

Market Cloud::MarketFor(const Instance& wanted) {
  const std::string type(wanted.NodeTypeName());
  Market all{.capacity = kMostMachines - std::ssize(machines_)};
  for (const auto& [pattern, market] : markets_[type]) {
    if (!IsOfOffering(wanted, pattern)) continue;
    all.never_joins |= market.never_joins;
    all.delay = std::max(all.delay, market.delay);
    if (!market.capacity) continue;
    const auto counts = [&, &of = pattern](const auto& entry) {
      return entry.second.instance.NodeTypeName() == type &&
             IsOfOffering(entry.second.instance, of);
    };
    const int64_t left =
        *market.capacity -
        (pattern.empty() ? totals_by_type_[type].count : std::ranges::count_if(machines_, counts));
    if (left > all.capacity) continue;
    all.capacity = left;
    all.refusal = market.refusal;
  }
  return all;
}

absl::StatusOr<LaunchResult> Cloud::Launch(const Tags& tags, const Hardware& hardware,
                                           int64_t count) {
  const Instance wanted{.tags = tags};
  const std::string request_id(wanted.Tag(tag::kLaunchRequest));
  if (const auto seen = result_by_request_.find(request_id); seen != result_by_request_.end()) {
    return seen->second;
  }
  const std::string type(wanted.NodeTypeName());
  const Market offer = MarketFor(wanted);
  const int64_t granted = std::min(count, offer.capacity.value_or(count));
  LaunchResult result;
  if (granted < count) {
    result.shortfall = ProviderError(
        offer.refusal, absl::StrCat("the simulated cloud has no more machines of type ", type));
    if (granted <= 0) return result.shortfall;
  }
  for (int64_t i = 0; i < granted; ++i) result.instances.push_back(Create(tags, hardware, offer));
  AddToTotals(hardware, granted, totals_by_type_[type]);
  if (!request_id.empty()) result_by_request_[request_id] = result;
  return result;
}

void Cloud::Terminate(absl::string_view instance_id) {
  const auto found = machines_.find(instance_id);
  if (found == machines_.end()) return;
  StopRay(instance_id);
  const std::string type(found->second.instance.NodeTypeName());
  const Hardware& hardware = found->second.hardware;
  TypeTotals& totals = totals_by_type_[type];
  AddToTotals(hardware, -1, totals);
  const absl::Time billed_until = found->second.launched_at + options_.minimum_billed_time;
  const absl::Duration unused = std::max(billed_until - agenda_.now(), absl::ZeroDuration());
  totals.unused_billed_time += unused;
  totals.unused_billed_cost += absl::ToDoubleHours(unused) * hardware.price_per_hour.value_or(0);
  if (options_.listing_lag > absl::ZeroDuration()) {
    terminated_but_listed_[found->first] = found->second.instance;
    agenda_.After(options_.listing_lag,
                  [this, id = found->first] { terminated_but_listed_.erase(id); });
  }
  if (options_.reuses_machines) {
    agenda_.After(options_.listing_lag, [this, key = ReuseKey(found->second.instance),
                                         id = found->first] { stopped_.emplace(key, id); });
  }
  NoteChange();
  machines_.erase(found);
}

std::vector<Instance> Cloud::List() const {
  std::vector<Instance> listed;
  listed.reserve(machines_.size() + terminated_but_listed_.size());
  for (const auto& [id, machine] : machines_) {
    if (machine.launched_at + options_.listing_lag <= agenda_.now()) {
      listed.push_back(machine.instance);
    }
  }
  for (const auto& [id, instance] : terminated_but_listed_) listed.push_back(instance);
  return listed;
}

uint64_t Cloud::ListingVersion() const {
  return agenda_.now() > changed_at_ + options_.listing_lag ? changes_ : 0;
}

void Cloud::NoteChange() {
  ++changes_;
  changed_at_ = agenda_.now();
}

absl::Status Cloud::SetTags(absl::string_view instance_id, const Tags& tags) {
  const auto found = machines_.find(instance_id);
  if (found == machines_.end()) {
    return absl::NotFoundError(absl::StrCat("there is no machine ", instance_id));
  }
  for (const auto& [name, value] : tags) found->second.instance.tags[name] = value;
  NoteChange();
  return absl::OkStatus();
}

void Cloud::StopRay(absl::string_view instance_id) {
  if (const Vm* machine = Find(instance_id)) {
    for (const std::string& node_id : machine->node_ids) ray_.StopNode(node_id);
  }
}

void Cloud::RestartRay(absl::string_view instance_id) {
  const auto found = machines_.find(instance_id);
  if (found == machines_.end() || !found->second.instance.running) return;
  StopRay(instance_id);
  for (size_t host = 0; host < found->second.node_ids.size(); ++host) StartRay(found->second, host);
}

void Cloud::Preempt(absl::string_view instance_id, absl::Duration notice) {
  const Vm* machine = Find(instance_id);
  if (machine == nullptr) return;
  for (const std::string& node_id : machine->node_ids) {
    ray_.Drain(node_id, DrainKind::kForced);
  }
  Later(*machine, notice, [this](const Vm& doomed) { Terminate(doomed.instance.id); });
}

void Cloud::Interrupt(absl::string_view instance_id, absl::Duration notice) {
  const auto found = machines_.find(instance_id);
  if (found == machines_.end() || found->second.instance.interruption) return;
  found->second.instance.interruption = {agenda_.now() + notice, "the cloud reclaims it"};
  NoteChange();
  Later(found->second, notice, [this](const Vm& doomed) { Terminate(doomed.instance.id); });
}

const Vm* Cloud::Find(absl::string_view instance_id) const {
  const auto found = machines_.find(instance_id);
  return found == machines_.end() ? nullptr : &found->second;
}

const Instance& Cloud::Create(const Tags& tags, const Hardware& hardware, const Market& market) {
  const std::string id = TakeId({.tags = tags});
  Vm& machine = machines_[id] = {.instance = {.id = id, .tags = tags},
                                 .hardware = hardware,
                                 .launched_at = agenda_.now(),
                                 .never_joins = market.never_joins,
                                 .node_ids = std::vector<std::string>(hardware.hosts)};
  NoteChange();
  const absl::Duration boot_time =
      market.delay + random_.Between(hardware.boot_time * (1 - options_.boot_spread),
                                     hardware.boot_time * (1 + options_.boot_spread));
  Later(machine, boot_time / 3, [this](Vm& booted) { PowerOn(booted); });
  if (!hardware.starts_ray) return machine.instance;
  for (size_t host = 0; host < machine.node_ids.size(); ++host) {
    // The hosts of a slice do not join at the same instant.
    const absl::Duration early = host == 0 ? absl::ZeroDuration() : boot_time / 10;
    Later(machine, random_.Between(boot_time - early, boot_time),
          [this, host](Vm& booted) { StartRay(booted, host); });
  }
  return machine.instance;
}

std::string Cloud::TakeId(const Instance& instance) {
  ++machines_created_;
  const std::string key = ReuseKey(instance);
  if (const auto stopped = stopped_.lower_bound(key); stopped_.contains(key)) {
    return std::move(stopped_.extract(stopped).mapped());
  }
  return absl::StrFormat("sim-%06d", machines_created_);
}

void Cloud::Later(const Vm& machine, absl::Duration delay, std::function<void(Vm&)> action) {
  agenda_.After(delay, [this, id = machine.instance.id, launched_at = machine.launched_at,
                        action = std::move(action)] {
    const auto found = machines_.find(id);
    if (found != machines_.end() && found->second.launched_at == launched_at) action(found->second);
  });
}

void Cloud::PowerOn(Vm& machine) {
  Instance& instance = machine.instance;
  const int hosts = machine.hardware.hosts;
  for (int host = 0; host < hosts; ++host) {
    // Loopback, so that nothing which trusts such an address can reach a real machine.
    const uint32_t n = ++addresses_given_;
    const std::string ip =
        absl::StrCat("127.", 64 + (n >> 16) % 128, ".", (n >> 8) % 256, ".", n % 256);
    instance.hosts.push_back({.id = hosts == 1 ? "" : absl::StrCat(instance.id, "-", host),
                              .internal_ip = ip,
                              .external_ip = ip});
  }
  instance.running = true;
  NoteChange();
}

void Cloud::StartRay(Vm& machine, size_t host) {
  if (machine.never_joins || ray_.Find(machine.node_ids[host]) != nullptr) return;
  const Host& address = machine.instance.hosts[host];
  RayNode node{.instance_id = address.id.empty() ? machine.instance.id : address.id,
               .node_type = std::string(machine.instance.NodeTypeName()),
               .ip = address.internal_ip,
               .total = machine.hardware.resources,
               .labels = machine.hardware.labels};
  if (node.labels.contains(kTpuPodTypeLabel)) node.labels[kTpuWorkerIdLabel] = absl::StrCat(host);
  if (host == 0) node.total = node.total.OverriddenBy(machine.hardware.first_host_resources);
  if (host == 0 && machine.instance.IsHead()) {
    node.total.Set(kHeadResource, Amount::Units(1));
  }
  machine.node_ids[host] = ray_.StartNode(std::move(node));
}

}  // namespace autoscaler::world
