#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace autoscaler {

// Ray's ClusterConfig: what the cluster may grow to. Ray takes one with no groups for unknown.
struct NodeGroups {
  using Amounts = std::map<std::string, uint64_t, std::less<>>;

  struct NodeGroup {
    std::string name;
    // Of one host. The counts are of hosts too.
    Amounts resources;
    int64_t min_count = 0;
    int64_t max_count = 0;

    bool operator==(const NodeGroup&) const = default;
  };

  std::vector<NodeGroup> groups;
  // Of the whole cluster.
  Amounts least;
  Amounts most;

  bool operator==(const NodeGroups&) const = default;
};

}  // namespace autoscaler
