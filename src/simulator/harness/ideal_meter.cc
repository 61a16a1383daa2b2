#include "simulator/harness/ideal_meter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "consolidation/ideal.h"
#include "consolidation/market.h"
#include "model/resource_kinds.h"

namespace autoscaler::harness {
namespace {

// The sum is exact if the distinct states of a run have no more kinds of work than this in all.
constexpr size_t kMostKindsPlanned = 4000;
// Otherwise this many instants are planned for.
constexpr int kSamples = 128;

}  // namespace

IdealMeter::IdealMeter(Policy policy, const HardwareSource& hardware) : policy_(std::move(policy)) {
  for (NodeType& type : policy_.node_types) {
    if (type.family) continue;
    const world::Hardware machine = hardware(type);
    type.resources = machine.resources;
    if (type.name != policy_.head_node_type) continue;
    head_ = {.total = machine.resources.OverriddenBy({{kHeadResource, 1}}),
             .labels = machine.labels};
  }
}

void IdealMeter::Count(absl::Duration at, const world::Work& work, int64_t change) {
  const auto [entry, is_new] = indexes_.try_emplace(
      {work.shape, work.bundles, work.IsGroup() ? work.strategy : Strategy::kPack}, kinds_.size());
  if (is_new) kinds_.push_back(&entry->first);
  if (!changes_.empty() && changes_.back().at == at && changes_.back().kind == entry->second) {
    changes_.back().count += change;
    if (changes_.back().count == 0) changes_.pop_back();
  } else {
    changes_.push_back({at, entry->second, change});
  }
}

template <typename Visit>
void IdealMeter::Replay(absl::Duration end, const Visit& visit) const {
  Running running;
  for (size_t index = 0; index < changes_.size(); ++index) {
    const Change& change = changes_[index];
    running[change.kind] += change.count;
    if (running[change.kind] == 0) running.erase(change.kind);
    const absl::Duration until = index + 1 < changes_.size() ? changes_[index + 1].at : end;
    if (until > change.at && !running.empty()) {
      visit(running, absl::ToDoubleHours(until - change.at));
    }
  }
}

std::optional<double> IdealMeter::PriceOf(const Running& running) const {
  Demand work;
  for (const auto& [index, count] : running) {
    const Kind& kind = *kinds_[index];
    if (kind.bundles.empty()) {
      work.requests.push_back({kind.shape, count, static_cast<int>(work.requests.size())});
      continue;
    }
    std::vector<Request> bundles;
    for (const Shape& bundle : kind.bundles) {
      if (bundles.empty() || bundles.back().shape != bundle) {
        bundles.push_back({bundle, 0, static_cast<int>(bundles.size())});
      }
      ++bundles.back().count;
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto position = static_cast<int>(work.groups.size());
      work.groups.push_back({absl::StrCat(position), kind.strategy, {bundles}, position});
    }
  }
  return consolidation::IdealPrice(policy_, std::move(work), &head_);
}

// A rough price, which is linear in the work, is summed exactly. The instants to plan for are
// spread evenly over that sum, and give the ratio of the ideal to it.
std::optional<double> IdealMeter::Estimate(absl::Duration end) const {
  std::vector<double> weights;
  weights.reserve(kinds_.size());
  consolidation::Market market;
  market.Open(policy_, {});
  for (const Kind* kind : kinds_) {
    double weight = kind->bundles.empty() ? market.ShareOf(market.IdOf(kind->shape)) : 0;
    for (const Shape& bundle : kind->bundles) weight += market.ShareOf(market.IdOf(bundle));
    weights.push_back(std::max(weight, 1e-9));
  }
  const auto rough_price = [&](const Running& running) {
    double sum = 0;
    for (const auto& [kind, count] : running) sum += weights[kind] * static_cast<double>(count);
    return sum;
  };
  double total = 0;
  Replay(end, [&](const Running& running, double hours) { total += rough_price(running) * hours; });
  const double step = total / kSamples;
  std::optional<double> cost = 0;
  double ahead = step / 2;
  Replay(end, [&](const Running& running, double hours) {
    const double rough = rough_price(running);
    const double samples = std::max(0.0, std::ceil((rough * hours - ahead) / step));
    ahead += samples * step - rough * hours;
    if (samples == 0 || !cost) return;
    const std::optional<double> price = PriceOf(running);
    cost = price ? std::optional(*cost + samples * step * *price / rough) : std::nullopt;
  });
  return cost;
}

std::optional<double> IdealMeter::CostUntil(absl::Duration end) const {
  std::map<Running, double> hours_by_state;
  size_t kinds = 0;
  Replay(end, [&](const Running& running, double hours) {
    if (kinds > kMostKindsPlanned) return;
    const auto [entry, is_new] = hours_by_state.try_emplace(running);
    entry->second += hours;
    kinds += is_new ? running.size() : 0;
  });
  std::optional<double> cost = kinds > kMostKindsPlanned ? Estimate(end) : 0;
  for (const auto& [running, hours] : hours_by_state) {
    if (kinds > kMostKindsPlanned || !cost) break;
    const std::optional<double> price = PriceOf(running);
    cost = price ? std::optional(*cost + *price * hours) : std::nullopt;
  }
  const double head_price = policy_.FindType(policy_.head_node_type)->price_per_hour.value_or(0);
  return cost ? std::optional(*cost + head_price * absl::ToDoubleHours(end)) : std::nullopt;
}

}  // namespace autoscaler::harness
