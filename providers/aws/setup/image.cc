#include "providers/aws/setup/image.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "config/steps/family_keys.h"
#include "model/status_macros.h"
#include "providers/aws/catalog/instance_types.h"
#include "providers/aws/catalog/region.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

constexpr char kCanonicalAccount[] = "099720109477";

// Owners and name patterns, best first. All log in as `ubuntu`. Ray's default commands install a
// wheel for Python 3.10, which is what 22.04 has.
constexpr auto kImageFamilies = std::to_array<std::pair<const char*, const char*>>({
    {"amazon", "Deep Learning*Base OSS Nvidia Driver GPU AMI (Ubuntu 22.04)*"},
    {"amazon", "Deep Learning*AMI*(Ubuntu*"},
    {kCanonicalAccount, "ubuntu/images/hvm-ssd*/ubuntu-*-server-*"},
});

absl::StatusOr<std::string> ArchitectureOfType(const Setup& setup, const Value& entry) {
  const Value& node_config = entry["node_config"];
  if (const std::optional<Family> family = config::ReadFamily(entry)) {
    ASSIGN_OR_RETURN(const auto machines, ListMachines(setup.cluster, setup.deadline));
    return catalog::UsualArchitecture(*family, machines);
  }
  const absl::StatusOr<Value> type =
      DescribeInstanceType(setup.cluster.api, InstanceTypeOf(node_config), setup.deadline);
  if (!type.ok()) {
    if (KindOf(type.status()) != ErrorKind::kInvalidConfig) return type.status();
    // A retired instance type in an old file must not stop the other node types from working.
    setup.cluster.context.log(absl::StrCat("warning: ", type.status().message()));
    return "x86_64";
  }
  return ArchitectureOf(*type) == "arm64" ? "arm64" : "x86_64";
}

absl::StatusOr<std::string> NewestImage(const Setup& setup, const std::string& architecture) {
  for (const auto& [owner, pattern] : kImageFamilies) {
    const Value::List filters = {Filter("name", {pattern}), Filter("architecture", {architecture}),
                                 Filter("state", {"available"})};
    ASSIGN_OR_RETURN(
        const Value::List images,
        setup.Collect("DescribeImages", {{"Owners", StringList({owner})}, {"Filters", filters}},
                      "imagesSet"));
    if (images.empty()) continue;
    const Value& newest = *std::ranges::max_element(images, {}, [](const Value& image) {
      return std::pair(image["creationDate"].AsString(), image["name"].AsString());
    });
    setup.cluster.context.log(absl::StrCat("No ImageId is given; using ",
                                           newest["imageId"].AsString(), ", ",
                                           newest["name"].AsString()));
    return newest["imageId"].AsString();
  }
  return InvalidConfig("found no default image for ", architecture, " in ",
                       setup.cluster.api.region(), "; set ImageId in node_config");
}

}  // namespace

absl::Status ChooseImages(Setup& setup) {
  std::vector<std::string> types = setup.TypeNames();
  std::erase_if(types,
                [&](const std::string& type) { return !NeedsImage(setup.NodeConfig(type)); });
  if (types.empty()) return absl::OkStatus();

  ASSIGN_OR_RETURN(std::vector<Ec2Instance> machines,
                   FindMachines(setup.cluster, {}, setup.deadline));
  std::ranges::stable_sort(machines, {}, [](const Ec2Instance& machine) {
    return std::pair(!machine.IsLive(), !machine.instance.IsHead());
  });
  std::map<std::string, std::string> image_by_architecture;
  for (const Ec2Instance& machine : machines) {
    // The head's type may have been renamed.
    const std::string type = machine.instance.IsHead()
                                 ? setup.result.config["head_node_type"].AsString()
                                 : std::string(machine.instance.NodeTypeName());
    if ((machine.IsLive() || machine.IsStoppedOrStopping()) &&
        std::ranges::count(types, type) > 0) {
      image_by_architecture.emplace(machine.architecture, machine.image_id);
    }
  }
  for (const std::string& type : types) {
    ASSIGN_OR_RETURN(const std::string architecture,
                     ArchitectureOfType(setup, setup.result.config["available_node_types"][type]));
    std::string& image = image_by_architecture[architecture];
    if (image.empty()) {
      ASSIGN_OR_RETURN(image, NewestImage(setup, architecture));
    }
    setup.NodeConfig(type).Set("ImageId", image);
  }
  return absl::OkStatus();
}

}  // namespace autoscaler::aws
