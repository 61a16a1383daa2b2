#include <algorithm>
#include <iostream>
#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "cli/typed_duration.h"
#include "daemon/control_desk.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "model/brief_duration.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "status/why.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

using status::NodeStatus;
// By instance id.
using ChosenNodes = std::map<std::string, NodeStatus>;

absl::StatusOr<NodeStatus> FindWorker(const status::Status& status, const std::string& name) {
  RETURN_IF_ERROR(status::CheckHasNode(status, name));
  const auto is_named = [&](const NodeStatus& one) { return IsNamed(one, name); };
  // An instance id is unique, and wins over another node's address or Ray id.
  auto node = std::ranges::find(status.nodes, name, &NodeStatus::instance_id);
  if (node == status.nodes.end()) {
    if (const auto count = std::ranges::count_if(status.nodes, is_named); count != 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "'", name, "' names ", count, " nodes; give an instance id from `autoscaler why`"));
    }
    node = std::ranges::find_if(status.nodes, is_named);
  }
  if (node->kind == status::NodeKind::kHead) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " is the head, which only `autoscaler down` takes out"));
  }
  return *node;
}

std::string WorkOn(const NodeStatus& node) {
  if (!node.work) return node.reason;
  return node.work->kept_by.empty() ? node.work->description : "runs " + node.work->kept_by;
}

class DrainCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        cluster_,
        {
            {"NODE", &names_, "Workers, by instance id, address or Ray's node id"},
            {"--outdated", &outdated_, "Every outdated worker, a few at a time"},
            {"--deadline", &deadline_, "End the work that still runs after this long, such as 10m"},
            {"-y,--yes", &yes_, "Do not ask"},
            {"--json", &json_, "Print the nodes as JSON"},
        });
  }

  absl::StatusOr<int> Run() override {
    if (names_.empty() != outdated_) {
      return absl::InvalidArgumentError(
          "name the nodes to drain, or give --outdated, but not both");
    }
    order_.as_outdated = outdated_;
    std::vector<std::string> flags;
    if (deadline_) {
      ASSIGN_OR_RETURN(order_.deadline, ReadDurationFlag("--deadline", *deadline_));
      flags.push_back("--deadline=" + *deadline_);
    }
    if (outdated_) flags.emplace_back("--outdated");
    if (yes_) flags.emplace_back("--yes");
    if (json_) flags.emplace_back("--json");
    flags.insert(flags.end(), names_.begin(), names_.end());
    return launcher::RunBesideDaemon(cluster_, "drain", flags,
                                     std::bind_front(&DrainCommand::Drain, this), /*asks=*/!yes_);
  }

 private:
  absl::StatusOr<int> Drain(const config::ClusterConfig& config) {
    ASSIGN_OR_RETURN(const status::Status status, launcher::ReadDaemonStatus(config));
    if (!status.daemon.running) return launcher::NoDaemonError(config.cluster_name);
    if (status.read_only) {
      return absl::FailedPreconditionError("this provider only watches, and removes no node");
    }
    ASSIGN_OR_RETURN(ChosenNodes nodes, Choose(status));
    if (!nodes.empty()) {
      RETURN_IF_ERROR(launcher::Confirm(Question(nodes), yes_));
      RETURN_IF_ERROR(Order(config.Paths(), nodes));
    }
    Print(nodes);
    return 0;
  }

  absl::StatusOr<ChosenNodes> Choose(const status::Status& status) const {
    ChosenNodes nodes;
    for (const std::string& name : names_) {
      ASSIGN_OR_RETURN(const NodeStatus node, FindWorker(status, name));
      nodes[node.instance_id] = node;
    }
    for (const NodeStatus& node : status.nodes) {
      if (outdated_ && node.outdated) nodes[node.instance_id] = node;
    }
    return nodes;
  }

  // Names the work first.
  std::string Question(const ChosenNodes& nodes) const {
    constexpr size_t kMostNamed = 20;
    for (const auto& [id, node] : nodes | std::views::take(kMostNamed)) {
      std::cerr << Paragraph("", absl::StrCat(NodeTitle(node), ": ", WorkOn(node)));
    }
    if (nodes.size() > kMostNamed) {
      launcher::PrintNote(absl::StrCat("and ", nodes.size() - kMostNamed, " more"));
    }
    return absl::StrCat(
        "Take ", nodes.size() == 1 ? "this node" : absl::StrCat("these ", nodes.size(), " nodes"),
        " out",
        order_.deadline ? absl::StrCat(", and end the work that is left after ",
                                       BriefDuration(*order_.deadline))
                        : " once the work there has ended",
        "?");
  }

  // Replaces each node's status with the one that shows the order.
  absl::Status Order(const ClusterPaths& paths, ChosenNodes& nodes) {
    daemon::ControlsEdit edit;
    order_.asked_at = SteadyNow();
    for (const auto& [id, node] : nodes) edit.added.drains[id] = order_;
    ASSIGN_OR_RETURN(const std::string warning, daemon::SendControls(paths, edit));
    if (!warning.empty()) launcher::PrintNote("warning: " + warning);
    const auto shows_order = [&](const NodeStatus& node) {
      if (!nodes.contains(node.instance_id) || node.state == Phase::kTerminating) return true;
      if (node.state != Phase::kDraining) return node.removal == RemovalCause::kOperator;
      return outdated_ || node.removal == RemovalCause::kPreempted ||
             (node.removal == RemovalCause::kOperator &&
              node.drain_deadline.has_value() == order_.deadline.has_value());
    };
    const auto after = launcher::AwaitDaemonStatus(paths, [&](const status::Status& status) {
      return status.updated_at > order_.asked_at && std::ranges::all_of(status.nodes, shows_order);
    });
    for (auto& [id, node] : nodes) {
      node.reason = after ? "gone" : "to be drained; `autoscaler why` says what holds that up";
      if (after) node.state = Phase::kTerminating;
    }
    if (!after) return absl::OkStatus();
    for (const NodeStatus& node : after->nodes) {
      if (nodes.contains(node.instance_id)) nodes[node.instance_id] = node;
    }
    return absl::OkStatus();
  }

  void Print(const ChosenNodes& nodes) const {
    Value::List values;
    std::string text = nodes.empty() ? "No worker is outdated.\n" : "";
    for (const auto& [id, node] : nodes) {
      values.push_back(ToValue(node));
      text += Paragraph("", absl::StrCat(NodeTitle(node), ": ", node.reason));
    }
    std::cout << (json_ ? ToPrettyJson(Value::Map{{"nodes", std::move(values)}}) + "\n" : text);
  }

  launcher::ClusterFile cluster_;
  std::vector<std::string> names_;
  std::optional<std::string> deadline_;
  bool outdated_ = false;
  bool yes_ = false;
  bool json_ = false;
  DrainOrder order_;
};

}  // namespace

std::unique_ptr<Command> MakeDrain() { return std::make_unique<DrainCommand>(); }

}  // namespace autoscaler::cli
