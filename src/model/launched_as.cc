#include "model/launched_as.h"

#include <cmath>
#include <cstdint>
#include <set>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace autoscaler {
namespace {

// A GCP label cannot hold a decimal point.
constexpr double kPriceTagUnits = 1e6;

// FNV-1a. Hashes are stored, so this must never change.
uint64_t Mix(uint64_t hash, absl::string_view bytes) {
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash * 0x100000001b3;
}

uint64_t Fingerprint(const Value& value) {
  uint64_t hash = Mix(0xcbf29ce484222325, value.AsString());
  hash = Mix(hash, absl::StrCat(value.AsBool(), ",", value.AsInt(), ",", value.AsDouble()));
  for (const Value& item : value.AsList()) hash = Mix(hash, absl::StrCat(Fingerprint(item)));
  // A sum, so that the order of keys does not count.
  for (const auto& [key, item] : value.AsMap()) hash += Mix(Fingerprint(item), key);
  return hash;
}

uint64_t Mix(uint64_t hash, const Resources& resources) {
  for (const auto& [name, amount] : resources)
    hash = Mix(Mix(hash, name.text()), amount.ToString());
  return hash;
}

// Types with the same spec may differ in nothing but their maximum and their price.
const NodeType* FindMostAlike(const Policy& policy, const LaunchedAs& launched_as,
                              std::optional<int64_t> max_workers,
                              const std::set<std::string>& excluded) {
  const auto likeness = [&](const NodeType& type) {
    const double gap =
        std::abs(type.price_per_hour.value_or(0) - launched_as.price_per_hour.value_or(0));
    return std::tuple((type.max_workers > 0) == (max_workers.value_or(1) > 0), gap == 0,
                      type.max_workers == max_workers, -gap);
  };
  const NodeType* best = nullptr;
  for (const NodeType& type : policy.node_types) {
    if (excluded.contains(type.name) || SpecHash(type) != launched_as.spec_hash) continue;
    if (best == nullptr || likeness(type) > likeness(*best)) best = &type;
  }
  return best;
}

}  // namespace

std::string SpecHash(const NodeType& type) {
  if (!type.spec_hash.empty()) return type.spec_hash;
  uint64_t hash = Mix(Fingerprint(type.node_config), type.resources);
  hash = Mix(Mix(hash, absl::StrCat(type.hosts_per_replica)), type.first_host_resources);
  for (const auto& [key, value] : type.labels) hash = Mix(Mix(hash, key), value);
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

LaunchedAs LaunchedAsOf(const NodeType& type) { return {SpecHash(type), type.price_per_hour}; }

void AddToTags(const LaunchedAs& launched_as, Tags& tags) {
  tags[tag::kSpec] = launched_as.spec_hash;
  if (launched_as.price_per_hour) {
    tags[tag::kPrice] = absl::StrCat(std::llround(*launched_as.price_per_hour * kPriceTagUnits));
  }
}

LaunchedAs LaunchedAsInTags(const Instance& instance) {
  LaunchedAs launched_as{.spec_hash = std::string(instance.Tag(tag::kSpec))};
  if (int64_t price = 0; absl::SimpleAtoi(instance.Tag(tag::kPrice), &price) && price >= 0) {
    launched_as.price_per_hour = static_cast<double>(price) / kPriceTagUnits;
  }
  return launched_as;
}

const NodeType* FindTypeLike(const Policy& policy, const LaunchedAs& launched_as) {
  return FindMostAlike(policy, launched_as, std::nullopt, {});
}

std::map<std::string, std::string> FindRenames(
    const TypeSpecs& before, const std::map<std::string, int64_t>& maximums_before,
    const Policy& after) {
  std::set<std::string> taken;
  for (const NodeType& type : after.node_types) {
    const auto same = before.find(type.name);
    if (same != before.end() && same->second.spec_hash == SpecHash(type)) taken.insert(type.name);
  }
  const std::set<std::string> unchanged = taken;
  std::map<std::string, std::string> renames;
  for (const auto& [name, spec] : before) {
    if (unchanged.contains(name)) continue;
    const auto maximum = maximums_before.find(name);
    const NodeType* type = FindMostAlike(
        after, spec,
        maximum == maximums_before.end() ? std::nullopt : std::optional(maximum->second), taken);
    if (type == nullptr) continue;
    renames[name] = type->name;
    taken.insert(type->name);
  }
  return renames;
}

std::string Format1Spec(uint64_t fingerprint) { return absl::StrCat("format1-", fingerprint); }

std::string Format1Spec(const NodeType& type_with_facts) {
  return Format1Spec(Mix(Fingerprint(type_with_facts.node_config), type_with_facts.resources));
}

}  // namespace autoscaler
