#include "launcher/transfer.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/login.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/setup.h"

namespace autoscaler::launcher {

absl::Status Transfer(const node_setup::RemoteHost& machine, Direction direction,
                      const node_setup::Copy& copy) {
  const bool up = direction == Direction::kUp;
  ASSIGN_OR_RETURN(const ProcessResult result,
                   up ? machine.Upload(copy, {}) : machine.Download(copy, {}));
  if (result.ok()) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "cannot copy ", copy.source, up ? " to " : " from ", machine.connection().address(),
      ": rsync ", result.Ending(), "\n", absl::StripAsciiWhitespace(result.err)));
}

std::vector<node_setup::Copy> FileTransfer::Copies(const node_setup::Recipe& recipe,
                                                   Direction direction) const {
  if (!source.empty()) {
    node_setup::Copy copy = {.source = source, .target = target, .options = recipe.filters};
    // A container cannot replace a file that is mounted into it.
    if (recipe.container && recipe.mounts.contains(target)) copy.options.emplace_back("--inplace");
    return {copy};
  }
  std::vector<node_setup::Copy> copies;
  for (const auto& [remote, local] : recipe.mounts) {
    node_setup::Copy& copy = copies.emplace_back(node_setup::MountCopy(recipe, local, remote));
    if (direction == Direction::kDown) std::swap(copy.source, copy.target);
  }
  return copies;
}

absl::StatusOr<int> FileTransfer::Run(Direction direction, bool all_nodes) const {
  if (source.empty() != target.empty()) {
    return absl::InvalidArgumentError(
        "give both SOURCE and TARGET, or neither for the file mounts");
  }
  ASSIGN_OR_RETURN(const Cluster cluster, Cluster::Open(file));
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  std::vector<Instance> nodes;
  if (all_nodes || !node_ip.empty()) {
    ASSIGN_OR_RETURN(nodes, cluster.Workers());
  }
  ASSIGN_OR_RETURN(nodes.emplace_back(), RunningHead(cluster));
  std::vector<std::pair<const Instance*, size_t>> hosts;
  for (const Instance& node : nodes) {
    if (!node.running && node_ip.empty())
      PrintNote(absl::StrCat("warning: skipped ", node.id, ", which is still starting"));
    for (size_t host = 0; node.running && host < node.hosts.size(); ++host) {
      const bool is_chosen = node_ip.empty() ? direction == Direction::kUp || host == 0
                                             : HasAddress(node.hosts[host], node_ip);
      if (is_chosen) hosts.emplace_back(&node, host);
    }
  }
  if (hosts.empty() && !node_ip.empty()) {
    return absl::NotFoundError(absl::StrCat("the cluster has no running node at ", node_ip,
                                            "; `get-worker-ips` lists them"));
  }
  const auto copy_all = [&](size_t index) {
    const auto& [node, host] = hosts[index];
    const node_setup::RemoteHost machine = access.Open(*node, host, {});
    for (const node_setup::Copy& copy : Copies(access.RecipeFor(*node), direction)) {
      RETURN_IF_ERROR(Transfer(machine, direction, copy));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(node_setup::InParallel(hosts.size(), copy_all));
  return 0;
}

}  // namespace autoscaler::launcher
