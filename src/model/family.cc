#include "model/family.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "model/labels.h"
#include "model/resource_kinds.h"

namespace autoscaler {
namespace {

constexpr double kLeastGibForRay = 2;
constexpr double kMostGibPerCpu = 12;

bool MatchesPattern(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

bool IsExclusion(const std::string& pattern) { return pattern.starts_with('!'); }

// "t3.large" and "t3*" ask for burstable machines, where "t*" and "*" only happen to match them.
bool NamesGeneration(absl::string_view pattern) {
  return std::ranges::any_of(pattern.substr(0, pattern.find_first_of("*?[")), absl::ascii_isdigit);
}

bool HasGpuWithoutCuda(const Offering& offering) {
  const absl::string_view model = AcceleratorModelIn(offering.resources);
  return absl::StartsWith(model, "Radeon") || absl::StartsWith(model, "Gaudi") ||
         absl::StartsWith(model, "Qualcomm");
}

bool IsAskedFor(const Family& family, const Offering& offering) {
  const bool is_metal = absl::StrContains(offering.instance_type, "metal");
  const auto is_named = [&](const auto& asks_for_it) {
    return std::ranges::any_of(family.instance_types, [&](const std::string& pattern) {
      return asks_for_it(pattern) && MatchesInstanceType(pattern, offering.instance_type);
    });
  };
  if (is_metal) {
    return is_named([](const std::string& pattern) { return absl::StrContains(pattern, "metal"); });
  }
  const double gib = offering.memory_gib;
  const bool is_tiny = gib > 0 && gib < kLeastGibForRay;
  if (offering.only_if_named || is_tiny ||
      (HasGpuWithoutCuda(offering) && family.gpu_models.empty())) {
    return is_named(NamesGeneration);
  }
  // Where max_workers binds, the largest machine is bought, and these cost far more for each CPU.
  const bool is_for_memory = !HasAccelerator(offering.resources) &&
                             gib > kMostGibPerCpu * offering.resources.Get("CPU").ToDouble();
  return !is_for_memory || is_named([](const std::string& pattern) { return pattern != "*"; });
}

bool IsWithinBounds(const Family& family, const Offering& offering) {
  const Resources& has = offering.resources;
  const double memory_gib =
      offering.memory_gib > 0 ? offering.memory_gib : has.Get("memory").ToDouble() / 0x1p30;
  const auto is_its_model = [&](const std::string& pattern) {
    return !has.Get("GPU").IsZero() &&
           MatchesPattern(pattern, std::string(AcceleratorModelIn(has)));
  };
  return family.cpus.Holds(has.Get("CPU").ToDouble()) && family.memory_gib.Holds(memory_gib) &&
         family.gpus.Holds(has.Get("GPU").ToDouble()) &&
         (family.gpu_models.empty() || std::ranges::any_of(family.gpu_models, is_its_model));
}

}  // namespace

std::string FamilyOfferingId(const Offering& offering) {
  return absl::StrCat(offering.instance_type, "/", offering.zone, offering.zone.empty() ? "" : "/",
                      MarketName(offering.spot));
}

bool IsFamilyOfferingId(absl::string_view id) {
  return absl::EndsWith(id, "/spot") || absl::EndsWith(id, "/on_demand");
}

std::optional<Offering> ParseFamilyOfferingId(absl::string_view id) {
  if (!IsFamilyOfferingId(id)) return std::nullopt;
  const std::vector<std::string> parts = absl::StrSplit(id, '/');
  return Offering{.id = std::string(id),
                  .instance_type = parts.front(),
                  .zone = parts.size() > 2 ? parts[1] : "",
                  .spot = parts.back() == MarketName(true)};
}

std::string FamilyOfferingIdIn(const Labels& labels) {
  const auto label = [&](const char* key) { return labels.contains(key) ? labels.at(key) : ""; };
  if (!labels.contains(kInstanceTypeLabel)) return "";
  return FamilyOfferingId({.instance_type = label(kInstanceTypeLabel),
                           .zone = label(kZoneLabel),
                           .spot = label(kMarketLabel) == MarketLabelValue(true)});
}

OfferingKey FamilyAsOne(OfferingKey key) {
  if (IsFamilyOfferingId(key.id)) key.id.clear();
  return key;
}

bool MatchesInstanceType(const std::string& pattern, const std::string& instance_type) {
  return MatchesPattern(pattern, instance_type) ||
         MatchesPattern(pattern, instance_type.substr(0, instance_type.find('.')));
}

bool NamesInstanceType(const Family& family, const std::string& instance_type) {
  bool is_included = std::ranges::all_of(family.instance_types, IsExclusion);
  for (const std::string& pattern : family.instance_types) {
    if (IsExclusion(pattern) && MatchesInstanceType(pattern.substr(1), instance_type)) return false;
    is_included = is_included || MatchesInstanceType(pattern, instance_type);
  }
  return is_included;
}

bool AdmitsMachine(const Family& family, const Offering& offering) {
  return NamesInstanceType(family, offering.instance_type) && IsAskedFor(family, offering) &&
         IsWithinBounds(family, offering);
}

bool LeavesOut(const NodeType& type, absl::string_view offering_id) {
  if (!type.family) return false;
  const std::optional<Offering> launched = ParseFamilyOfferingId(offering_id);
  return launched && (!AdmitsMarket(*type.family, launched->spot) ||
                      !NamesInstanceType(*type.family, launched->instance_type) ||
                      type.ruled_out.contains(launched->instance_type));
}

absl::string_view AcceleratorModelIn(const Resources& resources) {
  for (const auto& [name, amount] : resources) {
    absl::string_view model = name.text();
    if (!amount.IsZero() && absl::ConsumePrefix(&model, "accelerator_type:")) return model;
  }
  return "";
}

}  // namespace autoscaler
