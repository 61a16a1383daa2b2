#include "launcher/type_facts.h"

#include <algorithm>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/family_offerings.h"
#include "config/catalog_file.h"
#include "config/provider_descriptor.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::launcher {
namespace {

constexpr int kFactsFileVersion = 1;

// The same machine at the same provider has the same key, whatever its type is called.
std::string FactsKey(const config::ClusterConfig& config, const NodeType& type) {
  const Value& section = config.resolved["provider"];
  const Value identity =
      Value::List{config.provider_type, section["region"], section["availability_zone"],
                  type.spec_hash, type.name == config.policy.head_node_type};
  return absl::BytesToHexString(Sha256(ToJson(identity)).substr(0, 16));
}

Value FactsToValue(const TypeFacts& facts) {
  return Value::Map{{"fetched", absl::ToUnixSeconds(WallNow())},
                    {"resources", ToValue(facts.resources)},
                    {"first_host_resources", ToValue(facts.first_host_resources)},
                    {"hosts_per_replica", facts.hosts_per_replica},
                    {"price_per_hour", facts.price_per_hour},
                    {"labels", ToValue(facts.labels)}};
}

TypeFacts FactsFromValue(const Value& saved) {
  TypeFacts facts{.resources = ResourcesFromValue(saved["resources"]),
                  .first_host_resources = ResourcesFromValue(saved["first_host_resources"])};
  if (const int64_t hosts = saved["hosts_per_replica"].AsInt(); hosts > 0) {
    facts.hosts_per_replica = static_cast<int>(hosts);
  }
  if (const double price = saved["price_per_hour"].AsDouble(-1); price >= 0) {
    facts.price_per_hour = price;
  }
  facts.labels = LabelsFromValue(saved["labels"]);
  return facts;
}

// Saves the answers about single machines, and fills in earlier ones for the lookups that failed. A
// provider keeps its offerings itself, since they serve any family.
void SyncWithCache(const config::ClusterConfig& config, daemon::TypeDescriptions& lookup) {
  const ClusterPaths paths = config.Paths();
  Value file = ReadJsonOrNull(paths.TypeFacts());
  if (file["version"].AsInt() != kFactsFileVersion)
    file = Value::Map{{"version", kFactsFileVersion}};
  bool has_news = false;
  for (const NodeType& type : config.policy.node_types) {
    if (type.family || lookup.refused.contains(type.name)) continue;
    const std::string key = FactsKey(config, type);
    if (const auto told = lookup.facts.types.find(type.name); told != lookup.facts.types.end()) {
      if (told->second.resources.empty()) continue;
      file.Edit("types").Set(key, FactsToValue(told->second));
      has_news = true;
    } else if (const Value& saved = file["types"][key]; saved.IsMap()) {
      lookup.facts.types[type.name] = FactsFromValue(saved);
      const absl::Duration age = WallNow() - absl::FromUnixSeconds(saved["fetched"].AsInt());
      for (std::string& warning : lookup.warnings[type.name]) {
        warning =
            absl::StrCat("using what was looked up ", BriefDuration(age), " ago (", warning, ")");
      }
    }
  }
  if (has_news && MakePrivateDirectory(paths.dir()).ok()) {
    WriteFileAtomically(paths.TypeFacts(), ToJson(file), Durability::kCached).IgnoreError();
  }
}

absl::StatusOr<daemon::TypeDescriptions> LookUpInTable(const config::ClusterConfig& config,
                                                       const std::string& path) {
  ASSIGN_OR_RETURN(const catalog::Table table, config::ReadCatalogFile(path));
  daemon::TypeDescriptions lookup{config.StoredFacts()};
  for (const NodeType& type : config.policy.node_types) {
    absl::StatusOr<TypeFacts> facts = table.Describe(type);
    if (!facts.ok()) {
      lookup.warnings[type.name] = {std::string(facts.status().message())};
    } else if (type.family || !facts->resources.empty()) {
      lookup.facts.types[type.name] = *std::move(facts);
    }
  }
  return lookup;
}

}  // namespace

daemon::TypeDescriptions LookUpTypes(const config::ClusterConfig& config, Provider* provider) {
  const config::ProviderDescriptor& descriptor = config.provider();
  daemon::TypeDescriptions lookup{config.StoredFacts()};
  if (!descriptor.lists_offerings &&
      std::ranges::none_of(config.policy.node_types, &NodeType::undescribed)) {
    return lookup;
  }
  if (provider != nullptr) {
    lookup = daemon::DescribeTypes(config, *provider);
  } else if (const auto opened = OpenProvider(config); opened.ok()) {
    lookup = daemon::DescribeTypes(config, **opened);
  } else {
    for (const NodeType& type : config.policy.node_types) {
      lookup.warnings[type.name] = {std::string(opened.status().message())};
    }
  }
  if (descriptor.sets_up_hosts) SyncWithCache(config, lookup);
  return lookup;
}

std::vector<std::string> LookupWarnings(const Policy& policy,
                                        const daemon::TypeDescriptions& lookup) {
  std::map<std::string, std::vector<std::string>> types_by_warning;
  for (const NodeType& type : policy.node_types) {
    std::vector<std::string> own = catalog::FamilyWarnings(type);
    if (const auto said = lookup.warnings.find(type.name); said != lookup.warnings.end()) {
      own.insert(own.end(), said->second.begin(), said->second.end());
    }
    const std::string why_empty = catalog::WhyFamilyIsEmpty(type);
    if (!why_empty.empty() && !type.undescribed) own.push_back(why_empty);
    for (const std::string& warning : own) types_by_warning[warning].push_back(type.name);
  }
  std::vector<std::string> warnings;
  warnings.reserve(types_by_warning.size());
  for (const auto& [warning, names] : types_by_warning) {
    warnings.push_back(absl::StrCat(absl::StrJoin(names, ", "), ": ", warning));
  }
  return warnings;
}

absl::StatusOr<catalog::Facts> LookUpTypesAndWarn(const config::ClusterConfig& config,
                                                  const std::optional<std::string>& catalog) {
  ASSIGN_OR_RETURN(daemon::TypeDescriptions lookup,
                   catalog ? LookUpInTable(config, *catalog) : LookUpTypes(config));
  const Policy policy = catalog::PolicyInForce(config.policy, lookup.facts);
  for (const std::string& warning : LookupWarnings(policy, lookup))
    PrintNote("warning: " + warning);
  return std::move(lookup.facts);
}

}  // namespace autoscaler::launcher
