// A backoff of one offering does not slow a family down, since the next is tried at once. So each
// kind of failure holds back as much as it speaks for:
//
// 1. No capacity: the offering. After several spot pools in a row, spot is a last resort, and after
//    many offerings in a row the family pauses.
// 2. Quota: everything under that quota. The next try is with machines of half the size.
// 3. A rejected launch or a failed boot: the instance type, which may not suit the image. If
//    several fail in a row, the fault is in what they share, and the family backs off.
// 4. Throttling or a lack of rights: the family.
//
// Beyond its backoff, whatever failed counts as dearer for a while.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "model/family.h"
#include "reconciler/passes.h"

namespace autoscaler::reconciler {
namespace {

constexpr int kSpotShortagesToFallBack = 5;
constexpr int kShortagesToPause = 20;
constexpr absl::Duration kPauseAfterShortages = absl::Seconds(30);
// Shortages further apart than this are not in a row. Spot is also a last resort for this long.
constexpr absl::Duration kShortageLasts = absl::Minutes(3);
constexpr size_t kFailedTypesToBackOff = 3;
// A ceiling lasts this much longer than its quota's backoff, and is never below these CPUs.
constexpr absl::Duration kCeilingLasts = absl::Minutes(2);
constexpr double kLowestCeiling = 4;

constexpr double kRefusalSurcharge = 0.25;
constexpr double kReclaimSurcharge = 0.5;
constexpr double kFailureSurcharge = 2;
constexpr double kHighestSurcharge = 4;
constexpr double kSurchargeStep = 0.05;
constexpr absl::Duration kSurchargeHalfLife = absl::Hours(1);
// A roll-out counts failures for an hour.
constexpr absl::Duration kExpiredBackoffKept = absl::Hours(1);

double ShareAt(const Surcharge& surcharge, absl::Time now) {
  const absl::Duration age = std::max(now - surcharge.at, absl::ZeroDuration());
  return surcharge.share * std::exp2(-absl::FDivDuration(age, kSurchargeHalfLife));
}

void AddSurcharge(const OfferingKey& scope, double share, absl::Time now, Backoffs& backoffs) {
  std::erase_if(backoffs.surcharges,
                [&](const auto& entry) { return ShareAt(entry.second, now) < kSurchargeStep; });
  Surcharge& surcharge = backoffs.surcharges[scope];
  surcharge = {std::min(ShareAt(surcharge, now) + share, kHighestSurcharge), now};
}

void NoteShortage(const Round& round, const OfferingRef& offering, Backoffs& backoffs) {
  const NodeType& type = offering.type();
  FamilyTroubles& troubles = backoffs.family_troubles[type.name];
  if (round.now - std::exchange(troubles.short_at, round.now) > kShortageLasts) {
    troubles.shortages = troubles.spot_shortages = 0;
  }
  if (offering.spot() && ++troubles.spot_shortages >= kSpotShortagesToFallBack &&
      type.family->on_demand) {
    backoffs.avoided[{type.name, std::string(MarketName(true))}] = {
        .until = round.now + kShortageLasts,
        .reason = absl::StrCat(troubles.spot_shortages, " spot pools in a row had no capacity")};
  }
  if (++troubles.shortages < kShortagesToPause) return;
  troubles.shortages = 0;
  Backoff& pause = backoffs.backoffs[{type.name}];
  pause.since = round.now;
  pause.until = std::max(pause.until, round.now + kPauseAfterShortages);
  pause.reason = absl::StrCat(kShortagesToPause, " offerings in a row had no capacity");
}

}  // namespace

void BackOffInFamily(Round& round, const OfferingRef& offering, const absl::Status& error,
                     absl::Time began_at, Backoffs& backoffs) {
  const std::string& name = offering.type().name;
  std::erase_if(backoffs.backoffs, [&](const auto& entry) {
    return entry.first.node_type == name && round.now > entry.second.until + kExpiredBackoffKept;
  });
  const auto extend = [&](const OfferingKey& scope) {
    return ExtendBackoff(round, scope, error, began_at, backoffs).until;
  };
  switch (KindOf(error)) {
    case ErrorKind::kNoCapacity:
      extend(offering.key());
      // The backoff answers repeated refusals. Surcharges that piled up during an outage would send
      // the work to the dearest pools afterwards, since those were tried least.
      if (ShareAt(backoffs.surcharges[offering.key()], round.now) < kRefusalSurcharge) {
        backoffs.surcharges[offering.key()] = {kRefusalSurcharge, round.now};
      }
      return NoteShortage(round, offering, backoffs);
    case ErrorKind::kQuota:
      backoffs.quota_ceilings[offering.quota()] = {
          std::max(offering.resources().Get("CPU").ToDouble() / 2, kLowestCeiling),
          extend(QuotaScope(offering.quota())) + kCeilingLasts};
      return;
    case ErrorKind::kInvalidConfig:
    case ErrorKind::kOutcomeUnknown: {
      const OfferingKey instance_type{name, offering.family_offering()->instance_type};
      extend(instance_type);
      AddSurcharge(instance_type, kFailureSurcharge, round.now, backoffs);
      std::set<std::string>& failed = backoffs.family_troubles[name].failed_instance_types;
      failed.insert(instance_type.id);
      if (failed.size() < kFailedTypesToBackOff) return;
      break;
    }
    case ErrorKind::kTransient:
    case ErrorKind::kDenied:
      break;
  }
  extend({name});
}

void NoteCapacity(const Round& round, const OfferingKey& offering, Backoffs& backoffs) {
  const auto troubles = backoffs.family_troubles.find(offering.node_type);
  const std::optional<Offering> launched = ParseFamilyOfferingId(offering.id);
  if (troubles == backoffs.family_troubles.end() || !launched) return;
  troubles->second.shortages = 0;
  if (!launched->spot) return;
  troubles->second.spot_shortages = 0;
  backoffs.avoided.erase({offering.node_type, std::string(MarketName(true))});
  // A pool that was sold out has machines again, so the others are worth another try.
  if (!backoffs.backoffs.contains(offering)) return;
  for (auto& [scope, backoff] : backoffs.backoffs) {
    const std::optional<Offering> pool = ParseFamilyOfferingId(scope.id);
    if (scope.node_type == offering.node_type && pool && pool->spot) {
      backoff.until = std::min(backoff.until, round.now);
    }
  }
}

void NoteReclaim(const Round& round, const Node& node, Backoffs& backoffs) {
  const std::optional<Offering> launched = ParseFamilyOfferingId(node.record.launched_as.offering);
  if (launched && launched->spot) {
    AddSurcharge(node.record.Key(), kReclaimSurcharge, round.now, backoffs);
  }
}

std::map<OfferingKey, double> SurchargesAt(const State& state, absl::Time now) {
  std::map<OfferingKey, double> shares;
  for (const auto& [scope, surcharge] : state.surcharges) {
    const double steps = std::round(ShareAt(surcharge, now) / kSurchargeStep);
    if (steps > 0) shares[scope] = steps * kSurchargeStep;
  }
  return shares;
}

}  // namespace autoscaler::reconciler
