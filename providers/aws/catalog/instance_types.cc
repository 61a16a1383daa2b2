#include "providers/aws/catalog/instance_types.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "absl/strings/numbers.h"
#include "catalog/family_offerings.h"
#include "model/labels.h"
#include "model/status_macros.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

int64_t CountIn(const Value& text) {
  uint32_t count = 0;
  return absl::SimpleAtoi(text.AsString(), &count) ? count : 0;
}

void AddAccelerators(absl::string_view resource, absl::string_view model, int64_t count,
                     Resources& resources) {
  if (count == 0) return;
  resources.Set(resource, resources.Get(resource) + Amount::Units(count));
  resources.Set(absl::StrCat("accelerator_type:", model), Amount::Units(1));
}

}  // namespace

absl::StatusOr<Value> DescribeInstanceType(Api& api, const std::string& name, absl::Time deadline) {
  const absl::StatusOr<Value::List> found =
      api.Collect("DescribeInstanceTypes", Value::Map{{"InstanceTypes", StringList({name})}},
                  "instanceTypeSet", deadline);
  if (found.ok() && !found->empty()) return found->front();
  if (found.ok() || ErrorCode(found.status()).starts_with("InvalidInstanceType")) {
    return InvalidConfig("there is no instance type '", name, "' in ", api.region());
  }
  return found.status();
}

std::string ArchitectureOf(const Value& description) {
  // Where there are two, the other is i386.
  const auto supported = description["processorInfo"]["supportedArchitectures"].AsStrings();
  return supported.empty() || std::ranges::count(supported, "x86_64") > 0 ? "x86_64" : supported[0];
}

std::string QuotaOf(absl::string_view instance_type, bool spot) {
  static const std::map<absl::string_view, absl::string_view> kByPrefix = {
      {"dl", "DL"},         {"f", "F"},         {"g", "G and VT"}, {"gr", "G and VT"},
      {"hpc", "HPC"},       {"inf", "Inf"},     {"p", "P"},        {"trn", "Trn"},
      {"u", "High Memory"}, {"vt", "G and VT"}, {"x", "X"}};
  const auto found =
      kByPrefix.find(instance_type.substr(0, instance_type.find_first_of("0123456789-")));
  return absl::StrCat(found == kByPrefix.end() ? "Standard" : found->second, " ",
                      MarketLabelValue(spot));
}

Resources ResourcesOf(const Value& description, bool is_head) {
  Resources resources;
  resources.Set("CPU", Amount::Units(CountIn(description["vCpuInfo"]["defaultVCpus"])));
  if (!is_head) {
    const auto bytes = static_cast<double>(CountIn(description["memoryInfo"]["sizeInMiB"]) << 20);
    resources.Set("memory", Amount::Units(static_cast<int64_t>(bytes * catalog::kMemoryShare)));
  }
  for (const Value& gpu : description["gpuInfo"]["gpus"].AsList()) {
    // A slice of a GPU has a count of zero.
    const int64_t count = std::max(CountIn(gpu["count"]), CountIn(gpu["logicalGpuCount"]));
    AddAccelerators("GPU", gpu["name"].AsString(), count, resources);
  }
  for (const Value& device : description["neuronInfo"]["neuronDevices"].AsList()) {
    AddAccelerators("neuron_cores", "aws-neuron-core",
                    CountIn(device["count"]) * CountIn(device["coreInfo"]["count"]), resources);
  }
  return resources;
}

}  // namespace autoscaler::aws
