#include "providers/aws/launch_template.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "model/status_macros.h"
#include "providers/aws/client/errors.h"

namespace autoscaler::aws {
namespace {

// "blockDeviceMappingSet" in a reply is "BlockDeviceMappings" in a request.
std::string ParameterName(absl::string_view element) {
  if (element == "licenseSet") return "LicenseSpecifications";
  std::string name(absl::StripSuffix(element, "Set"));
  name[0] = absl::ascii_toupper(name[0]);
  if (name.size() == element.size() || name.ends_with("es")) return name;
  return name + (name.ends_with("x") ? "es" : "s");
}

// XML has no types. These fields stay strings even if they look like a number or a boolean.
bool IsText(absl::string_view name) {
  constexpr auto kEndings =
      std::to_array<absl::string_view>({"Description", "Id", "Key", "Name", "Price", "Value"});
  return std::ranges::any_of(kEndings, [&](auto ending) { return absl::EndsWith(name, ending); });
}

Value AsParameter(const Value& reply, absl::string_view name) {
  Value parameter;
  for (const Value& item : reply.AsList()) parameter.Append(AsParameter(item, name));
  for (const auto& [element, member] : reply.AsMap()) {
    const std::string key = ParameterName(element);
    const bool is_empty = member == Value("") && key != "NoDevice" && !IsText(key);
    if (!is_empty) parameter.Set(key, AsParameter(member, key));
  }
  if (!reply.IsString()) return parameter;
  const std::string text = reply.AsString();
  if (IsText(name)) return text;
  if (text == "true" || text == "false") return text == "true";
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? Value(number) : Value(text);
}

// EC2 still applies the erased keys, from the template itself.
Value AsRunParameters(const Value& template_data) {
  Value parameters = AsParameter(template_data, "");
  // The template's UserData is already base64, and RunParameters would encode it again.
  parameters.Erase("UserData");
  // RunInstances does not know these.
  for (const char* key :
       {"ElasticGpuSpecifications", "InstanceRequirements", "Operator", "RamDiskId"}) {
    parameters.Erase(key);
  }
  if (parameters.Has("MetadataOptions")) parameters.Edit("MetadataOptions").Erase("State");
  return parameters;
}

}  // namespace

absl::StatusOr<Value> WithLaunchTemplate(Api& api, Value node_config, absl::Time deadline) {
  if (!node_config.Has("LaunchTemplate")) return node_config;
  Value query = node_config["LaunchTemplate"];
  const std::string version = query["Version"].IsInt() ? absl::StrCat(query["Version"].AsInt())
                                                       : query["Version"].AsString("$Default");
  node_config.Edit("LaunchTemplate").Set("Version", version);
  query.Erase("Version");
  query.Set("Versions", StringList({version}));
  ASSIGN_OR_RETURN(const Value::List found, api.Collect("DescribeLaunchTemplateVersions", query,
                                                        "launchTemplateVersionSet", deadline));
  if (found.size() != 1) return InvalidConfig("the launch template has no version ", version);
  const Value settings = AsRunParameters(found[0]["launchTemplateData"]);
  for (const auto& [key, value] : settings.AsMap()) {
    if (!node_config.Has(key)) node_config.Set(key, value);
  }
  return node_config;
}

}  // namespace autoscaler::aws
