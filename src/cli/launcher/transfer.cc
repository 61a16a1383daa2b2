#include "cli/launcher/transfer.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/cluster/cluster.h"
#include "cli/console.h"
#include "cli/launcher/login.h"
#include "model/status_macros.h"
#include "node_setup/concurrency.h"
#include "node_setup/setup.h"

namespace autoscaler::cli {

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

std::vector<Argument> TransferArguments::With(std::vector<Argument> own) {
  own.insert(own.begin(), {{"SOURCE", &source_, "As for rsync (default: every file mount)"},
                           {"TARGET", &target_, "As for rsync"}});
  return ray_flags_.After(arguments_.With(std::move(own)));
}

std::vector<node_setup::Copy> TransferArguments::Copies(const node_setup::Recipe& recipe,
                                                        Direction direction) const {
  if (!source_.empty()) {
    node_setup::Copy copy = {.source = source_, .target = target_, .options = recipe.filters};
    // A container cannot replace a file that is mounted into it.
    if (recipe.container && recipe.mounts.contains(target_)) copy.options.emplace_back("--inplace");
    return {copy};
  }
  std::vector<node_setup::Copy> copies;
  for (const auto& [remote, local] : recipe.mounts) {
    node_setup::Copy& copy = copies.emplace_back(node_setup::MountCopy(recipe, local, remote));
    if (direction == Direction::kDown) std::swap(copy.source, copy.target);
  }
  return copies;
}

absl::StatusOr<int> TransferArguments::Run(Direction direction, bool all_nodes) const {
  if (source_.empty() != target_.empty()) {
    return absl::InvalidArgumentError(
        "give both SOURCE and TARGET, or neither for the file mounts");
  }
  ASSIGN_OR_RETURN(const Cluster cluster, Cluster::Open(arguments_));
  ASSIGN_OR_RETURN(const node_setup::Access access, AccessTo(cluster));
  std::vector<Instance> nodes;
  if (all_nodes) {
    ASSIGN_OR_RETURN(nodes, cluster.Workers());
  }
  ASSIGN_OR_RETURN(nodes.emplace_back(), RunningHead(cluster));
  std::vector<std::pair<const Instance*, size_t>> hosts;
  for (const Instance& node : nodes) {
    if (!node.running)
      Tell(absl::StrCat("warning: skipped ", node.id, ", which is still starting"));
    const size_t count = direction == Direction::kUp ? node.hosts.size() : 1;
    for (size_t host = 0; node.running && host < count; ++host) hosts.emplace_back(&node, host);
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

}  // namespace autoscaler::cli
