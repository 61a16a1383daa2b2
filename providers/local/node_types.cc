#include "providers/local/node_types.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/steps/node_types.h"
#include "node_setup/ssh_address.h"

namespace autoscaler::local {

namespace {

using config::KeyPath;
using config::kNodeTypes;
using config::Problems;
using config::Quoted;
using config::TypePath;
using config::operator/;

constexpr char kLocalNodeType[] = "local.cluster.node";

constexpr char kWorkerIps[] = "worker_ips";

// An empty entry, a repeated host and the head add no worker.
std::set<std::string> ListedWorkerHosts(const Value& provider) {
  const std::vector<std::string> listed = provider[kWorkerIps].AsStrings();
  std::set<std::string> hosts(listed.begin(), listed.end());
  hosts.erase(provider["head_ip"].AsString());
  return hosts;
}

void LimitToListedHosts(Value& config, Problems& problems) {
  if (config["provider"]["head_ip"].IsNull()) {
    problems.Error({"provider", "head_ip"}, "is missing",
                   "Give head_ip and worker_ips, or else coordinator_address");
  }
  const auto hosts = std::ssize(ListedWorkerHosts(config["provider"]));
  for (const char* limit : {"max_workers", "min_workers"}) {
    if (config[limit].AsInt() <= hosts) continue;
    problems.Warn({limit}, absl::StrCat("is lowered to ", hosts, ", the number of worker_ips"),
                  "Remove it, or list more hosts");
    config.Set(limit, hosts);
  }
  config.Set("max_workers", config["max_workers"].AsInt(hosts));
  config.Set("min_workers", config["min_workers"].AsInt(config["max_workers"].AsInt()));
}

KeyPath HostListPath(const std::string& type) { return TypePath(type, "node_config") / kWorkerIps; }

void CheckSshPorts(const Value& config, Problems& problems) {
  const auto check = [&](const Value& host, const KeyPath& path) {
    if (node_setup::ParseSshAddress(host.AsString())) return;
    problems.Error(path, absl::StrCat(Quoted(host.AsString()), " is not a host with an SSH port"),
                   "Write HOST, HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535");
  };
  const auto check_list = [&](const Value& hosts, const KeyPath& path) {
    size_t index = 0;
    for (const Value& host : hosts.AsList()) check(host, path / config::ItemKey(index++));
  };
  for (const char* key : {"head_ip", "external_head_ip"}) {
    check(config["provider"][key], {"provider", key});
  }
  check_list(config["provider"][kWorkerIps], {"provider", kWorkerIps});
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    check_list(type["node_config"][kWorkerIps], HostListPath(name));
  }
}

// The types that are meant to have workers.
std::vector<std::string> TypesThatNeedHosts(const Value& config) {
  const Value::Map& types = config[kNodeTypes].AsMap();
  std::vector<std::string> names;
  for (const auto& [name, type] : types) {
    const bool is_only_head = config["head_node_type"] == name && types.size() > 1;
    if (type["max_workers"].AsInt(is_only_head ? 0 : 1) > 0) names.push_back(name);
  }
  return names;
}

void CheckTypesOfCoordinator(const Value& config, Problems& problems) {
  const std::vector<std::string> workers = TypesThatNeedHosts(config);
  if (workers.size() > 1) {
    problems.Error({kNodeTypes},
                   absl::StrCat("a coordinator cannot be asked for a host of one type among ",
                                absl::StrJoin(workers, ", ")),
                   "Keep one worker type, or give head_ip and each type's node_config.worker_ips");
  }
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    if (!type["node_config"].Has(kWorkerIps)) continue;
    problems.Error(HostListPath(name), "the coordinator chooses the hosts",
                   "Remove it, or give head_ip in place of coordinator_address");
  }
}

// Maps each host in a node_config.worker_ips to its node type.
std::map<std::string, std::string> ReadNamedHosts(const Value& config, Problems& problems) {
  std::map<std::string, std::string> type_of;
  for (const auto& [name, type] : config[kNodeTypes].AsMap()) {
    const Value& hosts = type["node_config"][kWorkerIps];
    if (hosts.IsNull()) continue;
    if (config["head_node_type"] == name) {
      problems.Error(HostListPath(name), "the head's type cannot name hosts",
                     "Give these hosts a type of their own, or move them to provider.worker_ips");
    } else if (!hosts.IsList() || !std::ranges::all_of(hosts.AsList(), &Value::IsString)) {
      problems.Error(HostListPath(name), "expected a list of addresses or names",
                     "Write it as [10.0.0.2, gpu-box]");
    }
    for (const std::string& host : hosts.AsStrings()) {
      const std::string& first = type_of.try_emplace(host, name).first->second;
      if (first == name) continue;
      problems.Error(HostListPath(name), absl::StrCat(Quoted(host), " is also a host of ", first),
                     "List each host under one type");
    }
  }
  return type_of;
}

void LimitTypeToHosts(const std::string& name, int64_t hosts, Value& type, Problems& problems) {
  for (const char* limit : {"max_workers", "min_workers"}) {
    if (type[limit].AsInt() <= hosts) continue;
    problems.Warn(TypePath(name, limit),
                  absl::StrCat("is lowered to ", hosts, ", the number of its hosts"),
                  "Remove it, or list more hosts");
    type.Set(limit, hosts);
  }
  type.Set("max_workers", type["max_workers"].AsInt(hosts));
}

void ReportTypeWithoutHosts(const Value& config, const std::string& name, Problems& problems) {
  if (config["head_node_type"] == name) {
    problems.Error(TypePath(name, "max_workers"),
                   "the head's type cannot have workers beside another worker type",
                   "Remove it, and give those hosts a type of their own");
  } else {
    problems.Error({kNodeTypes, name}, "names no hosts",
                   "List them in its node_config, as in \"node_config: {worker_ips: [10.0.0.2]}\"");
  }
}

}  // namespace

void AddLocalNodeType(Value& config, Problems& problems) {
  CheckSshPorts(config, problems);
  if (config["provider"]["coordinator_address"].IsNull()) {
    LimitToListedHosts(config, problems);
  } else if (!config.Has("max_workers") && !problems.InDoubt({"max_workers"})) {
    problems.Error({"max_workers"}, "is missing",
                   "Say how many hosts to take from the coordinator");
  }
  const Value type = Value::Map{{"node_config", Value::Map()},
                                {"resources", Value::Map()},
                                {"min_workers", config["min_workers"].AsInt()},
                                {"max_workers", config["max_workers"].AsInt()}};
  problems.NoteMove(TypePath(kLocalNodeType, "min_workers"), {"min_workers"});
  config.Erase("min_workers");
  config.Set("head_node_type", kLocalNodeType);
  config.Set(kNodeTypes, Value::Map{{kLocalNodeType, type}});
}

void SettleTypedHosts(Value& config, Problems& problems) {
  CheckSshPorts(config, problems);
  const Value provider = config["provider"];
  if (provider.Has("coordinator_address")) {
    CheckTypesOfCoordinator(config, problems);
    if (config[kNodeTypes].AsMap().size() > 1 || !config.Has("max_workers")) return;
    config::EditNodeTypes(config, [&](const std::string&, Value& type) {
      if (!type.Has("max_workers")) type.Set("max_workers", config["max_workers"]);
    });
    return;
  }
  if (provider["head_ip"].IsNull()) {
    problems.Error({"provider", "head_ip"}, "is missing",
                   "Give head_ip and worker_ips, or else coordinator_address");
  }
  const std::map<std::string, std::string> type_of = ReadNamedHosts(config, problems);
  std::map<std::string, int64_t> counts;
  for (const auto& [host, name] : type_of) counts[name] += provider["head_ip"] == host ? 0 : 1;
  std::set<std::string> unnamed = ListedWorkerHosts(provider);
  std::erase_if(unnamed, [&](const std::string& host) { return type_of.contains(host); });
  const std::vector<std::string> workers = TypesThatNeedHosts(config);
  for (const std::string& name : workers) {
    Value& type = config.Edit(kNodeTypes).Edit(name);
    if (!type["node_config"][kWorkerIps].IsNull()) {
      LimitTypeToHosts(name, counts[name], type, problems);
    } else if (workers.size() == 1 &&
               (provider.Has(kWorkerIps) || config["head_node_type"] == name)) {
      LimitTypeToHosts(name, std::ssize(unnamed), type, problems);
      unnamed.clear();
    } else {
      // An unknown head_node_type is reported elsewhere, and may be the cause of this problem.
      if (config[kNodeTypes].Has(config["head_node_type"].AsString())) {
        ReportTypeWithoutHosts(config, name, problems);
      }
      unnamed.clear();
    }
  }
  if (unnamed.empty() || workers.empty()) return;
  problems.Warn({"provider", kWorkerIps},
                absl::StrCat("no node type has ", absl::StrJoin(unnamed, ", ")),
                "To use a host, list it in a type's node_config.worker_ips");
}

std::vector<Offering> HostsOfType(const Value& config, const std::string& node_type) {
  const Value& provider = config["provider"];
  const Value& type = config[kNodeTypes][node_type];
  const Value& own = type["node_config"][kWorkerIps];
  const bool is_only_type = config[kNodeTypes].AsMap().size() == 1;
  if (provider.Has("coordinator_address")) return {};
  if (own.IsNull() && type["max_workers"].AsInt() == 0 && !is_only_type) return {};
  // A type that names no hosts gets those of `provider` that no other type names.
  std::set<std::string> taken = {provider["head_ip"].AsString()};
  for (const auto& [name, other] : config[kNodeTypes].AsMap()) {
    if (name == node_type) continue;
    for (const std::string& host : other["node_config"][kWorkerIps].AsStrings()) taken.insert(host);
  }
  std::vector<Offering> hosts;
  for (const std::string& host : (own.IsNull() ? provider[kWorkerIps] : own).AsStrings()) {
    if (taken.insert(host).second) hosts.push_back({.id = host, .limit = 1});
  }
  return hosts;
}

void AddHostsAsOfferings(const Value& config, NodeType& type) {
  type.offerings = HostsOfType(config, type.name);
  if (type.node_config.Has(kWorkerIps)) type.node_config.Erase(kWorkerIps);
}

}  // namespace autoscaler::local
