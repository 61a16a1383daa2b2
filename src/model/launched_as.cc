#include "model/launched_as.h"

#include <cmath>
#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace autoscaler {
namespace {

// A GCP label cannot hold a decimal point.
constexpr double kPriceTagUnits = 1e6;
constexpr uint64_t kFnvOffset = 0xcbf29ce484222325;
constexpr char kFormat1Prefix[] = "format1-";

// FNV-1a. Hashes are stored, so this must never change.
uint64_t Mix(uint64_t hash, absl::string_view bytes) {
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash * 0x100000001b3;
}

uint64_t Fingerprint(const Value& value) {
  uint64_t hash = Mix(kFnvOffset, value.AsString());
  hash = Mix(hash, absl::StrCat(value.AsBool(), ",", value.AsInt(), ",", value.AsDouble()));
  for (const Value& item : value.AsList()) hash = Mix(hash, absl::StrCat(Fingerprint(item)));
  // A sum, so that the order of keys does not count.
  for (const auto& [key, item] : value.AsMap()) hash += Mix(Fingerprint(item), key);
  return hash;
}

uint64_t Mix(uint64_t hash, const Resources& resources) {
  for (const auto& [name, amount] : resources) {
    hash = Mix(Mix(hash, name.text()), amount.ToString());
  }
  return hash;
}

}  // namespace

std::string SpecHash(const NodeType& type) {
  if (!type.spec_hash.empty()) return type.spec_hash;
  uint64_t hash = Mix(Fingerprint(type.node_config), type.resources);
  hash = Mix(Mix(hash, absl::StrCat(type.hosts_per_replica)), type.first_host_resources);
  for (const auto& [key, value] : type.labels) hash = Mix(Mix(hash, key), value);
  if (type.family) hash = Mix(hash, "family");
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

std::string ImageHash(absl::string_view image) {
  return absl::StrCat(absl::Hex(Mix(kFnvOffset, image), absl::kZeroPad16));
}

bool IsOutdated(const LaunchedAs& launched_as, const LaunchedAs& current) {
  // A spec of format 1 may differ only because the provider's facts do.
  const std::string& spec = launched_as.spec_hash;
  if (!spec.empty() && spec != current.spec_hash && !spec.starts_with(kFormat1Prefix)) return true;
  const std::string& image = launched_as.image_hash;
  return !image.empty() && !current.image_hash.empty() && image != current.image_hash;
}

LaunchedAs LaunchedAsOf(const OfferingRef& offering) {
  return {SpecHash(offering.type()), offering.price_per_hour(), offering.id(),
          ImageHash(offering.type().image)};
}

void AddToTags(const LaunchedAs& launched_as, Tags& tags) {
  if (!launched_as.offering.empty()) tags[tag::kOffering] = launched_as.offering;
  tags[tag::kSpec] = launched_as.spec_hash;
  if (!launched_as.image_hash.empty() && launched_as.image_hash != ImageHash("")) {
    tags[tag::kImage] = launched_as.image_hash;
  }
  if (launched_as.price_per_hour) {
    tags[tag::kPrice] = absl::StrCat(std::llround(*launched_as.price_per_hour * kPriceTagUnits));
  }
}

LaunchedAs LaunchedAsInTags(const Instance& instance) {
  LaunchedAs launched_as{.spec_hash = std::string(instance.Tag(tag::kSpec)),
                         .offering = std::string(instance.Tag(tag::kOffering)),
                         .image_hash = std::string(instance.Tag(tag::kImage))};
  if (int64_t price = 0; absl::SimpleAtoi(instance.Tag(tag::kPrice), &price) && price >= 0) {
    launched_as.price_per_hour = static_cast<double>(price) / kPriceTagUnits;
  }
  return launched_as;
}

std::string Format1Spec(uint64_t fingerprint) { return absl::StrCat(kFormat1Prefix, fingerprint); }

std::string Format1Spec(const NodeType& type_with_facts) {
  return Format1Spec(Mix(Fingerprint(type_with_facts.node_config), type_with_facts.resources));
}

}  // namespace autoscaler
