#include "model/resource_kinds.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace autoscaler {

bool IsAccelerator(absl::string_view resource) {
  constexpr auto kAccelerators =
      std::to_array<absl::string_view>({"GPU", "HPU", "NPU", "RBLN", "TPU", "neuron_cores"});
  return std::ranges::find(kAccelerators, resource) != kAccelerators.end();
}

bool HasAccelerator(const Resources& resources) {
  return std::ranges::any_of(resources, [](const Resources::Entry& entry) {
    return !entry.second.IsZero() && IsAccelerator(entry.first.text());
  });
}

bool IsAcceleratorModel(absl::string_view resource) {
  return absl::StartsWith(resource, "accelerator_type:");
}

bool IsTpuPodHead(absl::string_view resource) {
  return absl::StartsWith(resource, "TPU-") && absl::EndsWith(resource, "-head");
}

bool IsGroupResource(absl::string_view resource) {
  const absl::string_view id = resource.substr(resource.rfind('_') + 1);
  return absl::StrContains(resource, "_group_") && id.size() >= 32 &&
         std::ranges::all_of(id, absl::ascii_isxdigit);
}

bool IsImplicitResource(absl::string_view resource) {
  return absl::StartsWith(resource, "node:__internal_implicit_resource_");
}

bool IsTypeResource(absl::string_view resource) {
  return !absl::StartsWith(resource, "node:") && !IsGroupResource(resource);
}

bool Covers(const Resources& total, const Resources& wanted) {
  return std::ranges::all_of(wanted, [&](const Resources::Entry& entry) {
    return entry.second <= total.Get(entry.first) || !IsTypeResource(entry.first.text());
  });
}

Resources HeldByWork(const RayNode& raylet) {
  Resources used;
  for (const auto& [name, total] : raylet.total) {
    const Amount amount = total - raylet.available.Get(name);
    if (amount > Amount() && IsTypeResource(name.text()) && name.text() != "object_store_memory") {
      used.Set(name, amount);
    }
  }
  return used;
}

void AddTo(Resources& sum, const Resources& more, int64_t count) {
  for (const auto& [name, amount] : more) sum.Set(name, sum.Get(name) + amount * count);
}

void RaiseTo(Resources& most, const Resources& other) {
  for (const auto& [name, amount] : other) most.Set(name, std::max(amount, most.Get(name)));
}

double LoadOf(const RayNode& node) {
  double largest = 0;
  for (const auto& [name, total] : node.total) {
    if (total.IsZero()) continue;
    largest = std::max(largest, 1 - node.available.Get(name).ToDouble() / total.ToDouble());
  }
  return largest;
}

}  // namespace autoscaler
