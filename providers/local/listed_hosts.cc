#include "providers/local/listed_hosts.h"

#include <set>

namespace autoscaler::local {

std::vector<ListedWorker> ListedWorkers(const Value& config) {
  const Value& provider = config["provider"];
  std::vector<ListedWorker> workers;
  std::set<std::string> seen = {provider["head_ip"].AsString()};
  const auto add = [&](const std::string& host, const std::string& node_type) {
    if (seen.insert(host).second) workers.push_back({host, node_type});
  };
  for (const auto& [host, node_type] : provider[kHostTypesKey].AsMap()) {
    add(host, node_type.AsString());
  }
  std::string type_of_the_rest = HasOneNodeType(config) ? config["head_node_type"].AsString() : "";
  for (const auto& [name, type] : config["available_node_types"].AsMap()) {
    const Value& own = type["node_config"]["worker_ips"];
    for (const std::string& host : own.AsStrings()) add(host, name);
    if (own.IsNull() && type["max_workers"].AsInt() > 0) type_of_the_rest = name;
  }
  for (const std::string& host : provider["worker_ips"].AsStrings()) add(host, type_of_the_rest);
  return workers;
}

bool HasOneNodeType(const Value& config) {
  return config["available_node_types"].AsMap().size() == 1;
}

}  // namespace autoscaler::local
