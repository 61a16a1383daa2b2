#include "providers/aws/client/wire.h"

#include <array>
#include <pugixml.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "http/client.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::aws {
namespace {

constexpr int kMaxXmlDepth = 32;

struct WireName {
  // Empty for a top-level parameter.
  absl::string_view parent;
  absl::string_view name;
  absl::string_view on_the_wire;
};

// Most list parameters have another name on the wire than in boto3, and no rule gives it.
constexpr auto kWireNames = std::to_array<WireName>({
    {"", "BlockDeviceMappings", "BlockDeviceMapping"},
    {"", "ElasticInferenceAccelerators", "ElasticInferenceAccelerator"},
    {"", "Filters", "Filter"},
    {"", "InstanceIds", "InstanceId"},
    {"", "InstanceTypes", "InstanceType"},
    {"", "Ipv6Addresses", "Ipv6Address"},
    {"", "LicenseSpecifications", "LicenseSpecification"},
    {"", "NetworkInterfaces", "NetworkInterface"},
    {"", "Owners", "Owner"},
    {"", "ProductDescriptions", "ProductDescription"},
    {"", "Resources", "ResourceId"},
    {"", "SecondaryInterfaces", "SecondaryInterface"},
    {"", "SecurityGroupIds", "SecurityGroupId"},
    {"", "SecurityGroups", "SecurityGroup"},
    {"", "SpotInstanceRequestIds", "SpotInstanceRequestId"},
    {"", "TagSpecifications", "TagSpecification"},
    {"", "Tags", "Tag"},
    {"", "Versions", "LaunchTemplateVersion"},
    {"Filters", "Values", "Value"},
    {"IpPermissions", "UserIdGroupPairs", "Groups"},
    {"NetworkInterfaces", "Groups", "SecurityGroupId"},
    {"NetworkInterfaces", "Ipv4Prefixes", "Ipv4Prefix"},
    {"NetworkInterfaces", "Ipv6Prefixes", "Ipv6Prefix"},
    {"SecondaryInterfaces", "PrivateIpAddresses", "PrivateIpAddress"},
    {"TagSpecifications", "Tags", "Tag"},
});

absl::string_view NameOnTheWire(absl::string_view parent, absl::string_view name) {
  for (const WireName& entry : kWireNames) {
    if (entry.parent == parent && entry.name == name) return entry.on_the_wire;
  }
  return name;
}

// Spaces become "+", as with boto3. moto checks signatures against that spelling alone.
std::string FormText(absl::string_view text) {
  return absl::StrReplaceAll(http::Escape(text), {{"%20", "+"}});
}

void AppendFields(const Value& value, absl::string_view name, const std::string& path,
                  std::string& form) {
  if (value.IsMap()) {
    for (const auto& [key, member] : value.AsMap()) {
      AppendFields(member, key,
                   absl::StrCat(path, path.empty() ? "" : ".", NameOnTheWire(name, key)), form);
    }
  } else if (value.IsList()) {
    int number = 0;
    for (const Value& item : value.AsList()) {
      AppendFields(item, name, absl::StrCat(path, ".", ++number), form);
    }
  } else if (!value.IsNull()) {
    absl::StrAppend(&form, form.empty() ? "" : "&", FormText(path), "=",
                    FormText(value.IsString() ? value.AsString() : ToJson(value)));
  }
}

bool IsListItem(const pugi::xml_node& element) {
  const absl::string_view name = element.name();
  // A launch template's network interfaces list their security groups as <groupId>, not <item>.
  return name == "item" || name == "member" ||
         (name == "groupId" && absl::string_view(element.parent().name()) == "groupSet");
}

absl::StatusOr<Value> FromElement(const pugi::xml_node& element, int depth) {
  if (depth > kMaxXmlDepth) return absl::DataLossError("the XML is nested too deeply");
  Value contents = element.text().get();
  for (const pugi::xml_node& child : element.children()) {
    if (child.type() != pugi::node_element) continue;
    ASSIGN_OR_RETURN(Value value, FromElement(child, depth + 1));
    if (IsListItem(child)) {
      contents.Append(std::move(value));
    } else {
      contents.Set(child.name(), std::move(value));
    }
  }
  return contents;
}

}  // namespace

std::string EncodeForm(const Value& parameters) {
  std::string form;
  AppendFields(parameters, "", "", form);
  return form;
}

absl::StatusOr<Value> ParseXml(absl::string_view text) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
  if (!parsed) return absl::DataLossError(absl::StrCat("not XML: ", parsed.description()));
  return FromElement(document, 0);
}

}  // namespace autoscaler::aws
